"""What readers need for tool calls: the common tool names, commands as text, and diffs of edits."""

import re
import shlex
from collections.abc import Mapping

from apps.lib.aligning import unified_lines
from apps.stores.records import Edit, Status, Step, Verb

MAX_DIFFED_LINES = 2_000  # Beyond this a change shows as removed, then added.

# No call of these kinds works for longer, whatever its timestamps say.
LONGEST_WORK_MS = {
    Verb.READ: 15_000,
    Verb.EDIT: 15_000,
    Verb.SKILL: 15_000,
    Verb.TODO: 15_000,
    Verb.SEARCH: 60_000,
    Verb.WEB: 300_000,
    Verb.OTHER: 3_600_000,
}

_COMMON_NAMES = {
    Verb.READ: "read read_file file_read view",
    Verb.SEARCH: "grep glob ls list list_files list_dir list_directory search_files",
    Verb.EDIT: "edit write patch apply_patch edit_file write_file create_file file_write file_edit replace str_replace",
    Verb.SHELL: "bash shell powershell run_command exec_command",
    Verb.WEB: "fetch webfetch websearch web_fetch web_search",
    Verb.SUBAGENT: "agent task delegate",
    Verb.SKILL: "skill load_skill",
}
# Names that mean the same in any framework. Each format lists its others in `Format.tools`.
COMMON_TOOLS = {name: verb for verb, names in _COMMON_NAMES.items() for name in names.split()}

APPLY_PATCH = re.compile(r"(?:cd [^\n&]+&& *)?apply_?patch\b")
_PATCH_HEADER = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?")


def verb_in(tools: Mapping[str, Verb], name: str) -> Verb:
    """Look a tool up among these lower-case names, and then among the common ones."""
    name = name.lower()
    return tools.get(name) or COMMON_TOOLS.get(name, Verb.OTHER)


def command_line(command: object) -> str:
    """Show a command, given as text or as a list of words, as it would be typed and without the shell around it."""
    if not isinstance(command, list):
        return str(command)
    words = [str(word) for word in command]
    match words:
        case [shell, "-c" | "-lc" | "-Command", script] if _SHELL.fullmatch(shell):
            return script
        case [program, *_] if APPLY_PATCH.fullmatch(program):
            return "\n".join(words)
    return shlex.join(words)


def hunks_of(diff: str) -> str:
    """Return a unified diff of one file without the header that names it."""
    start = f"\n{diff}".find("\n@@")
    if start < 0:
        return ""
    return diff[start:].removesuffix("\n")


def hunk_between(before: str, after: str) -> str:
    """Diff two texts whose place in their file is unknown."""
    old = _lines(before)
    new = _lines(after)
    if old and len(old) + len(new) <= MAX_DIFFED_LINES:
        return "\n".join(map(_without_line_numbers, unified_lines(old, new)))
    removed = [f"-{line}" for line in old]
    added = [f"+{line}" for line in new]
    return "\n".join(["@@", *removed, *added])


def patch_edits(patch: str) -> list[Edit]:
    """Return the edits in a patch of the `*** Update File:` kind, or none if the text is something else."""
    parts = _PATCH_HEADER.split(patch)[1:]
    edits = []
    for path, body in zip(parts[::2], parts[1::2], strict=True):
        lines = [_without_line_numbers(line) for line in body.split("\n") if line and not line.startswith("***")]
        if lines[:1] != ["@@"]:
            lines.insert(0, "@@")
        edits.append(Edit(path.strip(), "\n".join(lines)))
    return edits


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _without_line_numbers(line: str) -> str:
    return "@@" if line.startswith("@@") else line


def is_for_a_person(call: Step, verb: Verb) -> bool:
    """Whether all of a call's time is waiting: it asked a question, showed a plan or was refused."""
    return verb in (Verb.QUESTION, Verb.PLAN) or call.status == Status.DENIED


def is_past_its_limit(call: Step, verb: Verb) -> bool:
    """Whether a call's duration is more than its own time limit, or else its kind of tool, allows."""
    limit_ms = call.time_limit_ms or LONGEST_WORK_MS.get(verb)
    return limit_ms is not None and (call.duration_ms or 0) > limit_ms
