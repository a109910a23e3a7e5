"""What an editing call did to a file, exactly enough to compose it with other calls."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from apps.lib.composing.operations import Delete, Hunk, Operation, Patch, Replace, Write, lines_of, text_of
from apps.lib.secrets.values import MASK
from apps.stores.calls import NEW_KEYS, OLD_KEYS, first_text
from apps.stores.reading.tools import command_line
from apps.stores.reading.values import as_object, as_objects, as_text

_HUNK_HEAD = re.compile(r"^(@@.*)\n?", re.MULTILINE)
_NUMBERS = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})")
_SECTION_HEAD = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n?(?:\*\*\* Move to: (.+)\n?)?", re.MULTILINE)
_EVERYWHERE_KEYS = ("replace_all", "replaceAll", "allow_multiple")


class Section(NamedTuple):
    """One file's part in a patch of the `*** Update File:` kind."""

    action: str
    path: str
    moved_to: str
    body: str


class Sides(NamedTuple):
    head: str
    old: list[str]
    new: list[str]


def sections_of(arguments: Any) -> list[Section]:
    fields = as_object(arguments)
    patch = as_text(arguments) or first_text(fields, "input", "patch", "patchText", "chars")
    patch = patch or command_line(fields.get("command") or fields.get("cmd") or "")
    parts = _SECTION_HEAD.split(patch.partition("\n*** End Patch")[0])
    sections = []
    for start in range(1, len(parts), 4):
        action, path, moved_to, body = parts[start : start + 4]
        sections.append(Section(action, path.strip(), (moved_to or "").strip(), body))
    return sections


def has_numbers(diff: str) -> bool:
    return bool(_NUMBERS.match(diff))


def operations_of(
    diff: str, arguments: Any, section: Section | None, *, creates: bool, respell: Callable[[str], str]
) -> list[Operation] | None:
    """Return a call's operations on one file, or None if its record does not tell them.

    `diff` is the one that the call shows. `respell` spells the arguments' text as the store's own diffs do.
    """
    if _hides_a_change(diff):
        return None
    if section and section.action == "Add":
        return [Write([line[1:] for line in lines_of(section.body) if line.startswith("+")], creates=True)]
    if section and section.action == "Delete":
        return [Delete([line[1:] for line in diff.split("\n") if line.startswith("-")] or None)]
    if has_numbers(diff):
        return _numbered_hunks(diff)
    if section:
        return _patch(section.body)
    fields = as_object(arguments)
    if isinstance(fields.get("content"), str) and first_text(fields, *OLD_KEYS) is None:
        return [Write(lines_of(respell(fields["content"])), creates)]
    return _replacements(fields, respell)


def _hides_a_change(diff: str) -> bool:
    """Whether a changed line reads the same before and after, because only a masked secret in it differs."""
    masked = [line for line in diff.split("\n") if MASK in line] if MASK in diff else []
    removed = {line[1:] for line in masked if line.startswith("-")}
    return any(line[1:] in removed for line in masked if line.startswith("+"))


def _numbered_hunks(diff: str) -> list[Operation] | None:
    hunks: list[Operation] = []
    growth = 0
    for head, old, new in _sides(diff):
        numbers = _NUMBERS.match(head)
        if not numbers or old == new:  # What differs is not in the lines, such as the newline at the file's end.
            return None
        # Tools disagree on the number of a side that has no lines.
        start = int(numbers[1]) - 1 + growth if old else int(numbers[2]) - 1
        if start < 0:
            return None
        hunks.append(Hunk(start, old, new))
        growth += len(new) - len(old)
    return hunks


def _patch(body: str) -> list[Operation] | None:
    changes = [sides for sides in _sides(body) if sides.old != sides.new]
    if not all(sides.old for sides in changes):
        return None
    return [Patch([Replace(text_of(sides.old), text_of(sides.new)) for sides in changes])]


def _replacements(fields: dict[str, Any], respell: Callable[[str], str]) -> list[Operation] | None:
    replacements: list[Operation] = []
    for change in as_objects(fields.get("edits")) or [fields]:
        old = first_text(change, *OLD_KEYS)
        new = first_text(change, *NEW_KEYS)
        if not old or new is None or old == new:
            return None
        is_several = change.get("expected_replacements") not in (None, 1)
        everywhere = is_several or any(change.get(key) for key in _EVERYWHERE_KEYS)
        replacements.append(Replace(respell(old), respell(new), everywhere))
    return replacements


def _sides(diff: str) -> Iterator[Sides]:
    parts = _HUNK_HEAD.split(diff if diff.startswith("@@") else f"@@\n{diff}")
    for head, body in zip(parts[1::2], parts[2::2], strict=True):
        lines = [line.removesuffix("\r") for line in lines_of(body) if not line.startswith(("\\", "***"))]
        old = [line[1:] for line in lines if not line.startswith("+")]
        new = [line[1:] for line in lines if not line.startswith("-")]
        yield Sides(head, old, new)
