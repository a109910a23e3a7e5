"""The tinyagents file checkpointer: one JSON Lines file per thread, each line a graph's whole state."""

from apps.stores.format import Format
from apps.stores.formats.tinyagents import layout, reading, writing

FORMAT = Format(
    kind="tinyagents",
    label="tinyagents",
    version=5,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    records_errors=False,
    forks_need_original=True,
    cut_line_is_damage=True,
    writing=writing.WRITING,
)
