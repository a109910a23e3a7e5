"""Working out `Session.visibility` from the owner's choices, a session's parent and its copies."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from django.db.models import Q
from django.dispatch import Signal

from apps.core.bulk import in_batches
from apps.projects.choices import WHEREABOUTS_COLUMNS, Choices, whereabouts_of
from apps.projects.models import Choice
from apps.projects.regrouping import regroup_soon
from apps.sessions.models import NOBODY, Session
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest

_COLUMNS = ("source", "parent", "copy_of", "is_duplicate", "visibility", "offered", "withheld", *WHEREABOUTS_COLUMNS)
# Reviews lie in a higher layer, so they are reached by the names of their relations.
_UNTOUCHED = {"given_title": "", **dict.fromkeys(("threads", "tags", "verdicts", "assignment", "queue_items"))}

session_superseded = Signal()
"""Sent with `old_id` and `new_id` when a copy takes a session's place, for what people have attached to it."""


def is_kin(source: Source, first: Source) -> bool:
    """Whether a source's copy of a session is the same person's as the one that was here first."""
    return source.owner_id == first.owner_id or (not first.owner_id and bool(source.machine))


def refresh_visibility(session_ids: Iterable[int]) -> None:
    """Bring these sessions up to date, with their subagents and copies."""
    sessions = _with_relatives(set(session_ids))
    if not sessions:
        return
    levels = _Levels(sessions)
    changes = defaultdict(list)
    for session in sessions.values():
        visibility = NOBODY if levels.is_hidden(session) else levels.of(session)
        if visibility != session.visibility:
            changes[visibility].append(session.pk)
    for visibility, ids in changes.items():
        for some in in_batches(ids):
            Session.objects.filter(pk__in=some).update(visibility=visibility)
    for pk in changes.get(NOBODY, ()):
        session_superseded.send(None, old_id=pk, new_id=sessions[pk].copy_of_id)
    if changes:
        regroup_soon()


def _with_relatives(ids: set[int]) -> dict[int, Session]:
    found: dict[int, Session] = {}
    asked: set[int] = set()
    while ids:
        for some in in_batches(list(ids)):
            related = Q(pk__in=some) | Q(parent__in=some) | Q(copy_of__in=some)
            found |= Session.objects.filter(related).only(*_COLUMNS).in_bulk()
        asked |= ids
        ids = {pk for each in found.values() for pk in (each.pk, each.parent_id, each.copy_of_id) if pk} - asked
    return found


class _Levels:
    """The visibilities of some sessions, among which are all their parents and copies."""

    def __init__(self, sessions: dict[int, Session]) -> None:
        self._sessions = sessions
        self._sources = Source.objects.in_bulk({session.source_id for session in sessions.values()})
        self._choices = cache(lambda owner_id: Choices(Choice.objects.filter(owner=owner_id) if owner_id else ()))
        self._copies: dict[int, list[Session]] = defaultdict(list)  # With the original, by its id, oldest first.
        for _, session in sorted(sessions.items()):
            self._copies[session.original_id].append(session)

    def of(self, session: Session) -> str:
        """Return the narrowest of its own, its parent's, and that of each copy of the person who had it first."""
        limits = [self._own(session)]
        if session.parent_id:
            limits.append(self.of(self._sessions[session.parent_id]))
        copies = self._copies[session.original_id]
        for other in copies:
            source = self._sources[other.source_id]
            if other != session and is_kin(source, self._sources[copies[0].source_id]):
                limits += [source.visibility, self._own(other)]
        if session.is_duplicate and session.copy_of_id:
            original = self._sessions[session.copy_of_id]
            if self._sources[original.source_id].owner_id != self._sources[session.source_id].owner_id:
                limits.append(Visibility.PRIVATE)
        return narrowest(*limits)

    def is_hidden(self, session: Session) -> bool:
        """Whether it is a duplicate that its owner can do without, since they can read the original."""
        if not session.is_duplicate or not session.copy_of_id:
            return False
        original = self._sessions[session.copy_of_id]
        source = self._sources[session.source_id]
        their_source = self._sources[original.source_id]
        if source.owner_id in (None, their_source.owner_id):
            return True
        if narrowest(their_source.visibility, self.of(original)) != Visibility.TEAM:
            return False
        # What was attached to it in private must not pass to a session that the team reads.
        is_shared = narrowest(source.visibility, self._own(session)) == Visibility.TEAM
        return is_shared or Session.objects.filter(pk=session.pk, **_UNTOUCHED).exists()

    def _own(self, session: Session) -> str:
        if session.withheld:
            return Visibility.PRIVATE
        if session.parent_id:
            return session.offered
        source = self._sources[session.source_id]
        chosen = self._choices(source.owner_id).visibility(whereabouts_of(session, source.path), source.rest_visibility)
        return narrowest(session.offered, chosen)
