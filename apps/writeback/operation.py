"""A change to a store, which can be previewed or made. Pages and the API both go through here."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec
from django.utils.crypto import salted_hmac

from apps.accounts.models import User
from apps.core.confirming import fingerprint, require_as_shown
from apps.ingest.store_units import mark_as_copy
from apps.lib.errors import Invalid
from apps.lib.text import clean
from apps.lib.writing import Change
from apps.sources.access import require_writable
from apps.sources.models import Source, Write
from apps.sources.undo_data import Kept
from apps.sources.writes import write_to_store
from apps.stores.editing.plans import Plan, remove_empty_folders
from apps.sync.retiring import retire
from apps.sync.run import sync_source
from apps.writeback.native_ids import written_session

T = TypeVar("T")


class FileEffect(NamedTuple):
    path: str
    effect: Literal["created", "changed", "deleted"]


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    result: T
    changes: Sequence[Change]
    change_id: int | None = None  # None for a preview, and where there is nothing to undo.

    @property
    def files(self) -> list[FileEffect]:
        """Those of purged sessions are not named."""
        return effects_of([change for change in self.changes if not change.private])

    @property
    def changes_anything(self) -> bool:
        return any(change.before != change.after for change in self.changes)

    @property
    def what_goes(self) -> str:
        """Stands for the bytes that would be replaced, and for what the operation would make of them."""
        return keyed_digest([self.result, [(change.path, change.before, change.private) for change in self.changes]])

    @property
    def basis(self) -> str:
        """For a confirmation to send back, so that it holds only for what it showed."""
        return fingerprint(self.what_goes)


@dataclass(frozen=True, slots=True)
class Operation(Generic[T]):
    source: Source
    action: str
    target: str  # An id and never a title, since it goes in the audit log.
    plan: Callable[[], Plan[T]]
    fields: Mapping[str, str] = field(default_factory=dict)  # Our names for the store's.
    starts_session: bool = False  # If the store has no session called `target`, this is a new one.
    first: Callable[[T], object] | None = None  # Runs once the plan is accepted, under the source's lock.
    then: Callable[[], object] | None = None  # Runs after the write, under the source's lock.
    is_copy: bool = False  # The session `target` is new, and its calls were made in another.

    def preview(self, user: User) -> Outcome[T]:
        require_writable(self.source, user)
        with fields_named(self.fields):
            plan = self.plan()
        return Outcome(plan.result, plan.changes)

    def run(self, user: User, *, dry_run: bool = False, basis: str | None = None) -> Outcome[T]:
        """Make the change. With the `basis` of a preview, only if it is still the one that the preview showed."""
        if dry_run:
            return self.preview(user)
        require_writable(self.source, user)
        sync_source(self.source, retry=False)  # What is about to go must be in the archive, to stay readable.
        plans: list[Plan[T]] = []

        def planned() -> list[Change]:
            plans.append(self._accepted_plan(basis))
            return plans[-1].changes

        def tidy(write: Write) -> None:
            remove_empty_folders(self.source.root, plans[-1].emptied)
            if self.then:
                self.then()

        target = clean(self.target).encode(errors="replace").decode()
        write = write_to_store(self.source, user, self.action, target, planned, tidy)
        if self.is_copy:
            mark_as_copy(written_session(self.source, self.target))
        # Retention may have taken the session at once, and with it the bytes for an undo.
        change_id = write.pk if write and Write.objects.filter(pk=write.pk).exists() else None
        return Outcome(plans[-1].result, plans[-1].changes, change_id)

    def _accepted_plan(self, basis: str | None) -> Plan[T]:
        with fields_named(self.fields):
            plan = self.plan()
        if basis is not None:
            require_as_shown(basis, Outcome(plan.result, plan.changes).what_goes)
        if self.starts_session:
            retire(self.source, clean(self.target))
        if self.first:
            self.first(plan.result)
        return plan


def for_good(changes: Iterable[Change]) -> list[Change]:
    """The same changes, with no copy kept: what was purged must not return to Tracedesk by way of an undo."""
    return [msgspec.structs.replace(change, private=True) for change in changes]


def effects_of(changes: Sequence[Change | Kept]) -> list[FileEffect]:
    return [
        FileEffect(each.path, "created" if each.before is None else "deleted" if each.after is None else "changed")
        for each in changes
        if each.before != each.after
    ]


def keyed_digest(value: object) -> str:
    """Keyed, because the value may hold secrets that a plain hash would let someone guess at."""
    return salted_hmac("writeback", msgspec.msgpack.encode(value), algorithm="sha256").hexdigest()[:32]


@contextmanager
def fields_named(names: Mapping[str, str]) -> Iterator[None]:
    """Makes an Invalid name the request's field, as a dotted path."""
    try:
        yield
    except Invalid as fault:
        first, dot, rest = re.sub(r"\[(\d+)\]", r".\1", fault.field).partition(".")
        raise Invalid(f"{names.get(first, first)}{dot}{rest}", fault.message) from None
