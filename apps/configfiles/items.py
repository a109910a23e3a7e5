"""Editing the comma-separated lists and tables that TOML and JSON share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apps.configfiles.spans import begins_line, indent_at, line_end, line_start, newline_of, skip, splice


class Name(NamedTuple):
    text: str
    start: int
    end: int


class Node(NamedTuple):
    start: int
    end: int
    items: Sequence["Item"] = ()


class Item(NamedTuple):
    start: int
    names: tuple[Name, ...]  # Empty in a list; more than one for a dotted key.
    value: Node


def next_item(text: str, end: int, gap: re.Pattern[str]) -> int:
    """Return where the item after this position starts. `gap` matches white space and comments."""
    at = skip(gap, text, end)
    if text[at] == ",":
        return skip(gap, text, at + 1)
    return at


def insert_item(text: str, container: Node, index: int, item: str, gap: re.Pattern[str]) -> str:
    """Insert an item, laid out as its neighbours are."""
    if not container.items:
        return splice(text, container.start + 1, container.start + 1, item)
    newline = newline_of(text)
    neighbour = container.items[min(index, len(container.items) - 1)]
    has_own_line = begins_line(text, neighbour.start)
    indent = indent_at(text, neighbour.start)
    item = item.replace("\n", newline + indent)
    separator = f",{newline}{indent}" if has_own_line else ", "
    if index < len(container.items):
        return splice(text, neighbour.start, neighbour.start, item + separator)
    end = neighbour.value.end
    comma = _comma_after(text, neighbour, gap)
    below = line_end(text, comma or end)
    is_in_comment = "/*" in text[end:below].rpartition("*/")[2]
    if not has_own_line or below >= container.end or is_in_comment:
        return splice(text, end, end, separator + item)
    if comma:
        return splice(text, below, below, f"{indent}{item},{newline}")
    text = splice(text, below, below, f"{indent}{item}{newline}")
    return splice(text, end, end, ",")


def remove_item(text: str, container: Node, index: int, gap: re.Pattern[str]) -> str:
    """Remove an item with the comma after it or, if it has none, the one before it."""
    item = container.items[index]
    start = item.start
    end = item.value.end
    tail = len(text) - container.end + 1  # From the closing bracket on.
    comma = _comma_after(text, item, gap)
    earlier_comma = None
    if comma:
        text = splice(text, comma, comma + 1)
    elif index:
        earlier_comma = _comma_after(text, container.items[index - 1], gap)
    rest = text[end : line_end(text, end)]
    if begins_line(text, start) and not rest.strip():
        start = line_start(text, start)
        end += len(rest)
    elif comma:
        end += len(rest) - len(rest.lstrip(" "))
    elif earlier_comma and not text[earlier_comma + 1 : start].strip():
        start = earlier_comma + 1
    text = splice(text, start, end)
    if earlier_comma:
        text = splice(text, earlier_comma, earlier_comma + 1)
    if text[container.start + 1 : -tail].strip():
        return text
    return splice(text, container.start + 1, len(text) - tail)


def _comma_after(text: str, item: Item, gap: re.Pattern[str]) -> int | None:
    at = skip(gap, text, item.value.end)
    return at if text[at] == "," else None
