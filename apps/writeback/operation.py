"""A change to a store, which can be previewed or made. Pages and the API both go through here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

import msgspec
from django.db.models import Max, Q
from django.utils.crypto import salted_hmac

from apps.accounts.models import User
from apps.core.confirming import NotAsShown
from apps.ingest.run import mark_as_copy, set_apart
from apps.lib.text import clean
from apps.lib.writing import Change
from apps.sources.access import require_writable
from apps.sources.models import Source, Write
from apps.sources.undo_data import KeptChange
from apps.sources.writes import write_to_store
from apps.stores.editing.plans import Plan, remove_empty_folders
from apps.sync.retiring import retire
from apps.sync.run import sync_source
from apps.writeback.access import WRITINGS
from apps.writeback.native_ids import check_not_purged, check_showable, purged_ids, written_session

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class FileEffect:
    path: str = field(metadata={"description": "Relative to the store."})
    effect: Literal["created", "changed", "deleted"]


@dataclass(frozen=True, slots=True)
class WriteOutcome(Generic[T]):
    result: T
    changes: Sequence[Change]
    change_id: int | None = None  # None for a preview, and where there is nothing to undo.

    @property
    def files(self) -> list[FileEffect]:
        """List the files that change, but for those of purged sessions."""
        return effects_of([change for change in self.changes if not change.private])

    @property
    def changes_anything(self) -> bool:
        return any(change.before != change.after for change in self.changes)

    @property
    def basis(self) -> str:
        """Digest the result and the bytes that go. A confirmation sends it back, to hold only for what it showed."""
        return keyed_digest([self.result, [(change.path, change.before, change.private) for change in self.changes]])


@dataclass(frozen=True, slots=True)
class Operation(Generic[T]):
    source: Source
    action: str
    target: str  # An id and never a title, since it goes in the audit log.
    plan: Callable[[], Plan[T]]  # Runs under the source's lock, and again if the agent writes in between.
    may_start_session: bool = False  # If the store has no session called `target`, this is a new one.
    starts_session: bool = False  # Likewise, and the caller goes on to show it, so its id must be one that can be.
    is_copy: bool = False  # The calls of the new session were made in another.
    before_write: Callable[[T], object] = lambda result: None  # This and the next run under the source's lock.
    after_write: Callable[[], object] = lambda: None

    def preview(self, user: User) -> WriteOutcome[T]:
        require_writable(self.source, user)
        plan = self._checked_plan()
        return WriteOutcome(plan.result, plan.changes)

    def run(self, user: User, *, dry_run: bool = False, basis: str | None = None) -> WriteOutcome[T]:
        """Make the change. With the `basis` of a preview, only if it is still the one that the preview showed."""
        if dry_run:
            return self.preview(user)
        require_writable(self.source, user)
        sync_source(self.source, retry=False)  # What is about to go must be in the archive, to stay readable.
        plan: Plan[T]

        def prepare() -> list[Change]:
            nonlocal plan
            plan = self._checked_plan()
            if basis is not None and basis != WriteOutcome(plan.result, plan.changes).basis:
                raise NotAsShown
            if self.may_start_session or self.starts_session:
                retire(self.source, clean(self.target))
            self.before_write(plan.result)
            return plan.changes

        def tidy(write: Write) -> None:
            # A store's own folders stay even when empty, or it would not be recognised.
            own_folders = set(WRITINGS[self.source.kind].new_store_folders)
            remove_empty_folders(self.source.root, plan.emptied - own_folders)
            self.after_write()

        target = clean(self.target).encode(errors="replace").decode()
        last_id = self.source.sessions.aggregate(last=Max("pk", default=0))["last"]
        write = write_to_store(self.source, user, self.action, target, prepare, tidy)
        for session in self.source.sessions.filter(Q(copy_of__isnull=False) | Q(copies__isnull=False), pk__gt=last_id):
            set_apart(session)
        if self.is_copy:
            mark_as_copy(written_session(self.source, self.target))
        # Retention may have taken the session at once, and with it the bytes for an undo.
        change_id = write.pk if write and Write.objects.filter(pk=write.pk).exists() else None
        return WriteOutcome(plan.result, plan.changes, change_id)

    def _checked_plan(self) -> Plan[T]:
        if self.starts_session:
            check_showable(self.target)
        if self.may_start_session or self.starts_session:
            check_not_purged(self.target, purged_ids(self.source))
        return self.plan()


def for_good(change: Change) -> Change:
    """Mark a change so that no copy is kept: what was purged must not return to Tracedesk by way of an undo."""
    return msgspec.structs.replace(change, private=True)


def effects_of(changes: Sequence[Change | KeptChange]) -> list[FileEffect]:
    effects = []
    for change in changes:
        if change.before == change.after:
            continue
        if change.before is None:
            effects.append(FileEffect(change.path, "created"))
        else:
            effects.append(FileEffect(change.path, "deleted" if change.after is None else "changed"))
    return effects


def keyed_digest(value: object) -> str:
    """Hash with the server's key, because a plain hash would let someone guess at the secrets in the value."""
    return salted_hmac("writeback", msgspec.msgpack.encode(value), algorithm="sha256").hexdigest()[:32]
