"""Registering stores as sources."""

from pathlib import Path

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.sources.models import Source, Visibility
from apps.stores.discovery import Store, find_stores
from apps.stores.errors import Invalid
from apps.stores.registry import FORMATS


def stores_in(folder: Path, kind: str | None = None) -> list[Store]:
    if stores := find_stores(folder, kind):
        return stores
    labels = [FORMATS[kind].label] if kind else [each.label for each in FORMATS.values()]
    raise Invalid("folder", f"No store was found in {folder}. Looked for: {', '.join(labels)}.")


def add_source(
    store: Store,
    *,
    owner: User | None = None,
    visibility: str | None = None,
    writable: bool | None = None,
    by: User | None = None,
) -> Source:
    """Adding a store again changes only the settings that are given."""
    source = Source.objects.filter(kind=store.kind, path=str(store.root), machine="").first()
    is_new = source is None
    source = source or Source(kind=store.kind, path=str(store.root), name=_name_of(store))
    given = {"owner": owner, "visibility": visibility, "writable": writable}
    changes = {name: value for name, value in given.items() if value is not None and value != getattr(source, name)}
    for name, value in changes.items():
        setattr(source, name, value)
    if source.visibility != Visibility.TEAM and not source.owner:
        raise Invalid("owner", f"A {source.visibility} source needs an owner, or nobody could read it.")
    if is_new or changes:
        source.save(update_fields=None if is_new else list(changes))
        action = "source.add" if is_new else "source.change"
        audit(by, action, source, source.pk, **{name: str(value) for name, value in changes.items()})
    return source


def _name_of(store: Store) -> str:
    folder = store.root.name
    return (FORMATS[store.kind].label if folder.startswith(".") or not folder else folder)[:200]
