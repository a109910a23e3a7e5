"""tinycortex episodic turns: one Markdown file per message."""

from apps.stores.format import Format
from apps.stores.formats.tinycortex import layout, reading, writing

FORMAT = Format(
    kind="tinycortex",
    label="tinycortex",
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    default_places=layout.default_places,
    folders=(layout.EPISODIC,),
    writing=writing.WRITING,
)
