"""A fork copies its original's history, which must count once per store whatever the import order.

Sessions that hold a request in common are relatives. Among them, each shared request, and each step with the same key
and time, belongs to the session with the first `precedence` and is inherited in the others.
"""

from collections.abc import Collection, Hashable
from typing import Any

from django.db import models

from apps.core.bulk import in_batches, select, select_range
from apps.sessions.ids import NUMBER_BITS, id_range
from apps.sessions.models import Session, Step
from apps.sources.models import Source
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
        steps = select_range(Step, ("id", "inherited", "key", "at_ms"), id_range(pk))
        timed_steps = [step for step in steps if step[3] is not None]
        if _mark(Request, requests, requests_seen) + _mark(Step, timed_steps, steps_seen):
            changed.add(pk)
    return changed


def _mark(model: type[models.Model], rows: list[Any], seen: set[Hashable]) -> int:
    wrong = [row[0] for row in rows if bool(row[1]) != (row[2:] in seen)]
    seen.update(row[2:] for row in rows)
    for some in in_batches(wrong):
        model._default_manager.filter(pk__in=some).update(inherited=~models.F("inherited"))
    return len(wrong)
