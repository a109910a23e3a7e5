"""Writing a session's model requests, and the figures that follow from them. Only sync calls this."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple

import msgspec

from apps.core.bulk import delete_rows, insert_rows, select_range
from apps.sessions.ids import MAX_NUMBER, id_range, packed_id
from apps.sessions.models import Session
from apps.stores import records
from apps.stores.keys import digest
from apps.usage.models import Request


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
    def context_size(self) -> int | None:
        if self.input_tokens is None or self.summed:
            return None
        return self.input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)


def request_facts(session: Session) -> list[RequestFacts]:
    return list(map(RequestFacts._make, select_range(Request, RequestFacts._fields, id_range(session.pk))))


def request_numbers(session: Session, requests: Sequence[records.Request]) -> dict[str, int]:
    """The numbers of those requests that are stored already, by key."""
    stored, keys = _stored(session), {request.key: _key(session, request) for request in requests}
    return {name: stored[key][0] & MAX_NUMBER for name, key in keys.items() if key in stored}


def write_requests(
    session: Session, requests: Sequence[records.Request], *, keep: Set[int | None] | None, is_new: bool
) -> dict[str, int]:
    """Add or update requests and return their numbers, which never change.

    Other stored requests are removed unless their number is in `keep`; with None, all stay.
    """
    stored = {} if is_new else _stored(session)
    next_id = max((pk for pk, _ in stored.values()), default=packed_id(session.pk, 0)) + 1
    numbers, rows, outdated = {}, [], []
    for request in {request.key: request for request in requests}.values():
        key, request_digest = _key(session, request), digest(msgspec.msgpack.encode(request))
        pk, old_digest = stored.pop(key, (next_id, None))
        if old_digest is None:
            next_id += 1
        elif old_digest != request_digest:
            outdated.append(pk)
        if old_digest != request_digest:
            rows.append((key, request_digest, *_facts(pk, request)))
        numbers[request.key] = pk & MAX_NUMBER
    if keep is not None:
        outdated += [pk for pk, _ in stored.values() if pk & MAX_NUMBER not in keep]
    delete_rows(Request, outdated)
    insert_rows(Request, ("key", "digest", *RequestFacts._fields), rows)
    return numbers


def refresh_usage(session: Session, requests: Sequence[RequestFacts]) -> None:
    """Set the session's token and cost figures from all its requests. The caller saves it."""
    own = [request for request in requests if not request.inherited]
    session.requests = len(own)
    session.model_names = sorted({request.model for request in own if request.model})
    for name in (*_TOKEN_CLASSES, "recorded_cost_microdollars", "estimated_cost_microdollars"):
        known = [value for request in own if (value := getattr(request, name)) is not None]
        setattr(session, name, sum(known) if known else None)


_TOKEN_CLASSES = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def _stored(session: Session) -> dict[int, tuple[int, int]]:
    return {row[0]: row[1:] for row in select_range(Request, ("key", "id", "digest"), id_range(session.pk))}


def _key(session: Session, request: records.Request) -> int:
    return digest((request.key if request.shared else f"{session.pk} {request.key}").encode())


def _facts(pk: int, request: records.Request) -> RequestFacts:
    counts: Any = msgspec.structs.astuple(request.tokens) if request.tokens else (None,) * 5
    timing = (request.at, request.duration_ms, request.derived)
    costs = (request.cost_microdollars, request.cost_included, None)
    return RequestFacts._make(
        (pk, request.inherited, request.model, *timing, request.summed, request.stop_reason, *counts, *costs)
    )
