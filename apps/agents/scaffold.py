"""Starting a crabtalk store."""

import os

from apps.accounts.access import require_admin
from apps.accounts.models import User
from apps.configfiles.draft import Draft
from apps.configfiles.schema import Kind
from apps.configs.listing import visible_entries
from apps.configs.models import Action, Entry
from apps.configs.saving import write
from apps.configs.scan import sync_configs
from apps.lib.errors import Invalid
from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.stores.formats.crabtalk import config_operations
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source
from apps.sync.naming import as_found, default_sharing
from apps.writeback.new_stores import folder_at

KIND = "crabtalk"


def scaffold_store(user: User, folder: str, model: str) -> Entry:
    """Make the store's folders and its default agent, and return the first agent. One that has agents keeps them."""
    require_admin(user)
    config_operations.check_model(model)
    source = _source_at(folder, user)

    def operation(draft: Draft) -> str:
        config_operations.scaffold(draft, model)
        return config_operations.list_agents(draft)[0].address

    address = write(source, user, Action.CREATE, f"store {source}", "", operation)
    sync_configs(source)
    return visible_entries(user).present().get(source=source, kind=Kind.AGENT, address=address)


def _source_at(folder: str, user: User) -> Source:
    root = folder_at("folder", folder)
    if known := Source.objects.filter(kind=KIND, path=str(root), machine="").first():
        if not Source.objects.visible_to(user).contains(known):
            raise Invalid("folder", "This folder is someone else's source.")
        return known
    try:
        root.mkdir(parents=True, exist_ok=True)
        is_fit = not os.listdir(root) or FORMATS[KIND].find_root(root) == root
    except OSError as error:
        raise Invalid("folder", f"{root} cannot be used: {error.strerror}.") from None
    if not is_fit:
        raise Invalid("folder", f"{root} holds other files. Choose an empty or new folder.")
    store = Store(KIND, root)
    # The folder may hold sessions already, so it is shared no wider than an import would.
    visibility = default_sharing(as_found(store, root, is_only_one=True)).visibility
    return add_source(store, owner=user, visibility=visibility, writable=True, by=user)
