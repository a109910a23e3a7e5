"""crabtalk sessions: a folder with a file per record, or from earlier releases one JSON Lines file."""

from apps.stores.format import Format
from apps.stores.formats.crabtalk import configs, entries, layout, reading, writing

FORMAT = Format(
    kind="crabtalk",
    label="crabtalk",
    version=2,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    default_places=layout.default_places,
    folders=(layout.SESSIONS,),
    tools=entries.TOOLS,
    records_errors=False,
    reuses_ids=True,
    cut_line_is_damage=True,
    configs=configs.CONFIGS,
    writing=writing.WRITING,
)
