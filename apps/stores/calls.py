"""One vocabulary for every agent's tools: what a call does, to what, and which files it edits."""

import re
import shlex
from enum import StrEnum
from functools import lru_cache
from typing import Any

from apps.lib.aligning import unified_lines
from apps.stores.reading.values import as_object, as_objects, as_text
from apps.stores.records import Edit

MAX_DIFFED_LINES = 2_000  # Beyond this a change shows as removed, then added.


class Verb(StrEnum):
    READ = "read"
    SEARCH = "search"
    EDIT = "edit"
    SHELL = "shell"
    WEB = "web"
    SUBAGENT = "subagent"
    SKILL = "skill"
    OTHER = "other"


_TOOLS = {
    Verb.READ: "read read_file read_many_files notebookread view view_image file_read",
    Verb.SEARCH: "grep glob ls list list_files list_dir list_directory grep_file grep_search search_file_content "
    "code_search codesearch search_files unified_search grep_files tool_search",
    Verb.EDIT: "edit multiedit write notebookedit apply_patch patch edit_file write_file create_file replace "
    "str_replace file_write file_edit",
    Verb.SHELL: "bash shell exec_command run_command run_shell_command shell_command local_shell run_pty_cmd "
    "unified_exec powershell write_stdin container.exec bash_command execute_bash",
    Verb.WEB: "webfetch websearch web_fetch web_search google_web_search fetch",
    Verb.SUBAGENT: "agent task delegate spawn_agent invoke_agent",
    Verb.SKILL: "skill load_skill activate_skill",
}
_VERBS = {tool: verb for verb, tools in _TOOLS.items() for tool in tools.split()}
_PATH_KEYS = ("file_path", "filePath", "path", "absolute_path", "notebook_path")
_TARGET_KEYS = {
    Verb.READ: (*_PATH_KEYS, "include", "paths"),
    Verb.SEARCH: ("pattern", "query", *_PATH_KEYS, "dir_path"),
    Verb.EDIT: _PATH_KEYS,
    Verb.SHELL: ("command", "cmd", "keystrokes", "chars"),
    Verb.WEB: ("url", "query", "queries", "prompt"),
    Verb.SUBAGENT: ("description", "prompt", "message", "task"),
    Verb.SKILL: ("skill", "name", "command"),
}
_PATCH_HEADER = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)\n?", re.MULTILINE)
_SHELL = re.compile(r"(?:.*[/\\])?(?:(?:ba|z|da)?sh|pwsh|powershell)(?:\.exe)?")
_APPLY_PATCH = re.compile(r"(?:cd [^\n&]+&& *)?apply_?patch\b")


@lru_cache(maxsize=1024)
def verb_of(tool: str) -> Verb:
    return _VERBS.get(tool.lower(), Verb.OTHER)


def mcp_parts(tool: str) -> tuple[str, str]:
    """The MCP server (empty for a built-in tool) and the tool's own name."""
    server, found, name = tool.removeprefix("mcp__").partition("__")
    return (server, name) if found and tool.startswith("mcp__") else ("", tool)


def target_of(verb: Verb, arguments: Any) -> str:
    """The argument that says most about a call: its path, command or query."""
    if not isinstance(arguments, dict):
        return as_text(arguments)
    for key in _TARGET_KEYS.get(verb, ()):
        if value := arguments.get(key):
            return _joined(verb, list(map(str, value))) if isinstance(value, list) else str(value)
    return ", ".join(f"{key}: {value}" for key, value in arguments.items() if isinstance(value, str | int | float))


def edits_of(arguments: Any) -> list[Edit]:
    """What an editing call's arguments ask to change."""
    fields = as_object(arguments)
    patch = as_text(arguments) or _first(fields, "input", "patch", "patchText") or ""
    if _PATCH_HEADER.search(patch):
        return _patch_edits(patch)
    if not (path := _first(fields, *_PATH_KEYS)):
        return []
    hunks = []
    for change in as_objects(fields.get("edits")) or [fields]:
        before = _first(change, "old_string", "oldString", "old_str", "old_text", "old")
        after = _first(change, "new_string", "newString", "new_str", "new_text", "new", "content", "new_source")
        if after is not None:
            hunks.append(hunk_between(before or "", after))
    return [Edit(path, "\n".join(hunks))]


def patch_in_command(arguments: Any) -> list[Edit]:
    """The edits of a shell call that runs `apply_patch`, which is how some models are taught to edit."""
    command = target_of(Verb.SHELL, arguments)
    return _patch_edits(command.partition("\n*** End Patch")[0]) if _APPLY_PATCH.match(command) else []


def hunks_of(diff: str) -> str:
    """A unified diff of one file, without the header that names it."""
    start = f"\n{diff}".find("\n@@")
    return diff[start:].removesuffix("\n") if start >= 0 else ""


def hunk_between(before: str, after: str) -> str:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    if not old or len(old) + len(new) > MAX_DIFFED_LINES:
        return "\n".join(["@@", *(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    return "\n".join("@@" if line.startswith("@@") else line for line in unified_lines(old, new))


def lines_changed(diff: str) -> tuple[int, int]:
    """Lines added and removed."""
    return diff.count("\n+"), diff.count("\n-")


def _joined(verb: Verb, words: list[str]) -> str:
    """A list as one line. A command is shown as it would be typed, without the shell that wraps it."""
    if verb is not Verb.SHELL:
        return ", ".join(words)
    if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] in ("-c", "-lc", "-Command"):
        return words[2]
    return "\n".join(words) if _APPLY_PATCH.fullmatch(words[0]) else shlex.join(words)


def _first(fields: dict[str, Any], *keys: str) -> str | None:
    return next((fields[key] for key in keys if isinstance(fields.get(key), str)), None)


def _patch_edits(patch: str) -> list[Edit]:
    parts = _PATCH_HEADER.split(patch)[1:]
    edits = []
    for path, body in zip(parts[::2], parts[1::2], strict=True):
        lines = ["@@" if line.startswith("@@") else line for line in body.split("\n") if line and line[:3] != "***"]
        edits.append(Edit(path.strip(), "\n".join(lines if lines[:1] == ["@@"] else ["@@", *lines])))
    return edits
