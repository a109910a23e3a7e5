"""JSON that may hold comments, edited by position."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from apps.configfiles.data import Fields, KeyPath, Unparsable, plain
from apps.configfiles.spans import (
    Item,
    Name,
    Node,
    Span,
    begins_line,
    indent_at,
    insert_item,
    line_end,
    line_start,
    newline_of,
    only_line_ends,
    remove_item,
    skip,
    splice,
)
from apps.lib.secrets import MASK

LANGUAGE = "json"

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
_GAP = re.compile(rf"(?:\s|{_COMMENT})*")
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|{_COMMENT}")
_SCALAR = re.compile(rf"{_STRING}|[\w.+-]+")
_STRUCTURE = re.compile(rf"{_STRING}|{_COMMENT}|[\[\]{{}}]")
_INDENT = re.compile(r'\n([ \t]+)"')


def parse(text: str) -> Fields:
    try:
        fields = plain(_loads(text)) if text.strip() else {}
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
    text = text if text.strip() else "{}\n"
    container = _container(text, path[:-1])
    index = _position(container, path[-1])
    if index is None:
        return _add(text, container, _place_for_key(text, container), f"{_dump(path[-1])}: ", value)
    item = container.items[index]
    laid_out = _dump(value, _unit(text) if begins_line(text, item.start) else None)
    laid_out = laid_out.replace("\n", newline_of(text) + indent_at(text, item.start))
    return splice(text, item.value.start, item.value.end, laid_out)


def insert(text: str, path: KeyPath, value: Any) -> str:
    return _add(text, _container(text, path[:-1]), int(path[-1]), "", value)


def remove(text: str, path: KeyPath) -> str:
    # A key that is there twice goes twice, or the first would come into force.
    while (index := _position(container := _container(text, path[:-1]), path[-1])) is not None:
        text = remove_item(text, container, index, _GAP)
        if isinstance(path[-1], int):
            break
    return text


def rename(text: str, path: tuple[str, ...], name: str) -> str:
    for item in reversed(_container(text, path[:-1]).items):
        if item.names[0].text == path[-1]:
            text = splice(text, item.names[0].start, item.names[0].end, _dump(name))
    return text


def span_of(text: str, path: KeyPath) -> Span:
    value = _item(text, path).value
    return Span(value.start, value.end)


def only(text: str, paths: Collection[KeyPath]) -> str:
    """These members, and the tables around them, on the lines where they are. Every other line is blank."""
    pieces = []
    done = 0
    for start, end in _way_to(text, _container(text, ()), paths) if text.strip() else ():
        indent = indent_at(text, start) if "\n" in text[done:start] else ""
        pieces += [only_line_ends(text[done:start]), indent, text[start:end]]
        done = end
    return "".join(pieces) + only_line_ends(text[done:])


def comments(text: str) -> Iterator[Span]:
    for match in _STRING_OR_COMMENT.finditer(text):
        if not match[0].startswith('"'):
            yield Span(match.start(), match.start() + len(match[0].removesuffix("\r")))


def overridden(text: str) -> Iterator[Span]:
    """The values that a later key of the same name replaces."""
    starts = [skip(_GAP, text, 0)] if text.strip() else []
    for start in starts:
        container = _container_at(text, start)
        last = {item.names[0].text: item for item in container.items if item.names}
        for item in container.items:
            if item.names and last[item.names[0].text] is not item:
                yield Span(item.value.start, item.value.end)
            elif text[item.value.start] in "[{":
                starts.append(item.value.start)


def _way_to(text: str, container: Node, paths: Collection[KeyPath]) -> Iterator[Span]:
    """The members at these paths, with the braces, keys and commas that lead to them."""
    wanted = {path[0] for path in paths}
    ends = {path[0] for path in paths if len(path) == 1}
    items = [item for item in container.items if item.names[0].text in wanted]
    items = [item for item in items if item.names[0].text in ends or text[item.value.start] == "{"]
    yield Span(container.start, container.start + 1)
    for item in items:
        below = [path[1:] for path in paths if path[0] == item.names[0].text]
        if item.names[0].text in ends:
            yield Span(item.start, item.value.end)
        else:
            yield Span(item.start, item.value.start)
            yield from _way_to(text, _container_at(text, item.value.start), below)
        if item is not items[-1]:
            comma = skip(_GAP, text, item.value.end)
            yield Span(comma, comma + 1)
    yield Span(container.end - 1, container.end)


def _loads(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return json.loads(
            _STRING_OR_COMMENT.sub(lambda m: m[0] if m[0][0] == '"' else only_line_ends(m[0]) + " ", text)
        )


def _place_for_key(text: str, container: Node) -> int:
    """The end of a table, unless a masked line would need a comma there: no patch could quote that line."""
    if not container.items:
        return 0
    end = container.items[-1].value.end
    is_masked = MASK in text[line_start(text, end) : line_end(text, end)]
    return len(container.items) - is_masked


def _add(text: str, container: Node, index: int, label: str, value: Any) -> str:
    unit = _unit(text)
    if container.items:
        own_lines = begins_line(text, container.items[min(index, len(container.items) - 1)].start)
        return insert_item(text, container, index, label + _dump(value, unit if own_lines else None), _GAP)
    if not label or text[container.start + 1 : container.end - 1].strip():
        return insert_item(text, container, 0, label + _dump(value), _GAP)
    below = newline_of(text) + indent_at(text, container.start)
    member = f"\n{label}{_dump(value, unit)}".replace("\n", below + unit)
    return splice(text, container.start + 1, container.end - 1, member + below)


def _unit(text: str) -> str:
    match = _INDENT.search(text)
    return match[1] if match else "  "


def _dump(value: Any, indent: str | None = None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False)


def _position(container: Node, step: str | int) -> int | None:
    if isinstance(step, int):
        return step
    return next((i for i, item in reversed(list(enumerate(container.items))) if item.names[0].text == step), None)


def _item(text: str, path: KeyPath) -> Item:
    container = _container(text, path[:-1])
    return container.items[_position(container, path[-1]) or 0]


def _container(text: str, path: KeyPath) -> Node:
    return _container_at(text, _item(text, path).value.start if path else skip(_GAP, text, 0))


def _container_at(text: str, start: int) -> Node:
    """Only one level is taken apart, since a user's file can hold megabytes that are not ours."""
    items: list[Item] = []
    at = skip(_GAP, text, start + 1)
    while text[at] not in "]}":
        names: tuple[Name, ...] = ()
        value = at
        if text[start] == "{":
            end = skip(_SCALAR, text, at)
            names = (Name(json.loads(text[at:end]), at, end),)
            value = skip(_GAP, text, skip(_GAP, text, end) + 1)
        items.append(Item(at, names, Node(value, _end_of(text, value))))
        at = skip(_GAP, text, items[-1].value.end)
        at = skip(_GAP, text, at + 1) if text[at] == "," else at
    return Node(start, at + 1, items)


def _end_of(text: str, start: int) -> int:
    depth = 0
    if text[start] in "[{":
        for token in _STRUCTURE.finditer(text, start):
            depth += (token[0] in "[{") - (token[0] in "]}")
            if not depth:
                return token.end()
    return skip(_SCALAR, text, start)
