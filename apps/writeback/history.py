"""The changes made to a store's sessions, and undoing them from the bytes that were kept."""

from collections.abc import Sequence

from django.db.models import Case, Exists, OuterRef, QuerySet, Subquery, When
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.accounts.models import User
from apps.configs.models import Revision
from apps.ingest.added_facts import EARLIER_HOLDERS
from apps.lib.errors import Conflict
from apps.sessions.models import Session
from apps.sources.models import Source, Write
from apps.sources.writes import changes_of
from apps.stores.editing.plans import Plan
from apps.sync.retiring import reinstate
from apps.writeback.access import WRITINGS
from apps.writeback.operation import Operation

CONFIG_ACTIONS = "config."


def all_visible_writes(user: User) -> QuerySet[Write]:
    """List the changes to sessions and to configs. `title` is that of the session written."""
    writes = Write.objects.filter(source__in=Source.objects.wholly_visible_to(user))
    sessions = Session.objects.filter(source=OuterRef("source"), native_id=OuterRef("target"))
    # An id that several sessions have had does not say which of them was written.
    title = Case(When(~Exists(sessions.filter(replaced=True)), then=Subquery(sessions.values("title")[:1])))
    titled = writes.annotate(title=title)
    return titled.select_related("author", "source").defer("changes")


def visible_writes(user: User) -> QuerySet[Write]:
    """List only the changes to sessions. Those to configs are undone in the config's history."""
    return all_visible_writes(user).exclude(action__startswith=CONFIG_ACTIONS)


def visible_write(user: User, change_id: int) -> Write:
    return get_object_or_404(visible_writes(user), pk=change_id)


def revisions_by_write(writes: Sequence[Write]) -> dict[int | None, Revision]:
    """Find the revision that each change to a config made. Of several, that of the config which it names."""
    targets: dict[int | None, str] = {write.pk: write.target for write in writes}
    found: dict[int | None, Revision] = {}
    for revision in Revision.objects.filter(write__in=targets).select_related("entry").order_by("pk"):
        if revision.write_id not in found or targets[revision.write_id].endswith(f" {revision.name}"):
            found[revision.write_id] = revision
    return found


def undo(write: Write) -> Operation[None]:
    """Put a change's files back. That is a change too, so it can be undone in turn."""
    source = write.source
    pending = Write.objects.filter(pk=write.pk, undone_at=None)

    def plan() -> Plan[None]:
        current = pending.first()
        if not current:
            raise Conflict("This change has been undone already.")
        changes = [kept.undoing(source.root) for kept in reversed(changes_of(current))]
        for session in _retired_sessions(current):
            if source.sessions.filter(native_id=session.native_id, archived=False).exists():
                raise Conflict(f"Another session has the id {session.native_id!r} now. Undo the later changes first.")
        WRITINGS[source.kind].check_undo(source.root, {change.path for change in changes if change.after is None})
        return Plan(changes, None)

    def give_ids_back(_: None) -> None:
        for session in _retired_sessions(write):
            reinstate(session)

    def note_undone() -> None:
        pending.update(undone_at=timezone.now())

    return Operation(source, "change.undo", write.target, plan, before_write=give_ids_back, after_write=note_undone)


def _retired_sessions(write: Write) -> list[Session]:
    """Find the sessions whose files this change deleted, and whose ids have passed to others since."""
    deleted = [kept for kept in changes_of(write) if kept.after is None]
    ids = {kept.session_id for kept in deleted}
    # A change of 0.1.0 names only the unit, which then had no other session unless the agent itself reuses ids.
    units = {kept.unit for kept in deleted if not kept.session_id and not write.source.format.reuses_ids}
    found = []
    for session in write.source.sessions.filter(replaced=True):
        if session.pk in ids or (session.unit in units and EARLIER_HOLDERS not in session.facts):
            found.append(session)
    return found
