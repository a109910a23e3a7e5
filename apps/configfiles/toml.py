"""TOML, edited by position. tomlkit would drop the comment below a deleted table and put LF into a CRLF file."""

import json
import re
import tomllib
from collections.abc import Collection, Iterator
from typing import Any

from apps.configfiles.data import Fields, KeyPath, Unparsable, dotted, plain
from apps.configfiles.spans import (
    Node,
    Span,
    insert_item,
    insert_lines,
    line_start,
    newline_of,
    only_line_ends,
    remove_item,
    splice,
)
from apps.configfiles.toml_outline import GAP, STRING_OR_COMMENT, Statement, outline
from apps.lib.errors import Invalid

LANGUAGE = "toml"

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_NEEDS_ESCAPE_IN_LINES = re.compile(r'[\x00-\x08\x0b-\x1f\x7f\\]|"(?=""|\Z)')
_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")


def parse(text: str) -> Fields:
    try:
        fields: Fields = plain(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        place = _PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else None
        raise Unparsable(f"not valid TOML ({_PLACE.sub('', str(error))})", line) from None
    return fields


def render(fields: Fields) -> str:
    return _section((), fields, "").lstrip("\n")


def put(text: str, path: KeyPath, value: Any) -> str:
    statements = outline(text)
    if inline := _inline(statements, path):
        node, rest = inline
        if not rest:
            new = _value_or_lines(value, path, literal=text[node.start] == "'")
            return splice(text, node.start, node.end, new.replace("\n", newline_of(text)))
        return insert_item(text, node, len(node.items), f"{_keys(rest)} = {_value(value, path)}", GAP)
    if _under(statements, path):
        text = remove(text, path)
        statements = outline(text)
    parent = path[:-1]
    family = _under(statements, parent)
    siblings = [each for each in family if len(each.section) <= len(parent)]
    is_dotted = any(len(each.section) < len(parent) for each in siblings)
    if _is_section(value) and not is_dotted:
        return _add_section(text, family[-1].end if family and parent else len(text), _sections(path, value))
    if siblings:
        last = siblings[-1]
        indent = text[last.start : last.names[0].start] if last.value else ""
        pair = f"{_keys(path[len(last.section) :])} = {_value_or_lines(value, path)}"
        return insert_lines(text, last.end, f"{indent}{pair}\n")
    if not parent:
        return insert_lines(text, 0, _section((), {str(path[0]): value}, ""))
    return _add_section(text, family[-1].end if family else len(text), _sections(parent, {path[-1]: value}))


def insert(text: str, path: KeyPath, value: Any) -> str:
    statements = outline(text)
    if inline := _inline(statements, path[:-1]):
        return insert_item(text, inline[0], int(path[-1]), _value(value, path), GAP)
    if not isinstance(value, dict):
        raise Invalid(dotted(path[:-1]), "Every item of this list must be a table.")
    section = _sections(path[:-1], [value])
    if following := _under(statements, path):
        return insert_lines(text, following[0].start, section.lstrip("\n") + "\n")
    return _add_section(text, _under(statements, path[:-1])[-1].end, section)


def remove(text: str, path: KeyPath) -> str:
    """Comments on lines of their own stay, since there is no telling what they are about."""
    statements = outline(text)
    if doomed := _under(statements, path):
        for statement in reversed(doomed):
            start, above = statement.start, line_start(text, max(statement.start - 1, 0))
            if not statement.value and not text[above:start].strip():
                start = above
            if statement.end == len(text) and not text.endswith("\n"):
                start = len(text[:start].removesuffix("\n").removesuffix("\r"))
            text = splice(text, start, min(statement.end, len(text)))
        return text
    while members := _members(outline(text), path):
        text = remove_item(text, members[0][0], members[0][1], GAP)
        if isinstance(path[-1], int):
            break
    return text


def rename(text: str, path: tuple[str, ...], name: str) -> str:
    statements = outline(text)
    names = [node.items[index].names[at] for node, index, at in _members(statements, path)]
    for statement in _under(statements, path):
        at = len(path) - 1 - (len(statement.section) if statement.value else 0)
        names += [statement.names[at]] if at >= 0 else []
    for old in sorted(names, key=lambda each: -each.start):
        text = splice(text, old.start, old.end, _keys((name,)))
    return text


def span_of(text: str, path: KeyPath) -> Span | None:
    """Where a value is written. None if other values lie between its parts."""
    statements = outline(text)
    if own := _under(statements, path):
        first = statements.index(own[0])
        is_together = statements[first : first + len(own)] == own
        end = len(text[: own[-1].end].rstrip("\r\n"))
        return Span(own[0].start, end) if is_together else None
    inline = _inline(statements, path)
    return Span(inline[0].start, inline[0].end) if inline and not inline[1] else None


def only(text: str, paths: Collection[KeyPath]) -> str:
    """These tables on the lines where they are, and every other line blank."""
    pieces = []
    done = 0
    for statement in outline(text):
        if any(statement.path[: len(path)] == path for path in paths):
            pieces += [only_line_ends(text[done : statement.start]), text[statement.start : statement.end]]
            done = statement.end
    return "".join(pieces) + only_line_ends(text[done:])


def comments(text: str) -> Iterator[Span]:
    return (Span(*match.span()) for match in STRING_OR_COMMENT.finditer(text) if match[0].startswith("#"))


def overridden(text: str) -> Iterator[Span]:
    """TOML allows no key twice."""
    return iter(())


def _under(statements: list[Statement], path: KeyPath) -> list[Statement]:
    return [each for each in statements if each.path[: len(path)] == path]


def _inline(statements: list[Statement], path: KeyPath) -> tuple[Node, KeyPath] | None:
    """The deepest value on the way to `path`, and what is left of the path from there."""
    for statement in statements:
        if statement.value and path[: len(statement.path)] == statement.path:
            return _descend(statement.value, path[len(statement.path) :])
    return None


def _descend(node: Node, rest: KeyPath) -> tuple[Node, KeyPath]:
    for index, item in enumerate(node.items):
        keys = tuple(name.text for name in item.names) or (index,)
        if rest[: len(keys)] == keys:
            return _descend(item.value, rest[len(keys) :])
    return node, rest


def _members(statements: list[Statement], path: KeyPath) -> list[tuple[Node, int, int]]:
    """The inline items at or under `path`: their container, their position, and which name ends the path."""
    if not (inline := _inline(statements, path[:-1])):
        return []
    node, rest = inline[0], (*inline[1], path[-1])
    return [
        (node, index, len(rest) - 1)
        for index, item in enumerate(node.items)
        if (tuple(name.text for name in item.names) or (index,))[: len(rest)] == rest
    ]


def _add_section(text: str, at: int, section: str) -> str:
    return insert_lines(text, at, section if at else section.lstrip("\n"))


def _is_section(value: Any) -> bool:
    tables = value if isinstance(value, list) else [value]
    return bool(tables) and all(isinstance(each, dict) for each in tables)


def _sections(path: KeyPath, value: Any) -> str:
    if isinstance(value, list):
        return "".join(_section(path, each, f"\n[[{_keys(path)}]]\n") for each in value)
    is_implied = value and all(map(_is_section, value.values()))
    return _section(path, value, "" if is_implied else f"\n[{_keys(path)}]\n")


def _section(path: KeyPath, fields: Fields, header: str) -> str:
    pairs = (f"{_keys((k,))} = {_value_or_lines(v, (*path, k))}\n" for k, v in fields.items() if not _is_section(v))
    below = (_sections((*path, key), value) for key, value in fields.items() if _is_section(value))
    return "".join([header, *pairs, *below])


def _keys(path: KeyPath) -> str:
    return ".".join(key if _BARE.fullmatch(key) else _value(key, path) for key in path if isinstance(key, str))


def _value_or_lines(value: Any, path: KeyPath, *, literal: bool = False) -> str:
    """A text of several lines is written as those lines."""
    if not isinstance(value, str) or "\n" not in value:
        return _value(value, path, literal=literal)
    if literal and "'''" not in f"{value}''" and value.replace("\n", "").replace("\t", "").isprintable():
        return f"'''\n{value}'''"
    lines = _NEEDS_ESCAPE_IN_LINES.sub(lambda match: _value(match[0], path)[1:-1], value)
    return f'"""\n{lines}"""'


def _value(value: Any, path: KeyPath, *, literal: bool = False) -> str:
    if value is None or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        raise Invalid(str(path[-1]), "TOML cannot hold this value.")
    if isinstance(value, dict):
        pairs = ", ".join(f"{_keys((key,))} = {_value(item, path)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    if isinstance(value, list):
        return f"[{', '.join(_value(item, path) for item in value)}]"
    if literal and isinstance(value, str) and value.isprintable() and "'" not in value:
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
