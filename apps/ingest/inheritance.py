"""A fork copies its original's history, which must count once per store whatever the import order.

Sessions that hold a request in common are relatives. Among them, each shared request, and each step with the same key
and time, belongs to the session with the first `precedence` and is inherited in the others. A call with
no time goes with the request that made it.
"""

from collections.abc import Collection, Hashable

from django.db import models

from apps.core.bulk import in_batches, select, select_range
from apps.sessions.ids import NUMBER_BITS, id_range, packed_id
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.records import Kind
from apps.usage.models import Request

_RELATIVES = f"""
    SELECT DISTINCT theirs.id >> {NUMBER_BITS} FROM usage_request ours
    JOIN usage_request theirs ON theirs.key = ours.key AND theirs.id <> ours.id
    WHERE ours.id BETWEEN %s AND %s
"""


def relatives_of(source: Source, session_id: int) -> set[int]:
    ids = [row[0] for row in select(_RELATIVES, id_range(session_id))]
    return set(source.sessions.filter(pk__in=ids).values_list("pk", flat=True)) if ids else set()


def settle(source: Source, session_ids: Collection[int]) -> set[int]:
    """Mark what is inherited around these sessions, and return those whose marks changed."""
    changed: set[int] = set()
    settled: set[int] = set()
    sharing = set(Session.objects.filter(pk__in=session_ids, shares_history=True).values_list("pk", flat=True))
    for session_id in session_ids:
        if session_id not in settled:
            group = _group(source, session_id)
            settled |= group
            if len(group) > 1 or session_id in sharing:
                changed |= _settle_group(group)
    return changed


def _group(source: Source, session_id: int) -> set[int]:
    group, unvisited = {session_id}, [session_id]
    while unvisited:
        found = relatives_of(source, unvisited.pop()) - group
        group |= found
        unvisited += found
    return group


def _settle_group(group: set[int]) -> set[int]:
    members = Session.objects.filter(pk__in=group)
    members.update(shares_history=len(group) > 1)
    requests_seen: set[Hashable] = set()
    steps_seen: set[Hashable] = set()
    changed = set()
    for _, _, pk in sorted(members.values_list("precedence", "native_id", "pk")):
        requests = select_range(Request, ("id", "inherited", "key"), id_range(pk))
        steps = select_range(Step, ("id", "inherited", "key", "at_ms", "kind", "request_number"), id_range(pk))
        copied = {request_id for request_id, _, key in requests if key in requests_seen}
        wrong_requests = [request_id for request_id, inherited, _ in requests if inherited != (request_id in copied)]
        wrong_steps = []
        for step_id, inherited, key, at_ms, kind, request_number in steps:
            if at_ms is not None:
                is_copy = (key, at_ms) in steps_seen
                steps_seen.add((key, at_ms))
            elif kind == Kind.CALL and request_number:
                is_copy = packed_id(pk, request_number) in copied
            else:
                continue
            if inherited != is_copy:
                wrong_steps.append(step_id)
        requests_seen.update(key for _, _, key in requests)
        _flip_marks(Request, wrong_requests)
        _flip_marks(Step, wrong_steps)
        if wrong_requests or wrong_steps:
            changed.add(pk)
    return changed


def _flip_marks(model: type[models.Model], ids: list[int]) -> None:
    for some in in_batches(ids):
        model._default_manager.filter(pk__in=some).update(inherited=~models.F("inherited"))
