"""The changes made to a store's sessions, and undoing them from the bytes that were kept."""

import os
from collections.abc import Sequence

from django.db.models import OuterRef, QuerySet, Subquery
from django.shortcuts import get_object_or_404
from django.utils import timezone

from apps.accounts.models import User
from apps.sessions.models import Session
from apps.sources.models import Source, Write
from apps.sources.writes import changes_of
from apps.stores.crabtalk.layout import META
from apps.stores.errors import Conflict
from apps.stores.plans import Plan
from apps.stores.writing import Change
from apps.writeback.new_stores import FOLDERS
from apps.writeback.operation import Operation


def visible_writes(user: User) -> QuerySet[Write]:
    """Changes to configs are left out: they have revisions, and Restore. `title` is that of the session written."""
    writes = Write.objects.filter(source__in=Source.objects.visible_to(user)).exclude(action__startswith="config.")
    sessions = Session.objects.filter(source=OuterRef("source"), native_id=OuterRef("target"), replaced=False)
    titled = writes.annotate(title=Subquery(sessions.values("title")[:1]))
    return titled.select_related("author", "source").defer("changes")


def visible_write(user: User, change_id: int) -> Write:
    return get_object_or_404(visible_writes(user), pk=change_id)


def undo(write: Write) -> Operation[None]:
    """An undo is a change too, so it can be undone in turn."""
    source, pending = write.source, Write.objects.filter(pk=write.pk, undone_at=None)

    def plan() -> Plan[None]:
        if not pending.exists():
            raise Conflict("This change has been undone already.")
        changes = [kept.undoing(source.root) for kept in reversed(changes_of(write))]
        return Plan(changes, None, _emptied(source, changes))

    return Operation(source, "change.undo", write.target, plan, then=lambda: pending.update(undone_at=timezone.now()))


def _emptied(source: Source, changes: Sequence[Change]) -> tuple[str, ...]:
    """A store's own folders stay even when empty, or it would not be recognised."""
    deleted = {change.path for change in changes if change.after is None}
    folders = {path.rpartition("/")[0] for path in deleted} - {"", *FOLDERS.get(source.kind, ())}
    for folder in folders if source.kind == "crabtalk" else ():
        if f"{folder}/{META}" in deleted and {f"{folder}/{n}" for n in os.listdir(source.root / folder)} - deleted:
            raise Conflict(f"{folder} has had steps added since. Delete the session instead.")
    return tuple(sorted(folders))
