"""Starting a store that has an agent in it."""

import os

from apps.accounts.access import require_admin
from apps.accounts.models import User
from apps.configs.listing import scaffolded_format
from apps.configs.models import Entry
from apps.configs.saving import Edit, save
from apps.lib.errors import Invalid
from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.stores.format import Format
from apps.sync.adding import add_source
from apps.sync.naming import as_found, default_sharing
from apps.writeback.new_stores import folder_at


def scaffold_store(user: User, folder: str, model: str) -> Entry:
    """Make the store's folders and its default agent, and return the first agent. One that has agents keeps them."""
    require_admin(user)
    store_format, scaffold = scaffolded_format()
    scaffold.check_model(model)
    source = _source_at(folder, store_format, user)
    return save(user, Edit(source, scaffold=lambda draft: scaffold.make(draft, model))).entry


def _source_at(folder: str, store_format: Format, user: User) -> Source:
    root = folder_at("folder", folder)
    if known := Source.objects.filter(kind=store_format.kind, path=str(root), machine="").first():
        if not Source.objects.wholly_visible_to(user).contains(known):
            raise Invalid("folder", "This folder is someone else's source.")
        return known
    try:
        root.mkdir(parents=True, exist_ok=True)
        is_fit = not os.listdir(root) or store_format.find_root(root) == root
    except OSError as error:
        raise Invalid("folder", f"{root} cannot be used: {error.strerror}.") from None
    if not is_fit:
        raise Invalid("folder", f"{root} holds other files. Choose an empty or new folder.")
    store = Store(store_format.kind, root)
    # The folder may hold sessions already, so it is shared no wider than an import would.
    visibility = default_sharing(as_found(store, root, is_only_one=True)).visibility
    return add_source(store, owner=user, visibility=visibility, writable=True, by=user)
