"""Finding where each header and pair of a valid TOML text lies."""

import re
from typing import NamedTuple

import tomli

from apps.configfiles.data import KeyPath
from apps.configfiles.items import Item, Name, Node, next_item
from apps.configfiles.spans import line_end, line_start, skip

GAP = re.compile(r"(?:\s|#[^\n]*)*")

_BLANKS = re.compile(r"[ \t]*")
_STRING = r'"(?:[^"\\]|\\.)*"|\'[^\']*\''
_KEY = re.compile(rf"[A-Za-z0-9_-]+|{_STRING}")
_LINES = r'"""(?:[^"\\]|\\.|"(?!""))*"{3,5}|' r"'''(?:[^']|'(?!''))*'{3,5}"
_SCALAR = re.compile(rf"{_LINES}|{_STRING}|[\w:.+-]+(?: \d[\w:.+-]*)?", re.DOTALL)
STRING_OR_COMMENT = re.compile(rf"{_LINES}|{_STRING}|#[^\r\n]*", re.DOTALL)


class Statement(NamedTuple):
    """The whole lines of a header or a pair. Paths hold the position of each table in an array of tables."""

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
            section = _resolve(names, is_array, last_positions)
            path = section
            value = None
        else:
            _, names, value = _pair(text, at)
            path = (*section, *keys_of(names))
            end = value.end
        statements.append(Statement(line_start(text, at), line_end(text, end), section, path, names, value))
        at = skip(GAP, text, statements[-1].end)
    return statements


def keys_of(names: tuple[Name, ...]) -> KeyPath:
    return tuple(name.text for name in names)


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
        if key.startswith(('"', "'")):
            key = tomli.loads(f"k = {key}")["k"]
        names.append(Name(key, start, end))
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
        if text[start] == "{":
            items.append(_pair(text, at))
        else:
            items.append(Item(at, (), _node(text, at)))
        at = next_item(text, items[-1].value.end, GAP)
    return Node(start, at + 1, items)
