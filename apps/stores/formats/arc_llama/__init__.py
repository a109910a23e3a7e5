"""arc-llama chats: one JSON file per chat, replaced whole at every save."""

from apps.stores.format import Format
from apps.stores.formats.arc_llama import layout, reading, writing

FORMAT = Format(
    kind="arc-llama",
    label="arc-llama",
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    placeholder_titles=("Untitled chat", "CLI session", "TUI session"),
    read=reading.read,
    lists=layout.lists,
    default_places=layout.default_places,
    folders=(layout.CHATS,),
    records_errors=False,
    writing=writing.WRITING,
)
