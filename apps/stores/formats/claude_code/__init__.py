"""Claude Code transcripts: one JSON Lines file per session or subagent."""

from apps.stores.format import Format
from apps.stores.formats.claude_code import boilerplate, configs, cowork, layout, reading, tools

FORMAT = Format(
    kind="claude-code",
    label="Claude Code",
    version=4,
    find_root=layout.find_root,
    list_files=layout.list_files,
    unit_of=layout.unit_of,
    read=reading.read,
    lists=layout.lists,
    may_have_namesakes=layout.is_of_subagent,
    parent_in=layout.parent_in,
    default_places=layout.default_places,
    folders=("projects", cowork.TASKS),
    tools=tools.TOOLS,
    housekeeping=boilerplate.HOUSEKEEPING,
    is_stub_task=boilerplate.STUB_TASK.match,
    plan_preambles=boilerplate.PLAN_PREAMBLES,
    configs=configs.CONFIGS,
    as_in_diffs=tools.as_in_diffs,
    says_created=lambda output: output.startswith("File created successfully"),
    resume_with=lambda path, facts: "" if path.startswith(cowork.TASKS) else "claude --resume",
    resumes=True,
)
