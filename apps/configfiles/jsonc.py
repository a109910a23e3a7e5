"""Editing JSON, which may hold comments, by position."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from apps.configfiles.data import Fields, KeyPath, Unparsable, plain
from apps.configfiles.items import Item, Name, Node, insert_item, next_item, remove_item
from apps.configfiles.spans import Span, begins_line, blanked, indent_at, line_end, line_start, newline_of, skip, splice
from apps.lib.secrets import MASK

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:\s|{_COMMENT})*")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|{_COMMENT}")
_SCALAR = re.compile(rf"{_STRING}|[\w.+-]+")
_STRUCTURE = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]{{}}]")
_DEPTH_CHANGES = {"[": 1, "{": 1, "]": -1, "}": -1}
_INDENT = re.compile(r'\n([ \t]+)"')


def parse(text: str) -> Fields:
    try:
        fields = plain(_loads(_or_empty(text)))
    except json.JSONDecodeError as error:
        raise Unparsable(f"not valid JSON ({error.msg})", error.lineno) from None
    except (ValueError, RecursionError):
        raise Unparsable("not valid JSON (a value is too large or too deep)") from None
    if not isinstance(fields, dict):
        raise Unparsable("not a JSON object")
    return fields


def render(fields: Fields) -> str:
    return json.dumps(fields, indent=2, ensure_ascii=False) + "\n"


def put(text: str, path: KeyPath, value: Any) -> str:
    text = _or_empty(text)
    container = _container(text, path[:-1])
    index = _position(container, path[-1])
    if index is None:
        return _add(text, container, _place_for_key(text, container), f"{_dump(path[-1])}: ", value)
    item = container.items[index]
    laid_out = _dump_beside(text, item, value).replace("\n", newline_of(text) + indent_at(text, item.start))
    return splice(text, item.value.start, item.value.end, laid_out)


def insert(text: str, path: KeyPath, value: Any) -> str:
    return _add(text, _container(text, path[:-1]), int(path[-1]), "", value)


def remove(text: str, path: KeyPath) -> str:
    while True:  # A key that is there twice goes twice, or the first would come into force.
        container = _container(text, path[:-1])
        index = _position(container, path[-1])
        if index is None:
            return text
        text = remove_item(text, container, index, _GAP)
        if isinstance(path[-1], int):
            return text


def rename(text: str, path: tuple[str, ...], name: str) -> str:
    for item in reversed(_container(text, path[:-1]).items):
        [key] = item.names
        if key.text == path[-1]:
            text = splice(text, key.start, key.end, _dump(name))
    return text


def span_of(text: str, path: KeyPath) -> Span:
    container = _container(text, path[:-1])
    value = container.items[_position(container, path[-1]) or 0].value
    return Span(value.start, value.end)


def only(text: str, paths: Collection[KeyPath]) -> str:
    if not text.strip():
        return blanked(text)
    pieces = []
    done = 0
    for start, end in _way_to(text, _container(text, ()), paths):
        if "\n" in text[done:start]:
            pieces += [blanked(text[done:start]), indent_at(text, start)]
        pieces.append(text[start:end])
        done = end
    return "".join(pieces) + blanked(text[done:])


def comments(text: str) -> Iterator[Span]:
    for match in _STRING_OR_COMMENT.finditer(text):
        if not match[0].startswith('"'):
            yield Span(match.start(), match.start() + len(match[0].removesuffix("\r")))


def overridden(text: str) -> Iterator[Span]:
    text = _or_empty(text)
    starts = [skip(_GAP, text, 0)]
    for start in starts:
        container = _container_at(text, start)
        last = {item.names[0].text: item for item in container.items if item.names}
        for item in container.items:
            if item.names and last[item.names[0].text] is not item:
                yield Span(item.value.start, item.value.end)
            elif text[item.value.start] in "[{":
                starts.append(item.value.start)


def _way_to(text: str, container: Node, paths: Collection[KeyPath]) -> list[Span]:
    """Find the members at these paths, with the braces, keys and commas that lead to them."""
    spans = []
    for item in container.items:
        below = [path[1:] for path in paths if path[0] == item.names[0].text]
        if () in below:
            spans.append(Span(item.start, item.value.end))
        elif below and text[item.value.start] == "{":
            spans.append(Span(item.start, item.value.start))
            spans += _way_to(text, _container_at(text, item.value.start), below)
        else:
            continue
        comma = skip(_GAP, text, item.value.end)
        spans.append(Span(comma, comma + 1))
    without_last_comma = spans[:-1]
    return [Span(container.start, container.start + 1), *without_last_comma, Span(container.end - 1, container.end)]


def _or_empty(text: str) -> str:
    return text if text.strip() else "{}\n"


def _loads(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return json.loads(_STRING_OR_COMMENT.sub(_without_comment, text))


def _without_comment(token: re.Match[str]) -> str:
    if token[0].startswith('"'):
        return token[0]
    return blanked(token[0]) + " "


def _place_for_key(text: str, container: Node) -> int:
    """Choose the end of a table, unless a masked line would need a comma there: no patch could quote that line."""
    if container.items:
        end = container.items[-1].value.end
        if MASK in text[line_start(text, end) : line_end(text, end)]:
            return len(container.items) - 1
    return len(container.items)


def _add(text: str, container: Node, index: int, label: str, value: Any) -> str:
    if container.items:
        neighbour = container.items[min(index, len(container.items) - 1)]
        return insert_item(text, container, index, label + _dump_beside(text, neighbour, value), _GAP)
    if not label or text[container.start + 1 : container.end - 1].strip():
        return insert_item(text, container, 0, label + _dump(value), _GAP)
    unit = _unit(text)
    below = newline_of(text) + indent_at(text, container.start)
    member = f"\n{label}{_dump(value, unit)}".replace("\n", below + unit)
    return splice(text, container.start + 1, container.end - 1, member + below)


def _unit(text: str) -> str:
    match = _INDENT.search(text)
    return match[1] if match else "  "


def _dump(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)


def _dump_beside(text: str, neighbour: Item, value: Any) -> str:
    """Write a value on several lines if its neighbour has a line of its own."""
    if begins_line(text, neighbour.start):
        return _dump(value, _unit(text))
    return _dump(value)


def _position(container: Node, step: str | int) -> int | None:
    if isinstance(step, int):
        return step
    last_positions = {item.names[0].text: index for index, item in enumerate(container.items)}
    return last_positions.get(step)


def _container(text: str, path: KeyPath) -> Node:
    if not path:
        return _container_at(text, skip(_GAP, text, 0))
    return _container_at(text, span_of(text, path).start)


def _container_at(text: str, start: int) -> Node:
    """Take one level apart, and no more, since a user's file can hold megabytes that are not ours."""
    items: list[Item] = []
    at = skip(_GAP, text, start + 1)
    while text[at] not in "]}":
        names: tuple[Name, ...] = ()
        value = at
        if text[start] == "{":
            end = skip(_SCALAR, text, at)
            names = (Name(json.loads(text[at:end]), at, end),)
            colon = skip(_GAP, text, end)
            value = skip(_GAP, text, colon + 1)
        items.append(Item(at, names, Node(value, _end_of(text, value))))
        at = next_item(text, items[-1].value.end, _GAP)
    return Node(start, at + 1, items)


def _end_of(text: str, start: int) -> int:
    depth = 0
    if text[start] in "[{":
        for token in _STRUCTURE.finditer(text, start):
            depth += _DEPTH_CHANGES.get(token[0], 0)
            if not depth:
                return token.end()
    return skip(_SCALAR, text, start)
