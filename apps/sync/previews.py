"""Showing an admin what a folder holds before any of it is imported."""

from dataclasses import dataclass
from pathlib import Path

from apps.accounts.access import require_admin
from apps.accounts.models import User
from apps.ingest.naming import shortened
from apps.ingest.prepare import PreparedSession
from apps.stores.asks import says_something
from apps.stores.discovery import Store
from apps.stores.format import SHARED, Unit
from apps.stores.reading.listing import Entry
from apps.stores.records import PROMPT_KINDS
from apps.stores.registry import FORMATS
from apps.sync.adding import found_in
from apps.sync.naming import Found, default_sharing
from apps.sync.units import read_unit

PREVIEWED_SESSIONS = 3
PREVIEWED_FILES = 2_000  # Enough to group the newest sessions' files, without opening every file of a huge store.


@dataclass(frozen=True, slots=True)
class Preview:
    key: str  # By which to choose it.
    kind: str
    label: str
    path: str
    added: bool  # It is a source already, and nothing else is told: it may be someone's private one.
    purged: bool  # Its files are not looked at either.
    partial: bool  # The folder holds only a part of it.
    default_visibility: str | None
    files: int | None
    newest_titles: list[str]


def preview_folder(folder: Path, *, by: User, kind: str | None = None) -> list[Preview]:
    require_admin(by)
    return [_preview(found, by) for found in found_in(folder, kind)]


def _preview(found: Found, user: User) -> Preview:
    store = found.store
    is_taken = found.is_taken_for(user)
    files = None
    titles = []
    if not is_taken and not found.purged:
        entries = [entry for entry in FORMATS[store.kind].list_files(store.root) if not entry.fault]
        files = len(entries)
        titles = _newest_titles(store, entries)
    return Preview(
        key=found.key,
        kind=store.kind,
        label=FORMATS[store.kind].label,
        path=str(store.root),
        added=is_taken,
        purged=bool(found.purged) and not is_taken,
        partial=found.is_partial,
        default_visibility=None if is_taken else default_sharing(found).visibility,
        files=files,
        newest_titles=titles,
    )


def _newest_titles(store: Store, entries: list[Entry]) -> list[str]:
    newest = sorted(entries, key=lambda entry: entry.modified_ns, reverse=True)[:PREVIEWED_FILES]
    units: dict[str, list[str]] = {}
    for entry in newest:
        key = FORMATS[store.kind].unit_of(store.root, entry.path)
        if key and key != SHARED:
            units.setdefault(key, []).append(entry.path)
    titles: list[str] = []
    for key, paths in list(units.items())[: PREVIEWED_SESSIONS * 5]:
        sessions = read_unit(store.kind, store.root, Unit(key, tuple(sorted(paths)))).sessions
        titles += filter(None, [_title_of(session) for session in sessions if not session.record.parent])
        if len(titles) >= PREVIEWED_SESSIONS:
            break
    return titles[:PREVIEWED_SESSIONS]


def _title_of(session: PreparedSession) -> str:
    if session.record.title:
        return session.record.title
    for step in session.steps:
        columns = step.data.columns if step.data else None
        if columns and columns.kind in PROMPT_KINDS and not columns.housekeeping and says_something(columns.summary):
            return shortened(columns.summary)
    return ""
