"""Writing a session's model requests, each with its estimated cost. Only ingest writes them."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from itertools import count, starmap
from typing import Any, NamedTuple

import msgspec

from apps.core.bulk import delete_rows, execute, execute_many, insert_rows, select_range
from apps.lib.hashing import digest, quick_digest
from apps.sessions.ids import MAX_NUMBER, id_range, packed_id
from apps.sessions.models import Session, Step
from apps.stores import records
from apps.usage.models import COST_CLASSES, Request
from apps.usage.prices import tariffs_of
from apps.usage.tariffs import Service, Tariff

MAX_ESTIMATE_MICRODOLLARS = 10**13  # More than this for one request is a damaged count, and could overflow a sum.
FEW_KEYS = 100
STAND_IN = 0  # The digest of a request that is known only from the steps that name it.

Costs = tuple[int | None, ...]
CLASS_COSTS = tuple(f"{name}_cost_microdollars" for name in COST_CLASSES)
ESTIMATE_COLUMNS = ("estimated_cost_microdollars", *CLASS_COSTS)


class RequestFacts(NamedTuple):
    id: int
    inherited: bool
    secondhand: bool
    model: str
    at_ms: int | None
    duration_ms: int | None
    derived: bool
    summed: bool
    stop_reason: str
    tier: str
    web_searches: int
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
    def start_ms(self) -> int | None:
        if not self.at_ms:
            return None
        return self.at_ms - (self.duration_ms or 0)

    @property
    def context_size(self) -> int | None:
        if self.input_tokens is None or self.summed:
            return None
        return self.input_tokens + (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)


class _Stored(msgspec.Struct, frozen=True, gc=False):
    id: int
    key: int
    digest: int
    at_ms: int | None
    output_tokens: int | None


def request_facts(session: Session) -> list[RequestFacts]:
    return list(map(RequestFacts._make, select_range(Request, RequestFacts._fields, id_range(session.pk))))


def request_numbers(session: Session, keys: Collection[str]) -> dict[str, int]:
    """Return the numbers of the requests with these keys that are stored already."""
    return {key: row.id & MAX_NUMBER for key, row in _by_key(session, _stored_with(session, keys), keys).items()}


def write_requests(
    session: Session, requests: Sequence[records.Request], *, replacing: Set[str] | None, keeping: Set[int | None]
) -> dict[str, int]:
    """Store requests in the place of those whose keys are `replacing`, or of all, and return their numbers by key.

    A stored request keeps its number. One that is replaced by none is deleted, unless its number is in `keeping`.
    """
    if replacing is None:
        stored = _stored(session)
    else:
        stored = _stored_with(session, replacing | {request.key for request in requests})
    numbers = _save(session, stored, {request.key: (request, quick_digest(request)) for request in requests})
    replaced = stored if replacing is None else list(_by_key(session, stored, replacing).values())
    staying = keeping | set(numbers.values())
    delete_rows(Request, [row.id for row in replaced if row.id & MAX_NUMBER not in staying])
    return numbers


def merge_requests(session: Session, requests: Sequence[records.Request], named: Mapping[str, int]) -> None:
    """Add requests in time order. Of two versions, the one that ends later wins, and then the one with more output.

    `named` has the requests that steps name, with those steps' times. Until it arrives, each is stored without figures.
    """
    versions = [(request, quick_digest(request)) for request in requests]
    versions += [(records.Request(key, at=at or None), STAND_IN) for key, at in named.items()]
    stored = _stored(session)
    best = {}
    for key, row in _by_key(session, stored, [request.key for request, _ in versions]).items():
        best[key] = (row.digest != STAND_IN, row.at_ms or 0, row.output_tokens or 0, row.digest)
    winners = {}
    for request, request_digest in versions:
        output_tokens = request.tokens.output if request.tokens else 0
        completeness = (request_digest != STAND_IN, request.at or 0, output_tokens, request_digest)
        if request.key not in best or completeness > best[request.key]:
            best[request.key] = completeness
            winners[request.key] = (request, request_digest)
    _save(session, stored, winners)
    _renumber_by_time(session)


def _renumber_by_time(session: Session) -> None:
    """Number a session's requests in time order, and point its steps at the new numbers."""
    in_order = sorted(_stored(session), key=lambda row: (row.at_ms or 0, row.digest, row.key))
    moves = [(pk, row.id) for pk, row in enumerate(in_order, start=packed_id(session.pk, 1)) if row.id != pk]
    if not moves:
        return
    execute_many("UPDATE usage_request SET id = 0 - %s WHERE id = %s", moves)  # Negative, as the id may be taken.
    execute("UPDATE usage_request SET id = -id WHERE id < 0")
    numbers = {old & MAX_NUMBER: new & MAX_NUMBER for new, old in moves}
    steps = select_range(Step, ("id", "request_number"), id_range(session.pk))
    links = [(numbers[old], pk) for pk, old in steps if old in numbers]
    execute_many("UPDATE agent_sessions_step SET request_number = %s WHERE id = %s", links)


def rewrite_stop_reasons(session: Session, rewrite: Callable[[str], str]) -> bool:
    """Change the stop reasons of a session's stored requests, and return whether any changed."""
    requests = Request.objects.of(session.pk).order_by()
    changed = [reason for reason in set(requests.values_list("stop_reason", flat=True)) if rewrite(reason) != reason]
    for reason in changed:
        requests.filter(stop_reason=reason).update(stop_reason=rewrite(reason), digest=0)
    return bool(changed)


def estimate_columns(
    tariff: Tariff | None, tokens: records.Tokens | None, at_ms: int | None, summed: bool, searches: int
) -> Costs:
    """Return the values of `ESTIMATE_COLUMNS`."""
    if tariff and tokens:
        estimate = tariff.estimate(tokens, at_ms, summed=summed, searches=searches)
        if estimate and estimate.total <= MAX_ESTIMATE_MICRODOLLARS:
            return estimate
    return (None,) * len(ESTIMATE_COLUMNS)


def _stored(session: Session) -> list[_Stored]:
    return list(starmap(_Stored, select_range(Request, _Stored.__struct_fields__, id_range(session.pk))))


def _stored_with(session: Session, keys: Collection[str]) -> list[_Stored]:
    """Read only the requests with these keys, and the session's last one, after which new ones are numbered."""
    if len(keys) > FEW_KEYS:
        return _stored(session)
    hashes = [_hash(session, key, shared=shared) for key in keys for shared in (True, False)]
    rows = Request.objects.of(session.pk).values_list(*_Stored.__struct_fields__)
    return list(starmap(_Stored, sorted({*rows.filter(key__in=hashes), *rows.reverse()[:1]})))


def _by_key(session: Session, stored: Sequence[_Stored], keys: Iterable[str]) -> dict[str, _Stored]:
    """Find stored requests by the keys of their records, whether or not they are shared."""
    by_hash = {row.key: row for row in stored}
    found = {}
    for key in keys:
        row = by_hash.get(_hash(session, key, shared=True)) or by_hash.get(_hash(session, key, shared=False))
        if row:
            found[key] = row
    return found


def _hash(session: Session, key: str, *, shared: bool) -> int:
    return digest((key if shared else f"{session.pk} {key}").encode())


def _save(
    session: Session, stored: Sequence[_Stored], requests: Mapping[str, tuple[records.Request, int]]
) -> dict[str, int]:
    """Write those requests whose digests are new, and return the numbers of all."""
    known = _by_key(session, stored, requests) if stored else {}
    new_ids = count(stored[-1].id + 1 if stored else packed_id(session.pk, 1))
    tariffs = tariffs_of(
        Service(request.model, request.tier) for request, _ in requests.values() if _needs_estimate(request)
    )
    numbers = {}
    rows = {}
    for key, (request, request_digest) in requests.items():
        old = known.get(key)
        pk = old.id if old else next(new_ids)
        numbers[key] = pk & MAX_NUMBER
        if not old or (old.digest, old.at_ms) != (request_digest, request.at):
            values = _values(request, tariffs.get(Service(request.model, request.tier)))
            rows[pk] = (_hash(session, key, shared=request.shared), request_digest, pk, *values)
    delete_rows(Request, [row.id for row in known.values() if row.id in rows])
    insert_rows(Request, ("key", "digest", *RequestFacts._fields, *CLASS_COSTS), rows.values())
    return numbers


def _values(request: records.Request, tariff: Tariff | None) -> tuple[Any, ...]:
    """Return the values of `RequestFacts` after its id, then the estimate's classes."""
    timing = (request.at, request.duration_ms, request.derived)
    counts = msgspec.structs.astuple(request.tokens) if request.tokens else (None,) * 5
    if not _needs_estimate(request):
        tariff = None
    estimate = estimate_columns(tariff, request.tokens, request.at, request.summed, request.web_searches)
    costs = (request.cost_microdollars, request.cost_included, *estimate)
    serving = (request.stop_reason, request.tier, request.web_searches)
    return (request.inherited, request.secondhand, request.model, *timing, request.summed, *serving, *counts, *costs)


def _needs_estimate(request: records.Request) -> bool:
    return request.tokens is not None and request.cost_microdollars is None and not request.cost_included
