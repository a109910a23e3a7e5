"""Counting a session once, however many sources hold it.

Each source keeps its own rows. The copy that has got furthest is the original, and the others point at it. One that has
nothing more is a duplicate, which is neither shown nor counted. One that went its own way is treated as a fork.
"""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from apps.core.bulk import in_batches
from apps.ingest.identities import NONE
from apps.ingest.overlap import Copy
from apps.projects.visibility import is_kin, refresh_visibility, session_superseded
from apps.sessions.models import NOBODY, Session
from apps.sources.managing import change_source
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest


def link_copies(source: Source, sessions: Sequence[Session]) -> set[int]:
    """Link sessions that were just written to their copies, and return the ids of those to count again."""
    others = Session.objects.filter(source__in=sources_beside(source))
    _recognise_by_figures(source, sessions, others)
    twins = others.filter(identity__in={session.identity for session in sessions} - {NONE})
    identities = set(twins.values_list("identity", flat=True))
    if identities and not source.machine and not source.synced_at:
        _take_over_sharing(source, twins)
    copied = [session for session in sessions if session.identity in identities or session.copy_of_id]
    return relink({pk for session in copied for pk in (session.pk, session.parent_id) if pk})


def sources_beside(source: Source) -> QuerySet[Source]:
    """Select the sources that may hold copies of this one's sessions."""
    return Source.objects.filter(kind=source.kind).exclude(pk=source.pk)


def unlinked_sessions() -> list[int]:
    """List sessions with one identity that are not linked, as happens when two copies are written at the same time."""
    originals = Session.objects.filter(copy_of=None).exclude(identity=NONE).exclude(identity=None)
    repeated = originals.values("identity").annotate(count=Count("pk")).filter(count__gt=1)
    return list(originals.filter(identity__in=repeated.values("identity")).values_list("pk", flat=True))


def relink(session_ids: Iterable[int]) -> set[int]:
    """Work out the original of these sessions again, and return the ids of those to count again."""
    changed: set[int] = set()
    to_count: set[int] = set()
    ids = list(session_ids)
    while ids:
        by_identity = defaultdict(list)
        for session in sorted(_with_copies(ids), key=lambda each: (each.is_subagent, each.pk)):
            by_identity[session.identity or f"{session.pk}"].append(Copy(session))
        moved: set[int] = set()
        for alike in by_identity.values():
            for group in _same_sessions(alike):
                _link(group, moved, to_count)
        # Of equal copies of a subagent, the original is the one whose parent is.
        ids = list(Session.objects.filter(parent__in=moved - changed).values_list("pk", flat=True))
        changed |= moved
    refresh_visibility(changed)
    return to_count


def leave_copies(session_id: int, *, keep_hidden: bool) -> set[int]:
    """Let a duplicate take the place of a session that is about to go, and return the ids of those to count again.

    The copies that it kept from the team stay so if it was withheld or has comments, or with `keep_hidden`.
    """
    session = Session.objects.select_related("source").get(pk=session_id)
    others = Session.objects.copies_of(session).exclude(pk=session_id).select_related("source").in_bulk()
    if not others:
        return set()
    must_stay_hidden = not session.is_shared and (keep_hidden or session.withheld or session.threads.exists())
    Session.objects.filter(pk=session_id).update(identity=NONE, copy_of=None, is_duplicate=False)
    to_count = relink(others)
    refresh_visibility(others)
    hidden = [pk for pk, other in others.items() if other.visibility == NOBODY and other.copy_of_id == session_id]
    for successor in Session.objects.filter(pk__in=hidden, copy_of=None):
        session_superseded.send(None, old_id=session_id, new_id=successor.pk)
    if must_stay_hidden:
        unshared = [pk for pk, other in others.items() if not other.is_shared]
        Session.objects.filter(pk__in=unshared, parent=None).shared().update(withheld=True)
        refresh_visibility(unshared)
    return to_count


def _with_copies(session_ids: Sequence[int]) -> Collection[Session]:
    found: dict[int, Session] = {}
    for some in in_batches(session_ids):
        named = Session.objects.filter(pk__in=some)
        identities = set(named.exclude(identity=NONE).values_list("identity", flat=True))
        related = Q(pk__in=some) | Q(identity__in=identities) | Q(copy_of__in=some)
        found |= Session.objects.filter(related).select_related("source").in_bulk()
    return found.values()


def _same_sessions(alike: Sequence[Copy]) -> list[list[Copy]]:
    """Split the sessions with one identity, oldest first, into those that are really the same."""
    groups: list[list[Copy]] = []
    for copy in alike:
        for group in groups:
            beside = sources_beside(copy.session.source).filter(pk__in=[each.session.source_id for each in group])
            if beside.count() == len(group) and copy.is_same_session(group[0]):
                group.append(copy)
                break
        else:
            groups.append([copy])
    return groups


def _link(group: Sequence[Copy], moved: set[int], to_count: set[int]) -> None:
    """Point a session's copies at their original. Nobody takes a session from the person who had it first."""
    original = group[0]
    if len(group) > 1:
        kin = [copy for copy in group if is_kin(copy.session.source, group[0].session.source)]
        original = max(kin, key=_standing)
    for copy in group:
        session = copy.session
        copy_of = None if copy is original else original.session.pk
        is_duplicate = copy is not original and copy.is_contained_in(original)
        is_fork = copy is not original and not is_duplicate
        if is_fork or (session.copy_of_id and not session.is_duplicate):
            to_count.add(session.pk)
        if (copy_of, is_duplicate) != (session.copy_of_id, session.is_duplicate):
            Session.objects.filter(pk=session.pk).update(copy_of=copy_of, is_duplicate=is_duplicate)
            moved.add(session.pk)


class _Standing(NamedTuple):
    """What makes a copy the original, the weightiest first."""

    size: tuple[int, int, int]
    has_text: bool
    subagents_steps: int
    parent_is_no_duplicate: bool
    is_beside_its_forks: bool  # Only there is what they share counted once.
    has_its_files: bool
    has_an_owner: bool
    is_the_original: bool
    age: int


def _standing(copy: Copy) -> _Standing:
    session = copy.session
    source = session.source
    return _Standing(
        copy.size,
        session.has_text,
        session.children.aggregate(steps=Sum("step_count", default=0))["steps"],
        not Session.objects.filter(pk=session.parent_id or 0, is_duplicate=True).exists(),
        session.shares_history,
        not session.archived and bool(source.machine or source.root.is_dir()),
        bool(source.owner_id),
        not session.copy_of_id,
        -session.pk,
    )


def _recognise_by_figures(source: Source, sessions: Sequence[Session], others: QuerySet[Session]) -> None:
    """Find the copies of sessions that are shared as totals and have no identity, among their owner's sessions."""
    if not source.owner_id:
        return
    others = others.filter(source__owner=source.owner_id, step_count__gt=0)
    nameless = Q(identity=NONE) & ~Q(offered=Visibility.TEAM)
    if all(session.identity or session.has_text for session in sessions) and not others.filter(nameless).exists():
        return
    for session in sessions:
        if not session.step_count or (session.has_text and not session.identity):
            continue
        began = Q(started_at=session.started_at) if session.started_at else Q(active_at=session.active_at)
        candidates = others.filter(began, nameless if session.identity else nameless | ~Q(identity=NONE))
        for other in sorted(candidates, key=lambda other: abs(other.step_count - session.step_count)):
            identity = session.identity or other.identity or secrets.randbits(63)
            holders = Session.objects.filter(identity=identity).exclude(pk__in=[session.pk, other.pk])
            is_free = not holders.filter(source__in=[source.pk, other.source_id]).exists()
            if is_free and Copy(session).has_the_figures_of(Copy(other)):
                session.identity = identity
                Session.objects.filter(pk__in=[session.pk, other.pk]).update(identity=identity)
                break


def _take_over_sharing(source: Source, twins: QuerySet[Session]) -> None:
    """Give a moved or copied store the owner that it had, and share it no more widely than it was."""
    for earlier in Source.objects.filter(machine="", pk__in=twins.values("source")).order_by("pk"):
        if earlier.owner_id and source.owner_id in (None, earlier.owner_id):
            visibility = narrowest(source.visibility, earlier.visibility)
            rest = narrowest(source.rest_visibility, earlier.rest_visibility)
            change_source(source, by=None, owner=earlier.owner, visibility=visibility, rest_visibility=rest)
