"""Estimating stored requests anew. One with no time of its own is priced as of its session's start."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from django.db.models import QuerySet

from apps.core.bulk import execute_many
from apps.core.times import to_ms
from apps.sessions.ids import session_id_of
from apps.sessions.models import Session
from apps.stores.records import Tokens
from apps.usage.ledger import ESTIMATE_COLUMNS, RequestFacts, estimate_columns
from apps.usage.models import Request
from apps.usage.prices import tariffs_of
from apps.usage.tariffs import Service, Tariff

_COUNTS = [f"{name}_tokens" for name in Tokens.__struct_fields__]


class Changed(NamedTuple):
    """A request whose estimate has changed."""

    session_id: int
    inherited: bool


def update_estimates(
    requests: QuerySet[Request], tariff: Tariff | None, starts: Mapping[int, datetime | None]
) -> list[Changed]:
    """Apply a tariff to those that need an estimate, and return those whose estimate changed.

    `starts` gives each session's start, by id.
    """
    estimated = requests.filter(recorded_cost_microdollars=None, cost_included=False).exclude(input_tokens=None)
    changed = []
    rows = []
    for row in estimated.values_list("pk", "inherited", "at_ms", "summed", "web_searches", *_COUNTS, *ESTIMATE_COLUMNS):
        pk, inherited, at_ms, summed, searches, *counts = row[: -len(ESTIMATE_COLUMNS)]
        session_id = session_id_of(pk)
        start = starts.get(session_id)
        if at_ms is None and start:
            at_ms = to_ms(start)
        costs = estimate_columns(tariff, Tokens(*counts), at_ms, summed, searches)
        if costs != row[-len(ESTIMATE_COLUMNS) :]:
            changed.append(Changed(session_id, inherited))
            rows.append((*costs, pk))
    assignments = ", ".join(f"{column} = %s" for column in ESTIMATE_COLUMNS)
    execute_many(f"UPDATE usage_request SET {assignments} WHERE id = %s", rows)
    return changed


def price_untimed_requests(session: Session, requests: Iterable[RequestFacts]) -> bool:
    """Once a session's start is known, price those of its requests that have no time by it. True if a cost changed."""
    changed = []
    services = {Service(request.model, request.tier) for request in requests if not request.at_ms}
    for service, tariff in tariffs_of(services).items():
        if tariff and len(tariff.periods) > 1:
            untimed = Request.objects.of(session.pk).filter(model=service.model, tier=service.tier, at_ms=None)
            changed += update_estimates(untimed, tariff, {session.pk: session.started_at})
    return bool(changed)
