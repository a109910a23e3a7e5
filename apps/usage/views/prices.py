import json
from difflib import get_close_matches

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.csv import dollars
from apps.core.forms import show_refusal
from apps.core.tables import Table
from apps.core.templatetags.formats import counted, money
from apps.lib.errors import Conflict, Invalid, Refusal
from apps.sources.models import Source
from apps.usage import catalogue, refreshing, repricing
from apps.usage.forms import BudgetForm, ModelNameForm, PriceForm
from apps.usage.models import FetchedList
from apps.usage.price_list import model_prices
from apps.usage.report import daily_budget
from apps.usage.scope import Scope
from apps.usage.tables.prices import price_columns
from apps.usage.tariffs import Service
from apps.usage.views.filter_bar import wants_csv


@require_safe
def prices(request: SignedInRequest) -> HttpResponseBase:
    if wants_csv(request):
        return Table(price_columns(with_actions=False), model_prices(Scope.whole(request.user))).download("prices")
    return _page(request)


@require_POST
def set_price(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = PriceForm(request.POST)
    if not form.is_valid():
        return _page(request, 422, price_form=form)
    try:
        repriced = repricing.set_price(request.user, **form.cleaned_data)
    except Invalid as refusal:
        show_refusal(form, refusal)
        return _page(request, 422, price_form=form)
    except Conflict as conflict:
        form = PriceForm({**request.POST.dict(), "shown": json.dumps(repricing.fingerprints())})
        form.add_error("model", f"{conflict} Save again to replace it.")
        return _page(request, 409, price_form=form)
    _tell(request, repriced, "set")
    return redirect("usage:prices")


@require_POST
def remove_price(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = ModelNameForm(request.POST)
    if not form.is_valid():
        raise Invalid("model", "Give the model's name.")
    try:
        _tell(request, repricing.remove_price(request.user, **form.cleaned_data), "removed")
    except Conflict as conflict:
        messages.warning(request, f"Nothing was removed. {conflict}")
    return redirect("usage:prices")


@require_POST
def refresh_prices(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    try:
        messages.success(request, refreshing.refresh_prices(request.user).in_words)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    return redirect("usage:prices")


@require_POST
def set_budget(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = BudgetForm(request.POST, initial={"daily": dollars(daily_budget())})
    if not form.is_valid():
        return _page(request, 422, budget_form=form)
    if "daily" not in form.changes:
        messages.info(request, "You did not change the budget, so it stays as it is.")
        return redirect("usage:prices")
    daily = form.changes["daily"]
    repricing.set_budget(request.user, daily)
    messages.success(request, f"The budget is {money(daily)} a day." if daily else "There is no budget now.")
    return redirect("usage:prices")


def _tell(request: SignedInRequest, repriced: repricing.Repriced, done: str) -> None:
    """Say what a change of price did to history, which may be nothing."""
    scope = Scope.whole(request.user)
    used = {str(entry.service): entry for entry in model_prices(scope) if entry.requests}
    name = str(repriced.service)
    start = f"The price of {name} is {done}"
    # What a private source holds is not for an admin to learn, so its requests are not counted.
    seen = " that you can see" if len(scope.sources) < Source.objects.count() else ""
    if repriced.requests:
        outcome = "repriced" if used[name].origin else "left without a cost"
        verb = "is" if repriced.requests == 1 else "are"
        messages.success(request, f"{start}, and {counted(repriced.requests, 'request')}{seen} {verb} {outcome}.")
    elif name in used:
        messages.info(request, f"{start}. That changes the cost of no request{seen}.")
    elif done == "set":
        guesses = [f" Did you mean {guess}?" for guess in get_close_matches(name, used, n=1)]
        messages.warning(request, f"{start}, but no request{seen} has used this model.{''.join(guesses)}")
    else:
        messages.info(request, f"{start}. No request{seen} has used this model.")


def _page(request: SignedInRequest, status: int = 200, **refused: PriceForm | BudgetForm) -> HttpResponse:
    shown = repricing.fingerprints()
    entries = model_prices(Scope.whole(request.user))
    chosen = Service(request.GET.get("model", ""), request.GET.get("tier", ""))
    budget = daily_budget()
    rates = next((entry.microdollars_per_million for entry in entries if entry.service == chosen), None) or {}
    opening = {name: dollars(rate) for name, rate in rates.items()}
    context = {
        "table": Table(price_columns(with_actions=request.user.is_admin), entries),
        "shown": json.dumps(shown),
        "budget": budget,
        "list_version": catalogue.version(),
        "fetched_at": FetchedList.objects.values_list("fetched_at", flat=True).first(),
        "may_fetch": refreshing.may_fetch(),
        "price_form": PriceForm(initial={**chosen._asdict(), "shown": shown, **opening}),
        "budget_form": BudgetForm(initial={"daily": dollars(budget)}),
        **refused,
    }
    return render(request, "usage/prices.html", context, status=status)
