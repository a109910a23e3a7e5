"""A change to a store, which can be previewed or made. Pages and the API both go through here."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

import msgspec
from django.utils.crypto import salted_hmac

from apps.accounts.models import User
from apps.sources.access import require_writable
from apps.sources.kept import Kept
from apps.sources.models import Source, Write
from apps.sources.writes import write_to_store
from apps.stores.errors import Conflict, Invalid
from apps.stores.plans import Plan, remove_empty_folders
from apps.stores.text import clean
from apps.stores.writing import Change

T = TypeVar("T")


class FileEffect(NamedTuple):
    path: str
    effect: Literal["created", "changed", "deleted"]


@dataclass(frozen=True, slots=True)
class Outcome(Generic[T]):
    result: T
    changes: Sequence[Change]
    write: Write | None = None  # None for a preview, and where there was nothing to change.

    @property
    def change_id(self) -> int | None:
        return self.write.pk if self.write else None

    @property
    def files(self) -> list[FileEffect]:
        return effects_of(self.changes)

    @property
    def basis(self) -> str:
        """Names the bytes that would be replaced, so that a confirmation holds only for what was shown."""
        return fingerprint([(change.path, change.before) for change in self.changes])


@dataclass(frozen=True, slots=True)
class Operation(Generic[T]):
    source: Source
    action: str
    target: str  # An id and never a title, since it goes in the audit log.
    plan: Callable[[], Plan[T]]
    fields: Mapping[str, str] = field(default_factory=dict)  # Our names for the store's.
    then: Callable[[], object] | None = None  # Runs after the write, under the source's lock.

    def preview(self, user: User) -> Outcome[T]:
        require_writable(self.source, user)
        with fields_named(self.fields):
            plan = self.plan()
        return Outcome(plan.result, plan.changes)

    def run(self, user: User, *, dry_run: bool = False, basis: str | None = None) -> Outcome[T]:
        """With the `basis` of a preview, it writes only if the files are still as that showed them."""
        if dry_run:
            return self.preview(user)
        plans: list[Plan[T]] = []

        def planned() -> list[Change]:
            with fields_named(self.fields):
                plan = self.plan()
            if basis is not None and Outcome(plan.result, plan.changes).basis != basis:
                raise Conflict("The store has changed since this was shown, so nothing was written. Check it again.")
            plans.append(plan)
            return plan.changes

        def tidy(write: Write) -> None:
            remove_empty_folders(self.source.root, plans[-1].emptied)
            if self.then:
                self.then()

        target = clean(self.target).encode(errors="replace").decode()
        write = write_to_store(self.source, user, self.action, target, planned, tidy)
        return Outcome(plans[-1].result, plans[-1].changes, write)


def effects_of(changes: Sequence[Change | Kept]) -> list[FileEffect]:
    return [
        FileEffect(each.path, "created" if each.before is None else "deleted" if each.after is None else "changed")
        for each in changes
        if each.before != each.after
    ]


def fingerprint(value: object) -> str:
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
