"""Registering stores as sources."""

import os
from dataclasses import dataclass
from pathlib import Path

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.sources.managing import change_source, check_settings
from apps.sources.models import Source, Visibility
from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.errors import Conflict, Invalid
from apps.stores.format import SHARED, Unit
from apps.stores.records import Kind
from apps.stores.registry import FORMATS
from apps.sync.models import DismissedStore
from apps.sync.prepare import read_unit

PREVIEWED_SESSIONS = 3
PREVIEWED_FILES = 2_000  # Enough to group the newest sessions' files, without opening every file of a huge store.


@dataclass(frozen=True, slots=True)
class Preview:
    kind: str
    label: str
    path: str
    added: bool  # It is a source already, and nothing else is told: it may be someone's private one.
    files: int | None
    newest_titles: list[str]


def stores_in(folder: Path, kind: str | None = None) -> list[Store]:
    if stores := find_stores(folder, kind):
        return stores
    labels = [FORMATS[kind].label] if kind else [each.label for each in FORMATS.values()]
    raise Invalid("folder", f"No store was found in {folder}. Looked for: {', '.join(labels)}.")


def source_at(store: Store) -> Source | None:
    return Source.objects.filter(kind=store.kind, path=str(store.root), machine="").first()


def add_source(
    store: Store,
    *,
    name: str = "",
    owner: User | None = None,
    visibility: str | None = None,
    writable: bool | None = None,
    by: User | None = None,
) -> Source:
    """Adding a store again changes only the settings that are given, and keeps its name."""
    given = {"owner": owner, "visibility": visibility, "writable": writable}
    settings = {key: value for key, value in given.items() if value is not None}
    if source := source_at(store):
        change_source(source, by=by, **settings)
        return source
    name = name or _name_of(store)
    check_settings(Source(name=name, **settings))
    identity = {"kind": store.kind, "path": str(store.root), "machine": ""}
    source, is_new = Source.objects.get_or_create(**identity, defaults={"name": name, **settings})
    if is_new:
        DismissedStore.objects.filter(**identity).delete()
        audit(by, "source.add", source, source.pk, **{key: str(value) for key, value in settings.items()})
    return source


def add_folder(
    folder: Path, *, by: User, kind: str | None = None, owner: User | None = None, visibility: str, writable: bool
) -> list[Source]:
    """Add the stores in a folder that are not sources yet."""
    require_admin(by)
    stores = [store for store in stores_in(folder, kind) if not _is_taken(store, by)]
    if not stores:
        raise Conflict(f"Every store in {folder} is a source already.")
    return [add_source(store, owner=owner, visibility=visibility, writable=writable, by=by) for store in stores]


def undiscovered_stores() -> list[Store]:
    """The stores in their default places that are neither sources nor purged ones."""
    dismissed = set(DismissedStore.objects.filter(machine="").values_list("kind", "path"))
    stores = default_stores(Path.home(), os.environ)
    return [store for store in stores if (store.kind, str(store.root)) not in dismissed and not source_at(store)]


def discover_sources(owner: User) -> list[Source]:
    return [add_source(store, owner=owner, visibility=Visibility.PRIVATE) for store in undiscovered_stores()]


def preview_folder(folder: Path, *, by: User, kind: str | None = None) -> list[Preview]:
    require_admin(by)
    return [_preview(store, by) for store in stores_in(folder, kind)]


def _is_taken(store: Store, user: User) -> bool:
    """It is a source, or it lies in or around one that this person may not read, and so would show its files."""
    hidden = Source.objects.filter(kind=store.kind, machine="").exclude(pk__in=Source.objects.visible_to(user))
    roots = [] if store.kind == "project" else [source.root for source in hidden]
    return bool(source_at(store)) or any(r.is_relative_to(store.root) or store.root.is_relative_to(r) for r in roots)


def _preview(store: Store, user: User) -> Preview:
    store_format = FORMATS[store.kind]
    if _is_taken(store, user):
        return Preview(store.kind, store_format.label, str(store.root), True, None, [])
    entries = sorted((entry for entry in store_format.list_files(store.root) if not entry.fault), key=lambda e: e.stamp)
    units: dict[str, list[str]] = {}
    for entry in entries[: -PREVIEWED_FILES - 1 : -1]:
        if (key := store_format.unit_of(store.root, entry.path)) and key != SHARED:
            units.setdefault(key, []).append(entry.path)
    titles: list[str] = []
    for key, paths in list(units.items())[: PREVIEWED_SESSIONS * 5]:
        for session in read_unit(store.kind, store.root, Unit(key, tuple(sorted(paths)))).sessions:
            columns = (step.data.columns for step in session.steps if step.data)
            prompt = next((each.summary for each in columns if each.kind == Kind.PROMPT), "")
            titles += filter(None, [session.record.title or prompt] if not session.record.parent else [])
        if len(titles) >= PREVIEWED_SESSIONS:
            break
    return Preview(store.kind, store_format.label, str(store.root), False, len(entries), titles[:PREVIEWED_SESSIONS])


def _name_of(store: Store) -> str:
    """Its folder's name, with as many of the folders above as tell it from the other sources."""
    folder = store.root.name
    if not folder.strip() or not str(store.root).isprintable() or folder[0] == ".":
        return FORMATS[store.kind].label
    names = ["/".join(store.root.parts[-count:])[-200:] for count in (1, 2, 3)]
    taken = set(Source.objects.filter(name__in=names, visibility=Visibility.TEAM).values_list("name", flat=True))
    return next((name for name in names if name not in taken), names[-1])
