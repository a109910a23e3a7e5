"""Gemini CLI chats: one log of changes per session or subagent."""

from apps.stores.format import Format
from apps.stores.formats.gemini_cli import boilerplate, configs, layout, parts, reading

FORMAT = Format(
    kind="gemini-cli",
    label="Gemini CLI",
    version=2,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    default_places=layout.default_places,
    folders=("tmp",),
    tools=parts.TOOLS,
    housekeeping=boilerplate.HOUSEKEEPING,
    configs=configs.CONFIGS,
    resume_with=lambda path, facts: "gemini --resume",
)
