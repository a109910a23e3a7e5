"""Writing a session's model requests, each with its estimated cost. Only sync writes them."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

import msgspec

from apps.core.bulk import delete_rows, in_batches, insert_rows, select, select_range
from apps.lib.hashing import digest, quick_digest
from apps.sessions.ids import MAX_NUMBER, NUMBER_BITS, id_range, packed_id
from apps.sessions.models import Session
from apps.stores import records
from apps.usage.models import TOKEN_CLASSES, Request
from apps.usage.prices import tariffs_of
from apps.usage.tariffs import Tariff

MAX_ESTIMATE_MICRODOLLARS = 10**13  # More than this for one request is a damaged count, and could overflow a sum.
_LAST_ID = "SELECT MAX(id) FROM usage_request WHERE id BETWEEN %s AND %s"

Costs = tuple[int | None, ...]
CLASS_COSTS = tuple(f"{name}_cost_microdollars" for name in TOKEN_CLASSES)
ESTIMATE_COLUMNS = ("estimated_cost_microdollars", *CLASS_COSTS)


class RequestFacts(NamedTuple):
    id: int
    inherited: bool
    model: str
    at_ms: int | None
    duration_ms: int | None
    derived: bool
    summed: bool
    stop_reason: str
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    cache_write_1h_tokens: int | None
    recorded_cost_microdollars: int | None
    cost_included: bool
    estimated_cost_microdollars: int | None

    @property
    def number(self) -> int:
        return self.id & MAX_NUMBER

    @property
    def is_priced(self) -> bool:
        costs = (self.recorded_cost_microdollars, self.estimated_cost_microdollars)
        return bool(self.cost_included) or costs != (None, None)

    @property
    def context_size(self) -> int | None:
        if self.input_tokens is None or self.summed:
            return None
        return self.input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)


def request_facts(session: Session) -> list[RequestFacts]:
    return list(map(RequestFacts._make, select_range(Request, RequestFacts._fields, id_range(session.pk))))


def request_numbers(session: Session, requests: Sequence[records.Request]) -> dict[str, int]:
    """The numbers of those requests that are stored already, by key."""
    stored, keys = _stored_of(session, requests), {request.key: _key(session, request) for request in requests}
    return {name: stored[key][0] & MAX_NUMBER for name, key in keys.items() if key in stored}


def write_requests(
    session: Session, requests: Sequence[records.Request], *, keep: Set[int | None] | None, is_new: bool
) -> dict[str, int]:
    """Add or update requests and return their numbers, which never change.

    Other stored requests are removed unless their number is in `keep`; with None, all stay.
    """
    stored = {} if is_new else _stored_of(session, requests) if keep is None else _stored(session)
    last_id = None if is_new else select(_LAST_ID, id_range(session.pk))[0][0]
    next_id = (last_id or packed_id(session.pk, 0)) + 1
    tariffs = tariffs_of(request.model for request in requests if _needs_estimate(request))
    numbers, rows, outdated = {}, [], []
    for request in {request.key: request for request in requests}.values():
        key, request_digest = _key(session, request), quick_digest(request)
        pk, old_digest = stored.pop(key, (next_id, None))
        if old_digest is None:
            next_id += 1
        elif old_digest != request_digest:
            outdated.append(pk)
        if old_digest != request_digest:
            rows.append((key, request_digest, *_row(pk, request, tariffs.get(request.model))))
        numbers[request.key] = pk & MAX_NUMBER
    if keep is not None:
        outdated += [pk for pk, _ in stored.values() if pk & MAX_NUMBER not in keep]
    delete_rows(Request, outdated)
    insert_rows(Request, ("key", "digest", *RequestFacts._fields, *CLASS_COSTS), rows)
    return numbers


def estimate_columns(tariff: Tariff | None, tokens: records.Tokens | None, at_ms: int | None, summed: bool) -> Costs:
    """The values of `ESTIMATE_COLUMNS`."""
    estimate = tariff.estimate(tokens, at_ms, summed=summed) if tariff and tokens else None
    return estimate if estimate and estimate.total <= MAX_ESTIMATE_MICRODOLLARS else (None,) * len(ESTIMATE_COLUMNS)


def _stored(session: Session) -> dict[int, tuple[int, int]]:
    return {row[0]: row[1:] for row in select_range(Request, ("key", "id", "digest"), id_range(session.pk))}


def _stored_of(session: Session, requests: Sequence[records.Request]) -> dict[int, tuple[int, int]]:
    """Looked up by key, so that an append does not read a long session's other requests."""
    stored = {}
    for keys in in_batches([_key(session, each) for each in requests]):
        marks = ", ".join(["%s"] * len(keys))
        query = f"SELECT key, id, digest FROM usage_request WHERE key IN ({marks}) AND id >> {NUMBER_BITS} = %s"
        stored.update({row[0]: row[1:] for row in select(query, [*keys, session.pk])})
    return stored


def _key(session: Session, request: records.Request) -> int:
    return digest((request.key if request.shared else f"{session.pk} {request.key}").encode())


def _row(pk: int, request: records.Request, tariff: Tariff | None) -> tuple[Any, ...]:
    """The values of `RequestFacts`, then the estimate's four classes."""
    counts = msgspec.structs.astuple(request.tokens) if request.tokens else (None,) * 5
    timing = (request.at, request.duration_ms, request.derived)
    estimate = estimate_columns(
        tariff if _needs_estimate(request) else None, request.tokens, request.at, request.summed
    )
    costs = (request.cost_microdollars, request.cost_included, *estimate)
    return (pk, request.inherited, request.model, *timing, request.summed, request.stop_reason, *counts, *costs)


def _needs_estimate(request: records.Request) -> bool:
    return request.tokens is not None and request.cost_microdollars is None and not request.cost_included
