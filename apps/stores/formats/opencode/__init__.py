"""OpenCode sessions: rows of a SQLite database, or in older versions a file per row."""

from apps.stores.agent_configs import AgentConfigs
from apps.stores.format import Format
from apps.stores.formats.opencode import layout, parts, reading

FORMAT = Format(
    kind="opencode",
    label="OpenCode",
    version=2,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    default_places=layout.default_places,
    tools=parts.TOOLS,
    configs=AgentConfigs(reads_shared_instructions=True),
    resume_with=lambda path, facts: "opencode --session",
    folders=("opencode.db", "opencode.db-wal", "storage"),
)
