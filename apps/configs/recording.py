"""Keeping entries and their revisions. Nothing here reads a file, so the states may come from anywhere."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.utils import timezone
from msgspec import Struct, structs

from apps.accounts.models import User
from apps.configfiles.data import Fields
from apps.configs.models import Action, Entry, Revision
from apps.sources.models import Source, Write


class State(Struct, frozen=True):
    """An entry at one moment, masked. `Entry` explains the fields."""

    kind: str
    dialect_id: str
    address: str
    native_id: str
    name: str
    handle: str
    path: str
    place: str
    scope: str
    holder: str
    position: int
    digest: str
    fields: Fields
    modified_at: datetime
    ignored: str = ""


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
        """Where an entry is now. The servers that an agent carries move with it."""
        is_moved = self.address and self.former_address and f"{address}\n".startswith(f"{self.former_address}\n")
        return self.address + address.removeprefix(self.former_address) if is_moved else address


def record(
    source: Source, states: Sequence[State], unreadable: Mapping[str, str], by: Authorship | None = None
) -> bool:
    """Make these the source's entries. One that is missing is gone, unless its file or folder is `unreadable`."""
    rows = list(source.config_entries.order_by("gone", "-pk"))
    for row in rows:
        row.address = by.moved(row.address) if by and not row.gone else row.address
    pairs = _paired(rows, states)
    kept = {row.pk for row, _ in pairs}
    changed = False
    now = timezone.now()  # One moment for all that went together, such as an agent and its servers.
    with transaction.atomic():
        for row, state in pairs:
            row.source = source
            changed |= _keep(row, state, by if by and state.path in by.paths else None)
        for row in rows:
            if row.pk not in kept and not row.gone:
                why = _why_unreadable(row.path, unreadable)
                changed |= _lose(row, why, now, by if by and row.path in by.paths else None)
    return changed


def pass_over(entry: Entry) -> None:
    """End an entry whose file is still there, but where its agent does not look."""
    entry.gone = True
    entry.ignored = f"{entry.dialect.label} does not read a file of this name or in this folder."
    add_revision(entry, Action.NOT_READ, timezone.now())


def add_revision(entry: Entry, action: Action, at: datetime, by: Authorship | None = None) -> Revision:
    """Save the entry, and its present state as its next revision. Revisions never go back in time."""
    entry.changed_at = max(at, entry.changed_at) if entry.revision else at
    entry.revision += 1
    entry.save()
    return entry.revisions.create(
        number=entry.revision,
        action=action,
        name=entry.name,
        fields_json=entry.fields_json,
        effective_at=entry.changed_at,
        author=by.author if by else None,
        reason=by.reason if by else "",
        write=by.write if by else None,
    )


def _paired(rows: Iterable[Entry], states: Sequence[State]) -> list[tuple[Entry, State]]:
    """By ULID and address, then by ULID, which follows a rename that was made outside, and then by address."""
    free = list(rows)
    matches: dict[int, Entry] = {}
    for keys in (("native_id", "address"), ("native_id",), ("address",)):
        waiting = {tuple(getattr(row, key) for key in keys): row for row in reversed(free)}
        for index, state in enumerate(states):
            mark = tuple(getattr(state, key) for key in keys)
            if index not in matches and all(mark) and (row := waiting.pop(mark, None)):
                matches[index] = row
        taken = {row.pk for row in matches.values()}
        free = [row for row in free if row.pk not in taken]
    return [(matches.get(index) or Entry(), state) for index, state in enumerate(states)]


def _keep(row: Entry, state: State, by: Authorship | None) -> bool:
    columns = structs.asdict(state) | {"gone": False, "unreadable": ""}
    columns["fields_json"] = json.dumps(columns.pop("fields"), ensure_ascii=False)
    del columns["modified_at"]
    was_gone = row.gone
    is_new = was_gone or (row.digest, row.name) != (state.digest, state.name)
    differs = is_new or any(getattr(row, name) != value for name, value in columns.items())
    for name, value in columns.items():
        setattr(row, name, value)
    if is_new and by:
        is_subject = state.address == by.address or (was_gone and by.action == Action.RESTORE)
        add_revision(row, by.action if is_subject else Action.EDIT, by.write.at, by)
    elif is_new:
        action = Action.CHANGED_ON_DISK if row.revision else Action.FOUND
        add_revision(row, action, min(state.modified_at, timezone.now()))
    elif differs or by:
        row.save()
        row.revisions.filter(number=row.revision).update(fields_json=row.fields_json)  # The masks may have moved.
    return differs


def _why_unreadable(path: str, unreadable: Mapping[str, str]) -> str:
    return next((why for place, why in unreadable.items() if f"{path}/".startswith(f"{place}/")), "")


def _lose(row: Entry, unreadable: str, at: datetime, by: Authorship | None) -> bool:
    if unreadable:
        return row.unreadable != unreadable and bool(Entry.objects.filter(pk=row.pk).update(unreadable=unreadable))
    row.gone = True
    row.unreadable = ""
    row.ignored = ""
    add_revision(row, Action.DELETE if by else Action.REMOVED_ON_DISK, at, by)
    return True
