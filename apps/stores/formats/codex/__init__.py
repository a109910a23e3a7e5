"""Codex rollouts: one JSON Lines file per thread, and one more for each revert."""

from apps.stores.format import Format
from apps.stores.formats.codex import boilerplate, configs, layout, reading, tools

FORMAT = Format(
    kind="codex",
    label="Codex",
    version=5,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    default_places=layout.default_places,
    folders=layout.FOLDERS,
    tools=tools.TOOLS,
    plan_preambles=boilerplate.PLAN_PREAMBLES,
    reworded=boilerplate.reworded,
    worktrees=r"\.codex/worktrees/[^/]+",
    configs=configs.CONFIGS,
    resume_with=lambda path, facts: "" if path.startswith("archived_sessions/") else "codex resume",
    resumes=True,
)
