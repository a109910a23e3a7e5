"""One vocabulary for every agent's tools: what a call does, to what, and which files it edits."""

from typing import Any

from apps.stores.reading.tools import COMMON_TOOLS, command_line, hunk_between, patch_edits
from apps.stores.reading.values import as_object, as_objects, as_text
from apps.stores.records import Edit
from apps.stores.records import Verb as Verb
from apps.stores.registry import FORMATS

OLD_KEYS = ("old_string", "oldString", "old_str", "old_text", "old")
NEW_KEYS = ("new_string", "newString", "new_str", "new_text", "new", "content", "new_source")

_VERBS = COMMON_TOOLS | {name: verb for each in FORMATS.values() for name, verb in each.tools.items()}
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


def verb_of(tool: str) -> Verb:
    return _VERBS.get(tool.lower(), Verb.OTHER)


def tool_names(verb: Verb) -> list[str]:
    """Return the names of all tools with this verb, sorted and in lower case."""
    return sorted(name for name in _VERBS if _VERBS[name] is verb)


def mcp_parts(tool: str) -> tuple[str, str]:
    """Split a tool's name into its MCP server, which is empty for a built-in tool, and its own name."""
    server, separator, name = tool.removeprefix("mcp__").partition("__")
    if separator and tool.startswith("mcp__"):
        return server, name
    return "", tool


def target_of(verb: Verb, arguments: Any) -> str:
    """Return the argument that says most about a call: its path, command or query."""
    if not isinstance(arguments, dict):
        return as_text(arguments)
    for key in _TARGET_KEYS.get(verb, ()):
        value = arguments.get(key)
        if not value:
            continue
        if verb is Verb.SHELL:
            return command_line(value)
        return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return ", ".join(f"{key}: {value}" for key, value in arguments.items() if isinstance(value, str | int | float))


def command_of(tool: str, arguments: Any) -> str:
    """Return the command line that a call gave to a shell. Input to a program that is already running is none."""
    if verb_of(tool) is not Verb.SHELL:
        return ""
    if isinstance(arguments, dict):
        arguments = arguments.get("command") or arguments.get("cmd") or arguments.get("keystrokes")
    return command_line(arguments) if isinstance(arguments, str | list) else ""


def plan_of(verb: Verb, arguments: Any) -> str:
    """Return the plan that a call put before a person, if it did."""
    return as_text(as_object(arguments).get("plan")).strip() if verb is Verb.PLAN else ""


def edits_of(arguments: Any) -> list[Edit]:
    """Return what an editing call's arguments ask to change."""
    fields = as_object(arguments)
    patch = as_text(arguments) or first_text(fields, "input", "patch", "patchText")
    edits = patch_edits(patch or "")
    path = first_text(fields, *_PATH_KEYS)
    if edits or not path:
        return edits
    hunks = []
    for change in as_objects(fields.get("edits")) or [fields]:
        before = first_text(change, *OLD_KEYS)
        after = first_text(change, *NEW_KEYS)
        if after is not None:
            hunks.append(hunk_between(before or "", after))
    return [Edit(path, "\n".join(hunks))]


def lines_changed(diff: str) -> tuple[int, int]:
    """Count the lines that a diff adds and removes."""
    return diff.count("\n+"), diff.count("\n-")


def first_text(fields: dict[str, Any], *keys: str) -> str | None:
    for key in keys:
        value = fields.get(key)
        if isinstance(value, str):
            return value
    return None
