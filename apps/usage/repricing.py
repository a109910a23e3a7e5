"""Changing a price or the budget. A new price applies to all history; recorded costs never change."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db import connection, transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.locks import lock
from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.errors import NotFound
from apps.stores.records import Tokens
from apps.usage import catalogue
from apps.usage.ledger import ESTIMATE_COLUMNS, estimate_columns
from apps.usage.models import Budget, Price, Request
from apps.usage.prices import decoded, encoded, price_of
from apps.usage.request_figures import refresh_usage, request_blocks
from apps.usage.tariffs import Period, Rates, Tariff
from apps.usage.totals import refresh_totals, set_totals

MAX_RATE_DOLLARS = 100_000
MAX_BUDGET_DOLLARS = 100_000_000
SESSIONS_AT_ONCE = 500


def set_price(
    admin: User,
    model: str,
    *,
    input: int,
    output: int,
    cache_read: int | None = None,
    cache_write: int | None = None,
    cache_write_1h: int | None = None,
) -> None:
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
    price = price_of(model)
    with _between_syncs():
        price.custom = encoded(Tariff([Period([rates])]))
        _apply(price)
        audit(admin, "price.set", model, microdollars_per_million=stated)


def remove_price(admin: User, model: str) -> None:
    """Go back to the list price, or to none."""
    require_admin(admin)
    with _between_syncs():
        if not (price := Price.objects.filter(model=model).exclude(custom="").first()):
            raise NotFound("No admin has set a price for that model.")
        price.custom = ""
        _apply(price)
        audit(admin, "price.remove", model)


def adopt_price_list() -> None:
    """Reprice the models for which an upgrade of genai-prices has brought other prices. Hold no sync lock."""
    outdated = Price.objects.exclude(list_version=catalogue.version())
    listed = {model: encoded(catalogue.listed_tariff(model)) for model in outdated.values_list("model", flat=True)}
    if not listed:
        return
    with _between_syncs():
        for price in outdated.filter(model__in=listed):
            if price.listed != listed[price.model]:
                price.listed = listed[price.model]
                _apply(price)
        outdated.filter(model__in=listed).update(list_version=catalogue.version())


@transaction.atomic
def set_budget(admin: User, daily_microdollars: int | None) -> None:
    require_admin(admin)
    if daily_microdollars is None:
        Budget.objects.all().delete()
    else:
        Budget.objects.update_or_create(pk=1, defaults={"daily_microdollars": daily_microdollars})
    audit(admin, "budget.set", "Daily budget", daily_microdollars=daily_microdollars)


@contextmanager
def _between_syncs() -> Iterator[None]:
    """A sync that had read the old price would write figures that no repricing follows."""
    with ExitStack() as held:
        for pk in list(Source.objects.order_by("pk").values_list("pk", flat=True)):
            held.enter_context(lock(f"sync-{pk}"))
        with transaction.atomic():
            yield


def _apply(price: Price) -> None:
    price.save()
    session_ids = sorted(_reprice_requests(price.model, decoded(price.custom or price.listed)))
    for start in range(0, len(session_ids), SESSIONS_AT_ONCE):
        sessions = list(Session.objects.filter(pk__in=session_ids[start : start + SESSIONS_AT_ONCE]))
        for session in sessions:
            refresh_usage(session, request_blocks(session))
            set_totals(session)
            session.revision += 1
            session.save(update_fields=_REPRICED_FIELDS)
        refresh_totals(sessions)


_REPRICED_FIELDS = (
    "estimated_cost_microdollars",
    "unpriced_requests",
    "no_cache_reads",
    "total_cost_microdollars",
    "total_cost_is_estimate",
    "revision",
)


def _reprice_requests(model: str, tariff: Tariff | None) -> set[int]:
    """Returns the sessions that hold them."""
    requests = Request.objects.filter(model=model, recorded_cost_microdollars=None, cost_included=False)
    counts = [f"{name}_tokens" for name in Tokens.__struct_fields__]
    rows: list[Any] = [
        (*estimate_columns(tariff, Tokens(*tokens), at_ms, summed), pk)
        for pk, at_ms, summed, *tokens in requests.exclude(input_tokens=None).values_list(
            "pk", "at_ms", "summed", *counts
        )
    ]
    changes = ", ".join(f"{column} = %s" for column in ESTIMATE_COLUMNS)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE usage_request SET {changes} WHERE id = %s", rows)
    return {row[-1] >> NUMBER_BITS for row in rows}
