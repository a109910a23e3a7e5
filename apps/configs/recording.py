"""Keeping entries and their revisions. Nothing here reads a file, so the entries may come from anywhere."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import attrgetter

from django.db import transaction
from django.utils import timezone

from apps.accounts.models import User
from apps.configs.models import Action, Entry
from apps.sources.models import Source, Write

_KEPT_COLUMNS = ("id", "source", "revision", "changed_at", "files_json")
_READ_COLUMNS = [column.name for column in Entry._meta.fields if column.name not in _KEPT_COLUMNS]


@dataclass(frozen=True, slots=True)
class Authorship:
    """A write by Tracedesk, and the entries that it touched."""

    action: Action
    author: User
    reason: str
    write: Write
    paths: Collection[str]
    address: str  # Of the entry that it was about, afterwards. Others changed because they refer to that one.
    former_address: str = ""

    def moved(self, address: str) -> str:
        """Return where an entry is now. The servers that an agent carries move with it."""
        if self.address and self.former_address and f"{address}\n".startswith(f"{self.former_address}\n"):
            return self.address + address.removeprefix(self.former_address)
        return address


def record(source: Source, read: Sequence[Entry], unreadable: Mapping[str, str], by: Authorship | None = None) -> bool:
    """Make these unsaved entries the source's, and say whether anything changed.

    One that is missing is gone, unless its file or folder is `unreadable`.
    """
    rows = list(source.config_entries.order_by("gone", "-pk"))
    for row in rows:
        if by and not row.gone:
            row.address = by.moved(row.address)
    matches = _match(rows, read)
    changed = False
    now = timezone.now()  # One moment for all that went together, such as an agent and its servers.
    with transaction.atomic():
        for index, entry in enumerate(read):
            row = matches.get(index) or Entry(source=source)
            changed |= _update(row, entry, _author_of(entry, by))
        matched = set(matches.values())
        for row in rows:
            if row not in matched and not row.gone:
                changed |= _lose(row, unreadable, now, _author_of(row, by))
    return changed


def add_revision(entry: Entry, action: str, at: datetime, by: Authorship | None = None, **columns: object) -> None:
    """Save the entry, and its present state as its next revision, unless `columns` say otherwise."""
    entry.changed_at = max(at, entry.changed_at) if entry.revision else at  # Revisions never go back in time.
    entry.revision += 1
    entry.save()
    columns = {"name": entry.name, "fields_json": entry.fields_json} | columns
    if by:
        columns |= {"author": by.author, "reason": by.reason, "write": by.write}
    entry.revisions.create(number=entry.revision, action=action, effective_at=entry.changed_at, **columns)


def _author_of(entry: Entry, by: Authorship | None) -> Authorship | None:
    return by if by and entry.path in by.paths else None


def _match(rows: Sequence[Entry], read: Sequence[Entry]) -> dict[int, Entry]:
    """Find the row of each entry that was read, by its position. An id follows a rename that was made outside."""
    matches: dict[int, Entry] = {}
    for columns in (("native_id", "address"), ("native_id",), ("address",)):
        mark_of = attrgetter(*columns)
        taken = set(matches.values())
        waiting = {mark_of(row): row for row in reversed(rows) if row not in taken}
        for index, entry in enumerate(read):
            can_match = entry.native_id or "native_id" not in columns
            if can_match and index not in matches and mark_of(entry) in waiting:
                matches[index] = waiting.pop(mark_of(entry))
    return matches


def _update(row: Entry, read: Entry, by: Authorship | None) -> bool:
    was_gone = row.gone
    is_revised = was_gone or (row.digest, row.name) != (read.digest, read.name)
    differs = False
    for column in _READ_COLUMNS:
        differs |= getattr(row, column) != getattr(read, column)
        setattr(row, column, getattr(read, column))
    if is_revised and by:
        is_subject = row.address == by.address or (was_gone and by.action == Action.RESTORE)
        add_revision(row, by.action if is_subject else Action.EDIT, by.write.at, by)
    elif is_revised:
        action = Action.CHANGED_ON_DISK if row.revision else Action.FOUND
        add_revision(row, action, min(read.changed_at, timezone.now()))
    elif differs or by:
        row.save()
        row.revisions.filter(number=row.revision).update(fields_json=row.fields_json)  # The masks may have moved.
    return differs


def _lose(row: Entry, unreadable: Mapping[str, str], at: datetime, by: Authorship | None) -> bool:
    for place, why in unreadable.items():
        if f"{row.path}/".startswith(f"{place}/"):
            return bool(Entry.objects.filter(pk=row.pk).exclude(unreadable=why).update(unreadable=why))
    row.gone = True
    row.unreadable = ""
    row.ignored = ""
    add_revision(row, Action.DELETE if by else Action.REMOVED_ON_DISK, at, by)
    return True
