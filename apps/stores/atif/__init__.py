"""The Agent Trajectory Interchange Format: one JSON document per run."""

from apps.stores.atif import layout, reading
from apps.stores.format import Format

FORMAT = Format(
    kind="atif",
    label="ATIF",
    version=1,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    records_errors=False,
)
