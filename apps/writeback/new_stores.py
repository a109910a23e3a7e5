"""Making an empty folder a store."""

import os
from pathlib import Path

from apps.accounts.access import require_admin
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.sources.models import Source
from apps.sources.sharing import default_visibility
from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from apps.writeback.access import WRITINGS


def create_store(user: User, kind: str, path: str, visibility: str | None) -> Source:
    """Make a writable source that belongs to the admin who asks."""
    require_admin(user)
    if kind not in WRITINGS:
        raise Invalid("kind", f"It must be one of {', '.join(WRITINGS)}.")
    root = folder_at("path", path)
    if Source.objects.filter(path=str(root), machine="").exists():
        raise Conflict(f"{root} is a source already.")
    try:
        root.mkdir(exist_ok=True)
        if any(root.iterdir()):
            raise Invalid("path", f"{root} is not empty. If it holds a store, use Add source.")
        for folder in WRITINGS[kind].new_store_folders:
            (root / folder).mkdir(parents=True)
    except OSError as error:
        raise Invalid("path", f"{root} cannot be made a store: {error.strerror}.") from None
    visibility = visibility or default_visibility()
    source = add_source(Store(kind, root), owner=user, visibility=visibility, writable=True, by=user)
    return sync_source(source).source


def folder_at(field: str, path: str) -> Path:
    if not path.isprintable() or not os.path.isabs(os.path.expanduser(path)):
        raise Invalid(field, "Give the folder's full path on the machine that runs Tracedesk.")
    return Path(os.path.realpath(os.path.expanduser(path)))
