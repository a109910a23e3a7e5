from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_admin
from apps.usage import catalogue, repricing, tables
from apps.usage.forms import BudgetForm, PriceForm
from apps.usage.price_list import model_prices
from apps.usage.report import daily_budget
from apps.usage.scope import Scope
from apps.usage.views.filter_bar import download, wants_csv


@require_safe
def prices(request: SignedInRequest) -> HttpResponseBase:
    if wants_csv(request):
        return download("prices", tables.prices_table(model_prices(Scope.whole(request.user))))
    return _page(request)


@require_POST
def set_price(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = PriceForm(request.POST)
    if not form.is_valid():
        return _page(request, price_form=form)
    repricing.set_price(request.user, **form.cleaned_data)
    messages.success(request, f"The price of {form.cleaned_data['model']} is set, and its history is repriced.")
    return redirect("usage:prices")


@require_POST
def remove_price(request: SignedInRequest) -> HttpResponse:
    model = request.POST.get("model", "").replace("\0", "")
    repricing.remove_price(request.user, model)
    messages.success(request, f"The price of {model} is removed, and its history is repriced.")
    return redirect("usage:prices")


@require_POST
def set_budget(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = BudgetForm(request.POST)
    if not form.is_valid():
        return _page(request, budget_form=form)
    repricing.set_budget(request.user, form.cleaned_data["daily"])
    messages.success(request, "The budget is set." if form.cleaned_data["daily"] else "There is no budget now.")
    return redirect("usage:prices")


def _page(request: SignedInRequest, **refused: PriceForm | BudgetForm) -> HttpResponse:
    entries, model, budget = model_prices(Scope.whole(request.user)), request.GET.get("model", ""), daily_budget()
    rates = next((entry.microdollars_per_million for entry in entries if entry.model == model), None)
    context = {
        "prices": entries,
        "budget": budget,
        "list_version": catalogue.version(),
        "price_form": PriceForm(initial={"model": model, **(rates or {})}),
        "budget_form": BudgetForm(initial={"daily": budget}),
        **refused,
    }
    return render(request, "usage/prices.html", context, status=422 if refused else 200)
