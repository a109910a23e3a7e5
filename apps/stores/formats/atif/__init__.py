"""The Agent Trajectory Interchange Format: one JSON document per run."""

from apps.stores.format import Format
from apps.stores.formats.atif import layout, reading
from apps.stores.records import Verb

FORMAT = Format(
    kind="atif",
    label="ATIF",
    version=2,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    tools={"bash_command": Verb.SHELL, "execute_bash": Verb.SHELL},
    records_errors=False,
)
