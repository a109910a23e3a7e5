"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Web, Writing
from apps.stores.formats.crabtalk import layout, operations

WRITING = Writing(
    new_store_folders=layout.SCAFFOLD,
    check_undo=operations.check_no_step_loses_its_meta,
    web=Web(
        router="apps.stores.formats.crabtalk.web.api.router",
        urls="apps.stores.formats.crabtalk.web.urls",
        session_menu="crabtalk/_session_menu.html",
    ),
)
