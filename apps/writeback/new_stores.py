"""Making an empty folder a store."""

import os
from pathlib import Path

from apps.accounts.access import require_admin
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.sources.models import Source
from apps.sources.sharing import default_visibility
from apps.stores.discovery import Store
from apps.stores.formats.arc_llama import operations as arc_llama
from apps.stores.formats.crabtalk import operations as crabtalk
from apps.stores.formats.tinyagents import operations as tinyagents
from apps.stores.formats.tinycortex import operations as tinycortex
from apps.stores.formats.vtcode import operations as vtcode
from apps.sync.adding import add_source
from apps.sync.run import sync_source

FOLDERS: dict[str, tuple[str, ...]] = {
    "arc-llama": arc_llama.NEW_STORE_FOLDERS,
    "crabtalk": crabtalk.NEW_STORE_FOLDERS,
    "tinyagents": tinyagents.NEW_STORE_FOLDERS,
    "tinycortex": tinycortex.NEW_STORE_FOLDERS,
    "vtcode": vtcode.NEW_STORE_FOLDERS,
}
"""The kinds of store whose sessions can be written, with the folders that an empty one has."""


def create_store(user: User, kind: str, path: str, visibility: str | None) -> Source:
    """The new source is writable, and belongs to the admin who made it."""
    require_admin(user)
    if kind not in FOLDERS:
        raise Invalid("kind", f"It must be one of {', '.join(FOLDERS)}.")
    root = folder_at("path", path)
    if Source.objects.filter(path=str(root), machine="").exists():
        raise Conflict(f"{root} is a source already.")
    try:
        root.mkdir(exist_ok=True)
        if any(root.iterdir()):
            raise Invalid("path", f"{root} is not empty. If it holds a store, use Add source.")
        for folder in FOLDERS[kind]:
            (root / folder).mkdir(parents=True)
    except OSError as error:
        raise Invalid("path", f"{root} cannot be made a store: {error.strerror}.") from None
    visibility = visibility or default_visibility()
    source = add_source(Store(kind, root), owner=user, visibility=visibility, writable=True, by=user)
    return sync_source(source).source


def folder_at(field: str, path: str) -> Path:
    if not path.isprintable() or not os.path.isabs(full := os.path.expanduser(path)):
        raise Invalid(field, "Give the folder's full path on the machine that runs Tracedesk.")
    return Path(os.path.realpath(full))
