"""Changing a price or the budget. A new price applies to all history; recorded costs never change."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.confirming import fingerprint
from apps.core.locks import lock
from apps.jobs.job import job
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.usage import catalogue, fetched_list
from apps.usage.estimates import Changed, update_estimates
from apps.usage.ledger import request_facts
from apps.usage.models import Budget, ModelUse, Price, Request
from apps.usage.prices import encoded, look_up, price_of, tariff_in
from apps.usage.request_figures import refresh_usage
from apps.usage.scope import Scope
from apps.usage.tariffs import Period, Rates, Service, Tariff
from apps.usage.totals import refresh_totals, set_totals

MAX_BUDGET_DOLLARS = 100_000_000
SESSIONS_AT_ONCE = 500


class Repriced(NamedTuple):
    service: Service  # As it is stored.
    requests: int  # Those whose cost changed, of the requests that count for the admin.


def fingerprints() -> dict[str, str]:
    """Of the prices that admins have set, by name. A page sends them back as `shown` with a change."""
    prices = Price.objects.exclude(custom="")
    return {str(price): fingerprint(price.custom) for price in prices}


def set_price(
    admin: User,
    model: str,
    tier: str = "",
    *,
    input: int,
    output: int,
    cache_read: int | None = None,
    cache_write: int | None = None,
    cache_write_1h: int | None = None,
    shown: Mapping[str, str] | None = None,
) -> Repriced:
    """In microdollars a million tokens. Cached tokens with no price of their own cost as much as input."""
    require_admin(admin)
    write = input if cache_write is None else cache_write
    stated = {
        "input": input,
        "cache_read": input if cache_read is None else cache_read,
        "cache_write": write,
        "cache_write_1h": write if cache_write_1h is None else cache_write_1h,
        "output": output,
    }
    rates = Rates(**{name: rate / 1_000_000 for name, rate in stated.items()}, above=-1)
    price = price_of(Service(_meant_model(model), tier.strip().lower()))
    with between_syncs():
        _require_unchanged(price.service, shown)
        price.custom = encoded(Tariff([Period([rates])]))
        changed = _apply(price)
        audit(admin, "price.set", price, microdollars_per_million=stated)
    return Repriced(price.service, count_for(admin, changed))


def remove_price(admin: User, model: str, tier: str = "", shown: Mapping[str, str] | None = None) -> Repriced:
    """Go back to the list price, or to none."""
    require_admin(admin)
    with between_syncs():
        set_by_admins = Price.objects.filter(tier=tier.strip().lower()).exclude(custom="")
        price = set_by_admins.filter(model=model).first() or set_by_admins.filter(model=model.strip()).first()
        _require_unchanged(price.service if price else Service(model, tier), shown)
        if not price:
            raise NotFound("No admin has set a price for that model.")
        price.custom = ""
        changed = _apply(price)
        audit(admin, "price.remove", price)
    return Repriced(price.service, count_for(admin, changed))


@job("Repricing by the new price list")
def adopt_price_list() -> None:
    """Reprice the models for which an upgrade of genai-prices has brought other prices. Hold no sync lock."""
    if not Price.objects.exclude(list_version=fetched_list.version()).exists():
        return
    catalogue.bundled()  # Loading it is slow, so that is done before writers are kept waiting.
    with between_syncs():
        fetched_list.drop_if_overtaken()
        apply_price_list()


def apply_price_list() -> list[Changed]:
    """Look up again the prices that come from another list than today's. Call it `between_syncs`."""
    version = fetched_list.version()
    outdated = Price.objects.exclude(list_version=version)
    changed = []
    for price in outdated:
        listed = look_up(price.service)
        if price.listed != listed:
            price.listed = listed
            changed += _apply(price)
    outdated.update(list_version=version)
    return changed


@transaction.atomic
def set_budget(admin: User, daily_microdollars: int | None) -> None:
    require_admin(admin)
    if daily_microdollars is None:
        Budget.objects.all().delete()
    else:
        Budget.objects.update_or_create(pk=1, defaults={"daily_microdollars": daily_microdollars})
    audit(admin, "budget.set", "Daily budget", daily_microdollars=daily_microdollars)


def _meant_model(typed: str) -> str:
    """Without the white space around it, unless a store really names a model so."""
    if not typed.strip():
        raise Invalid("model", "Give the model's name.")
    if ModelUse.objects.filter(model=typed).exists():
        return typed
    return typed.strip()


def _require_unchanged(service: Service, shown: Mapping[str, str] | None) -> None:
    """`shown` is None for a script, which was shown nothing."""
    if shown is not None and shown.get(str(service)) != fingerprints().get(str(service)):
        raise Conflict(f"Someone has changed the price of {service} meanwhile. The table shows it as it is now.")


def count_for(admin: User | None, requests: list[Changed]) -> int:
    """Count requests. A private source's are left out, and one that a fork copied counts once."""
    counted = set(Scope.whole(admin).sessions().values_list("pk", flat=True))
    return sum(not request.inherited and request.session_id in counted for request in requests)


@contextmanager
def between_syncs() -> Iterator[None]:
    """Hold off every sync. One that had read the old price would write figures that no repricing follows."""
    with ExitStack() as held:
        for pk in list(Source.objects.order_by("pk").values_list("pk", flat=True)):
            held.enter_context(lock(f"sync-{pk}"))
        with transaction.atomic():
            yield


def _apply(price: Price) -> list[Changed]:
    """Save a price and bring history in line with it. Returns the requests whose cost changed."""
    price.save()
    starts = dict(Session.objects.values_list("pk", "started_at"))
    changed = update_estimates(Request.objects.filter(model=price.model, tier=price.tier), tariff_in(price), starts)
    session_ids = sorted({request.session_id for request in changed})
    for start in range(0, len(session_ids), SESSIONS_AT_ONCE):
        sessions = list(Session.objects.filter(pk__in=session_ids[start : start + SESSIONS_AT_ONCE]))
        for session in sessions:
            refresh_usage(session, request_facts(session))
            set_totals(session)
            session.revision += 1
            session.save(update_fields=_REPRICED_FIELDS)
        refresh_totals(sessions)
    return changed


_REPRICED_FIELDS = (
    "estimated_cost_microdollars",
    "unpriced_requests",
    "no_cache_reads",
    "total_cost_microdollars",
    "total_cost_is_estimate",
    "revision",
)
