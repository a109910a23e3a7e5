"""Editing TOML by position. It reads TOML 1.1, and adds nothing that a 1.0 reader would refuse.

tomlkit would drop the comment below a deleted table, and put LF into a CRLF file.
"""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

import tomli

from apps.configfiles.data import Fields, KeyPath, Unparsable, dotted, plain
from apps.configfiles.items import Node, insert_item, remove_item
from apps.configfiles.spans import Span, blanked, insert_lines, line_start, newline_of, splice
from apps.configfiles.toml_outline import GAP, STRING_OR_COMMENT, Statement, keys_of, outline
from apps.lib.errors import Invalid

_BARE = re.compile(r"[A-Za-z0-9_-]+")
_NEEDS_ESCAPE_IN_LINES = re.compile(r'[\x00-\x08\x0b-\x1f\x7f\\]|"(?=""|\Z)')


def parse(text: str) -> Fields:
    try:
        fields: Fields = plain(tomli.loads(text))
    except tomli.TOMLDecodeError as error:
        raise Unparsable(f"not valid TOML ({error.msg})", error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise Unparsable(f"not valid TOML ({error})") from None
    return fields


def render(fields: Fields) -> str:
    return _section((), fields, "").lstrip("\n")


def put(text: str, path: KeyPath, value: Any) -> str:
    statements = outline(text)
    node, rest = _inline(statements, path)
    if node and rest:
        return insert_item(text, node, len(node.items), f"{_keys(rest)} = {_value(value, path)}", GAP)
    if node:
        new = _value_or_lines(value, path, literal=text[node.start] == "'")
        return splice(text, node.start, node.end, new.replace("\n", newline_of(text)))
    if _under(statements, path):
        text = remove(text, path)
        statements = outline(text)
    parent = path[:-1]
    family = _under(statements, parent)
    end = family[-1].end if family and parent else len(text)
    siblings = [each for each in family if len(each.section) <= len(parent)]
    is_dotted = any(len(each.section) < len(parent) for each in siblings)
    if _is_section(value) and not is_dotted:
        return _add_section(text, end, _sections(path, value))
    if siblings:
        last = siblings[-1]
        indent = text[last.start : last.names[0].start] if last.value else ""
        pair = f"{_keys(path[len(last.section) :])} = {_value_or_lines(value, path)}"
        return insert_lines(text, last.end, f"{indent}{pair}\n")
    if not parent:
        return insert_lines(text, 0, _section((), {str(path[0]): value}, ""))
    return _add_section(text, end, _sections(parent, {path[-1]: value}))


def insert(text: str, path: KeyPath, value: Any) -> str:
    statements = outline(text)
    node, _ = _inline(statements, path[:-1])
    if node:
        return insert_item(text, node, int(path[-1]), _value(value, path), GAP)
    if not isinstance(value, dict):
        raise Invalid(dotted(path[:-1]), "Every item of this list must be a table.")
    section = _sections(path[:-1], [value])
    if following := _under(statements, path):
        return insert_lines(text, following[0].start, section.lstrip("\n") + "\n")
    return _add_section(text, _under(statements, path[:-1])[-1].end, section)


def remove(text: str, path: KeyPath) -> str:
    """Remove a value. Comments on lines of their own stay, since there is no telling what they are about."""
    if doomed := _under(outline(text), path):
        for statement in reversed(doomed):
            start = statement.start
            above = line_start(text, max(start - 1, 0))
            if not statement.value and not text[above:start].strip():
                start = above
            if statement.end == len(text) and not text.endswith("\n"):
                start = len(text[:start].removesuffix("\n").removesuffix("\r"))
            text = splice(text, start, min(statement.end, len(text)))
        return text
    while members := list(_members(outline(text), path)):  # A dotted key may have several.
        node, index, _ = members[0]
        text = remove_item(text, node, index, GAP)
        if isinstance(path[-1], int):
            break
    return text


def rename(text: str, path: tuple[str, ...], name: str) -> str:
    statements = outline(text)
    names = [node.items[index].names[at] for node, index, at in _members(statements, path)]
    for statement in _under(statements, path):
        at = len(path) - 1
        if statement.value:
            at -= len(statement.section)
        if at >= 0:
            names.append(statement.names[at])
    for old in sorted(names, key=lambda each: -each.start):
        text = splice(text, old.start, old.end, _keys((name,)))
    return text


def span_of(text: str, path: KeyPath) -> Span | None:
    statements = outline(text)
    if own := _under(statements, path):
        first = statements.index(own[0])
        if statements[first : first + len(own)] != own:
            return None
        return Span(own[0].start, len(text[: own[-1].end].rstrip("\r\n")))
    node, rest = _inline(statements, path)
    if node and not rest:
        return Span(node.start, node.end)
    return None


def only(text: str, paths: Collection[KeyPath]) -> str:
    pieces = []
    done = 0
    for statement in outline(text):
        if any(statement.path[: len(path)] == path for path in paths):
            pieces += [blanked(text[done : statement.start]), text[statement.start : statement.end]]
            done = statement.end
    return "".join(pieces) + blanked(text[done:])


def comments(text: str) -> Iterator[Span]:
    for match in STRING_OR_COMMENT.finditer(text):
        if match[0].startswith("#"):
            yield Span(*match.span())


def overridden(text: str) -> Iterator[Span]:
    return iter(())  # TOML allows no key twice.


def _under(statements: list[Statement], path: KeyPath) -> list[Statement]:
    return [each for each in statements if each.path[: len(path)] == path]


def _inline(statements: list[Statement], path: KeyPath) -> tuple[Node | None, KeyPath]:
    """Find the deepest value on the way to `path`, and what is left of the path from there."""
    for statement in statements:
        if statement.value and path[: len(statement.path)] == statement.path:
            return _descend(statement.value, path[len(statement.path) :])
    return None, path


def _descend(node: Node, rest: KeyPath) -> tuple[Node, KeyPath]:
    for index, item in enumerate(node.items):
        keys = keys_of(item.names) or (index,)
        if rest[: len(keys)] == keys:
            return _descend(item.value, rest[len(keys) :])
    return node, rest


def _members(statements: list[Statement], path: KeyPath) -> Iterator[tuple[Node, int, int]]:
    """Find the inline items at or under `path`: their container, their position, and which name ends the path."""
    node, rest = _inline(statements, path[:-1])
    if not node:
        return
    rest = (*rest, path[-1])
    for index, item in enumerate(node.items):
        keys = keys_of(item.names) or (index,)
        if keys[: len(rest)] == rest:
            yield node, index, len(rest) - 1


def _add_section(text: str, at: int, section: str) -> str:
    return insert_lines(text, at, section if at else section.lstrip("\n"))


def _is_section(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(each, dict) for each in value)
    return isinstance(value, dict)


def _sections(path: KeyPath, value: Any) -> str:
    if isinstance(value, list):
        return "".join(_section(path, each, f"\n[[{_keys(path)}]]\n") for each in value)
    if value and all(map(_is_section, value.values())):
        return _section(path, value, "")  # The headers below imply this one.
    return _section(path, value, f"\n[{_keys(path)}]\n")


def _section(path: KeyPath, fields: Fields, header: str) -> str:
    pairs = ""
    below = ""
    for key, value in fields.items():
        if _is_section(value):
            below += _sections((*path, key), value)
        else:
            pairs += f"{_keys((key,))} = {_value_or_lines(value, (*path, key))}\n"
    return header + pairs + below


def _keys(path: KeyPath) -> str:
    names = []
    for key in path:
        if isinstance(key, str):
            names.append(key if _BARE.fullmatch(key) else _value(key, path))
    return ".".join(names)


def _value_or_lines(value: Any, path: KeyPath, *, literal: bool = False) -> str:
    """Write a value, and a text of several lines as those lines."""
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
