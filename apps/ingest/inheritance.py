"""Counting the history that forks share once per source, whatever order they arrive in.

Sessions that hold a request in common are relatives. Each such request, and each step with the same key and time, is
owned by the relative that ranks first, and is marked as inherited in the others. A call with no time goes with the
request that made it. A second-hand request is owned only where no relative has it first-hand.

A session is compared with the owners of its rows only, and not with every other copy. So one more fork costs the same
however many there are.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Set
from typing import Any

from django.db.models import QuerySet

from apps.core.bulk import in_batches, select
from apps.sessions.ids import NUMBER_BITS, id_range, packed_id
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.records import Kind
from apps.usage.models import Request

_OURS = f"ours.id BETWEEN %s AND %s AND theirs.id >> {NUMBER_BITS} <> ours.id >> {NUMBER_BITS}"
_SAME_REQUESTS = f"usage_request ours CROSS JOIN usage_request theirs WHERE {_OURS} AND theirs.key = ours.key"
_SAME_STEPS = (
    f"agent_sessions_step ours CROSS JOIN agent_sessions_step theirs WHERE {_OURS}"
    " AND theirs.at_ms = ours.at_ms AND theirs.key = ours.key"
)
_OWNED_THERE = "AND theirs.inherited = FALSE"
_OWNED_HERE = "AND theirs.inherited = TRUE AND NOT ours.inherited"


def rank(session: Session) -> tuple[str, str, int]:
    return session.precedence, session.native_id, session.pk


def relatives_of(source: Source, session_id: int) -> set[int]:
    return set(_holders(source.pk, session_id, _SAME_REQUESTS))


def owners_for(session: Session) -> set[int]:
    """Return the ids of the relatives that own requests of this session."""
    return set(_holders(session.source_id, session.pk, f"{_SAME_REQUESTS} {_OWNED_THERE}"))


def claim(session: Session) -> set[int]:
    """Decide who owns each of a session's rows, and return the ids of the relatives that lose some to it."""
    owners = _holders(session.source_id, session.pk, f"{_SAME_REQUESTS} {_OWNED_THERE}")
    if not owners and not session.shares_history:
        return set()
    related = [session.pk, *owners]
    for pk, other in _holders(session.source_id, session.pk, f"{_SAME_STEPS} {_OWNED_THERE}").items():
        if pk not in owners and any(_share_a_request(pk, relative) for relative in related):
            owners[pk] = other
    request_ids = _outranked(session, owners, _SAME_REQUESTS, "ours.secondhand, theirs.secondhand")
    step_ids = _outranked(session, owners, _SAME_STEPS, "FALSE, FALSE")
    losers = {pk >> NUMBER_BITS for pk in request_ids | step_ids}
    for session_id in losers:
        for pk, number in _untimed_calls(session_id).values_list("pk", "request_number"):
            if packed_id(session_id, number) in request_ids:
                step_ids.add(pk)
    _mark(Request.objects.of(session.pk), request_ids)
    _mark(session.steps.exclude(at_ms=None) | _untimed_calls(session.pk), step_ids)
    session.shares_history = bool(owners or select(f"SELECT 1 FROM {_SAME_REQUESTS} LIMIT 1", id_range(session.pk)))
    Session.objects.filter(pk__in=[session.pk, *owners]).update(shares_history=session.shares_history)
    return losers - {session.pk}


def change_rows(session: Session, write: Callable[[Session], None]) -> set[int]:
    """Write to a stored session, and return the ids of the relatives that this affects.

    Those that inherit from it claim their rows anew if it has dropped any, or if they now rank before it.
    """
    session.shares_history = Session.objects.filter(pk=session.pk, shares_history=True).exists()  # It may be stale.
    heirs: dict[int, Session] = {}
    if session.shares_history:
        for copies in (_SAME_REQUESTS, _SAME_STEPS):
            heirs |= _holders(session.source_id, session.pk, f"{copies} {_OWNED_HERE}")
    held = _held_by(session) if heirs else set()
    write(session)
    affected = claim(session)
    has_dropped = bool(held) and not held <= _held_by(session)
    for heir in sorted(heirs.values(), key=rank):
        if has_dropped or rank(heir) < rank(session):
            affected |= {heir.pk, *claim(heir)}
    return affected


def _holders(source_id: int, session_id: int, copies: str) -> dict[int, Session]:
    """Return the source's other sessions that hold these copies of a session's rows, by id."""
    rows = select(f"SELECT DISTINCT theirs.id >> {NUMBER_BITS} FROM {copies}", id_range(session_id))
    if not rows:
        return {}
    sessions = Session.objects.filter(source=source_id).only("source", "precedence", "native_id", "shares_history")
    return sessions.in_bulk([pk for (pk,) in rows])


def _outranked(session: Session, owners: Mapping[int, Session], copies: str, secondhand: str) -> set[int]:
    """Set each of a session's rows against its owner's copy, and return the ids of the rows that lose.

    `secondhand` is the SQL that says of our row and of theirs whether it is.
    """
    contenders = defaultdict(set)
    pairs = select(f"SELECT ours.id, theirs.id, {secondhand} FROM {copies} {_OWNED_THERE}", id_range(session.pk))
    for ours, theirs, ours_is_secondhand, theirs_is_secondhand in pairs:
        if owner := owners.get(theirs >> NUMBER_BITS):
            contenders[ours].add((ours_is_secondhand, rank(session), ours))
            contenders[ours].add((theirs_is_secondhand, rank(owner), theirs))
    losers = set()
    for rivals in contenders.values():
        for *_, pk in sorted(rivals)[1:]:
            losers.add(pk)
    return losers


def _mark(ours: QuerySet[Any], inherited_ids: Set[int]) -> None:
    """Mark these rows as inherited, and the rest of `ours` as owned."""
    marked = set(ours.filter(inherited=True).values_list("pk", flat=True))
    for ids, inherited in ((inherited_ids - marked, True), (marked - inherited_ids, False)):
        for some in in_batches(list(ids)):
            ours.model.objects.filter(pk__in=some).update(inherited=inherited)


def _untimed_calls(session_id: int) -> QuerySet[Any]:
    return Step.objects.filter(id__range=id_range(session_id), at_ms=None, kind=Kind.CALL, request_number__gt=0)


def _share_a_request(session_id: int, other_id: int) -> bool:
    return Request.objects.of(session_id).filter(key__in=Request.objects.of(other_id).values("key")).exists()


def _held_by(session: Session) -> set[Hashable]:
    return {*Request.objects.of(session.pk).values_list("key"), *session.steps.values_list("key", "at_ms")}
