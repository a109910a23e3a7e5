"""Where each header and pair of a valid TOML text lies."""

import re
import tomllib
from typing import NamedTuple

from apps.configfiles.data import KeyPath
from apps.configfiles.spans import Item, Name, Node, line_end, line_start, skip

GAP = re.compile(r"(?:\s|#[^\n]*)*")

_BLANKS = re.compile(r"[ \t]*")
_STRING = r'"(?:[^"\\]|\\.)*"|\'[^\']*\''
_KEY = re.compile(rf"[A-Za-z0-9_-]+|{_STRING}")
_LINES = r'"""(?:[^"\\]|\\.|"(?!""))*"{3,5}|' r"'''(?:[^']|'(?!''))*'{3,5}"
_SCALAR = re.compile(rf"{_LINES}|{_STRING}|[\w:.+-]+(?: \d[\w:.+-]*)?", re.DOTALL)
STRING_OR_COMMENT = re.compile(rf"{_LINES}|{_STRING}|#[^\r\n]*", re.DOTALL)


class Statement(NamedTuple):
    """Whole lines. Paths hold the position of each table in an array of tables."""

    start: int
    end: int
    section: KeyPath
    path: KeyPath
    names: tuple[Name, ...]
    value: Node | None  # None for a header.


def outline(text: str) -> list[Statement]:
    statements: list[Statement] = []
    section: KeyPath = ()
    last_positions: dict[KeyPath, int] = {}
    at = skip(GAP, text, 0)
    while at < len(text):
        if text[at] == "[":
            is_array = text.startswith("[[", at)
            names, end = _names(text, at + 1 + is_array)
            section = path = _resolve(names, is_array, last_positions)
            value = None
        else:
            _, names, value = _pair(text, at)
            path, end = (*section, *(name.text for name in names)), value.end
        statements.append(Statement(line_start(text, at), line_end(text, end), section, path, names, value))
        at = skip(GAP, text, statements[-1].end)
    return statements


def _resolve(names: tuple[Name, ...], is_array: bool, last_positions: dict[KeyPath, int]) -> KeyPath:
    path: KeyPath = ()
    for name in names:
        path = (*path, name.text)
        if is_array and name is names[-1]:
            last_positions[path] = last_positions.get(path, -1) + 1
        if path in last_positions:
            path = (*path, last_positions[path])
    return path


def _names(text: str, at: int) -> tuple[tuple[Name, ...], int]:
    names = []
    while True:
        start = skip(_BLANKS, text, at)
        end = skip(_KEY, text, start)
        key = text[start:end]
        names.append(Name(tomllib.loads(f"k = {key}")["k"] if key[0] in "\"'" else key, start, end))
        at = skip(_BLANKS, text, end) + 1
        if text[at - 1] != ".":
            return tuple(names), at


def _pair(text: str, at: int) -> Item:
    names, after = _names(text, at)
    return Item(at, names, _node(text, skip(_BLANKS, text, after)))


def _node(text: str, start: int) -> Node:
    if text[start] not in "[{":
        return Node(start, skip(_SCALAR, text, start))
    items: list[Item] = []
    at = skip(GAP, text, start + 1)
    while text[at] not in "]}":
        items.append(_pair(text, at) if text[start] == "{" else Item(at, (), _node(text, at)))
        at = skip(GAP, text, items[-1].value.end)
        at = skip(GAP, text, at + 1) if text[at] == "," else at
    return Node(start, at + 1, items)
