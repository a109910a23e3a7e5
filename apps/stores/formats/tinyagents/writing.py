"""What Tracedesk can write to such a store."""

from apps.stores.editing.contract import Web, Writing
from apps.stores.formats.tinyagents.gists import message_gist

WRITING = Writing(
    new_store_folders=(),  # Any empty folder will do.
    known_by_id=True,
    web=Web(
        router="apps.stores.formats.tinyagents.web.api.router",
        urls="apps.stores.formats.tinyagents.web.urls",
        session_menu="tinyagents/_session_menu.html",
        checkpoint_actions="tinyagents/_checkpoint_actions.html",
        session_meta="tinyagents/_session_meta.html",
        source_actions="tinyagents/_source_actions.html",
        message_gist=message_gist,
    ),
)
