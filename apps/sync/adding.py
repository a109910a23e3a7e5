"""Registering stores as sources."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.sources.managing import change_source, check_owner, check_settings
from apps.sources.models import Source, Visibility
from apps.sources.sharing import Sharing
from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.registry import FORMATS, STORE_FORMATS
from apps.sync.models import DismissedStore
from apps.sync.naming import Found, as_found, new_sharing, purged_at, source_at, with_owner


def stores_in(folder: Path, kind: str | None = None) -> list[Store]:
    stores = find_stores(folder, kind)
    if stores:
        return stores
    labels = [FORMATS[kind].label] if kind else [each.label for each in STORE_FORMATS]
    raise Invalid("folder", f"No store was found in {folder}. Looked for: {', '.join(labels)}.")


def found_in(folder: Path, kind: str | None = None) -> list[Found]:
    stores = stores_in(folder, kind)
    return [as_found(store, folder, is_only_one=len(stores) == 1) for store in stores]


@transaction.atomic
def add_source(
    store: Store,
    *,
    name: str = "",
    owner: User | None = None,
    visibility: str | None = None,
    writable: bool | None = None,
    sample: bool | None = None,
    by: User | None = None,
) -> Source:
    """Register a store. Adding it again changes only the settings that are given, and keeps its name."""
    given = {"owner": owner, "visibility": visibility, "writable": writable, "sample": sample}
    settings = {key: value for key, value in given.items() if value is not None}
    source = source_at(store)
    if source:
        change_source(source, by=by, **settings)
        return source
    name = name or _name_of(store)
    draft = Source(name=name, **settings)
    check_settings(draft)
    check_owner(draft)
    identity = {"kind": store.kind, "path": str(store.root), "machine": ""}
    source, is_new = Source.objects.get_or_create(**identity, defaults={"name": name, **settings})
    if is_new:
        _keep_purged(source, purged_at(store))
        DismissedStore.objects.filter(**identity).delete()
        audit(by, "source.add", source, source.pk, **{key: str(value) for key, value in settings.items()})
    return source


def add_folder(
    folder: Path,
    *,
    by: User,
    kind: str | None = None,
    stores: Collection[str] | None = None,
    owner: User | None = None,
    visibility: str | None = None,
    writable: bool = False,
) -> list[Source]:
    """Add the stores in a folder that are not sources yet: those whose keys are given, or else all but purged ones."""
    require_admin(by)
    new = [found for found in found_in(folder, kind) if not found.is_taken_for(by)]
    if not new:
        raise Conflict(f"Every store in {folder} is a source already.")
    planned = [(found.store, new_sharing(found, visibility, owner, by)) for found in _chosen(new, stores)]
    return _add_all(planned, writable, by)


def import_stores(
    named: Sequence[Found],
    warn: Callable[[str], None],
    *,
    owner: User | None = None,
    visibility: str | None = None,
    writable: bool | None = None,
    even_purged: bool = False,
) -> list[Source]:
    """Add or change stores for a command. With `even_purged`, a purged one returns if its own root was named."""
    planned = []
    for found in _once_each(named):
        if found.source:
            planned.append((found.store, _changed_sharing(found, found.source, visibility, owner, warn)))
        elif found.purged and not (even_purged and found.is_root):
            root = found.store.root
            warn(f"The {found} was purged, so it was left out. To add it again, run: tracedesk import {root}")
        else:
            planned.append((found.store, new_sharing(found, visibility, owner, None)))
            if found.purged:
                warn(f"The {found} had been purged, and is added again.")
            if found.is_partial:
                warn(f"{found.folder} is only a part of the {found}. All of it is imported, and none of it is shared.")
    return _add_all(planned, writable, None)


def undiscovered_stores() -> list[Store]:
    """Return the stores in their default places that are neither sources nor purged ones."""
    stores = default_stores(Path.home(), os.environ)
    return [store for store in stores if not purged_at(store) and not source_at(store)]


def discover_sources(owner: User) -> list[Source]:
    return [add_source(store, owner=owner, visibility=Visibility.PRIVATE) for store in undiscovered_stores()]


def _chosen(new: Sequence[Found], keys: Collection[str] | None) -> list[Found]:
    if keys is None:
        wanted = [found for found in new if found.is_root or not found.purged]
        if not wanted:
            raise Conflict(f"The {new[0]} was purged. To add it again, name that folder itself.")
        return wanted
    if not keys:
        raise Invalid("stores", "Choose at least one store.")
    if not set(keys) <= {found.key for found in new}:
        raise Conflict("One of those stores is no longer there, or is a source already. Nothing was added.")
    return [found for found in new if found.key in keys]


def _once_each(named: Sequence[Found]) -> list[Found]:
    """Keep one finding of each store. Of several folders that lead to it, its root counts."""
    by_store: dict[Store, Found] = {}
    for found in named:
        if found.store not in by_store or found.is_root:
            by_store[found.store] = found
    return list(by_store.values())


def _changed_sharing(
    found: Found, source: Source, visibility: str | None, owner: User | None, warn: Callable[[str], None]
) -> Sharing:
    """Return how to share a store that is a source already: more widely only if that one store was named."""
    present = Sharing(source.visibility, source.owner)
    asked = with_owner(visibility or source.visibility, owner or source.owner, None)
    if not asked.is_wider_than(present):
        return asked
    if found.is_inside:
        raise found.only_whole()
    if found.is_root or found.is_only_one:
        return asked
    warn(f"The {found} is a source already, and is shared as it was. To share it more widely, name that folder itself.")
    return present


@transaction.atomic
def _add_all(planned: Sequence[tuple[Store, Sharing]], writable: bool | None, by: User | None) -> list[Source]:
    return [
        add_source(store, owner=sharing.owner, visibility=sharing.visibility, writable=writable, by=by)
        for store, sharing in planned
    ]


def _keep_purged(source: Source, purged: DismissedStore | None) -> None:
    """Keep the sessions that were purged one by one purged when their store returns."""
    if purged:
        for native_id, first_key in purged.purged_sessions:
            source.tombstones.create(native_id=native_id, first_key=first_key)


def _name_of(store: Store) -> str:
    """Name a source by its folder, with as many of the folders above as tell it from the other sources."""
    folder = store.root.name
    if not folder.strip() or not str(store.root).isprintable() or folder[0] == ".":
        return FORMATS[store.kind].label
    names = ["/".join(store.root.parts[-count:])[-200:] for count in (1, 2, 3)]
    taken = set(Source.objects.filter(name__in=names, visibility=Visibility.TEAM).values_list("name", flat=True))
    return next((name for name in names if name not in taken), names[-1])
