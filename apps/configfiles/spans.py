"""Editing text by position: lines, and the comma-separated lists that TOML and JSON share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from apps.lib.aligning import Aligner

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Name(NamedTuple):
    text: str
    start: int
    end: int


@dataclass(slots=True)
class Node:
    start: int
    end: int
    items: list["Item"] = field(default_factory=list)


class Item(NamedTuple):
    start: int
    names: tuple[Name, ...]  # Empty in a list; more than one for a dotted key.
    value: Node


class Span(NamedTuple):
    start: int
    end: int


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


def replaced(text: str, replacements: Iterable[Replacement]) -> str:
    """Make all the replacements. Where two overlap, the first stands for both."""
    pieces = []
    done = 0
    for start, end, new in sorted(replacements):
        if new == text[start:end]:
            continue
        if start >= done:
            pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def splice(text: str, start: int, end: int, new: str = "") -> str:
    return text[:start] + new + text[end:]


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def newline_of(text: str) -> str:
    return "\r\n" if text.count("\r\n") * 2 > text.count("\n") else "\n"


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """Just past the line's ending."""
    return text.find("\n", at) + 1 or len(text)


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def only_line_ends(text: str) -> str:
    return "".join(re.findall(r"\r?\n", text))


def indent_at(text: str, at: int) -> str:
    line = text[line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def begins_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


def insert_lines(text: str, at: int, lines: str) -> str:
    """`lines` ends in LF. A file that had no final newline still has none."""
    if at and text[at - 1] != "\n":
        lines = "\n" + lines.removesuffix("\n")
    return splice(text, at, at, lines.replace("\n", newline_of(text)))


def retext(old: str, new: str, newline: str) -> str:
    """`new`, which has LF endings, with the bytes of every line that `old` already had."""
    before, after = lines_of(old), lines_of(new)
    matcher = Aligner([line.replace("\r\n", "\n") for line in before], after)
    return "".join(
        "".join(before[start:end]) if tag == "equal" else "".join(after[first:last]).replace("\n", newline)
        for tag, start, end, first, last in matcher.get_opcodes()
    )


def insert_item(text: str, container: Node, index: int, item: str, gap: re.Pattern[str]) -> str:
    """Lay a new item out as its neighbours are. `gap` matches white space and comments."""
    if not container.items:
        return splice(text, container.start + 1, container.start + 1, item)
    newline = newline_of(text)
    neighbour = container.items[min(index, len(container.items) - 1)]
    own_line, indent = begins_line(text, neighbour.start), indent_at(text, neighbour.start)
    item = item.replace("\n", newline + indent)
    if index < len(container.items):
        return splice(text, neighbour.start, neighbour.start, f"{item},{newline + indent if own_line else ' '}")
    end = neighbour.value.end
    comma = _comma_after(text, neighbour, gap)
    below = line_end(text, end if comma is None else comma)
    if not own_line or below >= container.end or "/*" in text[end:below].rpartition("*/")[2]:
        return splice(text, end, end, f",{newline + indent if own_line else ' '}{item}")
    if comma is not None:
        return splice(text, below, below, f"{indent}{item},{newline}")
    return splice(splice(text, below, below, f"{indent}{item}{newline}"), end, end, ",")


def remove_item(text: str, container: Node, index: int, gap: re.Pattern[str]) -> str:
    item, size = container.items[index], len(text)
    start, end = item.start, item.value.end
    comma = _comma_after(text, item, gap)
    earlier = _comma_after(text, container.items[index - 1], gap) if comma is None and index else None
    if comma is not None:
        text = splice(text, comma, comma + 1)
    rest = text[end : line_end(text, end)]
    if begins_line(text, start) and not rest.strip():
        start, end = line_start(text, start), end + len(rest)
    elif earlier is None:
        end += len(rest) - len(rest.lstrip(" ")) if comma is not None else 0
    elif not text[earlier + 1 : start].strip():
        start = earlier + 1
    text = splice(text, start, end)
    if earlier is not None:
        text = splice(text, earlier, earlier + 1)
    inside = container.start + 1, container.end - 1 - (size - len(text))
    return text if text[inside[0] : inside[1]].strip() else splice(text, *inside)


def _comma_after(text: str, item: Item, gap: re.Pattern[str]) -> int | None:
    at = skip(gap, text, item.value.end)
    return at if text[at] == "," else None
