"""Turning "this value becomes that one" into the fewest edits of a file's text."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any, Protocol

from apps.configfiles.data import Fields, KeyPath, Unparsable, canonical, dig, dotted, leaves, same, without
from apps.configfiles.spans import Span
from apps.lib.aligning import Aligner
from apps.lib.errors import Refusal


class Syntax(Protocol):
    """A module that edits one kind of file. Every function but `parse` may assume that the text parses."""

    def parse(self, text: str) -> Fields: ...

    def render(self, fields: Fields) -> str: ...

    def put(self, text: str, path: KeyPath, value: Any) -> str:
        """Replace a value, or add a key to a table that exists."""

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        """Add to a list, before the position that ends the path."""

    def remove(self, text: str, path: KeyPath) -> str: ...

    def comments(self, text: str) -> Iterator[Span]: ...

    def overridden(self, text: str) -> Iterator[Span]:
        """Find the values that a later key of the same name replaces."""


class TableSyntax(Syntax, Protocol):
    """A syntax whose files hold several entries."""

    def rename(self, text: str, path: tuple[str, ...], name: str) -> str: ...

    def span_of(self, text: str, path: KeyPath) -> Span | None:
        """Find where a value is written. None if other values lie between its parts."""

    def only(self, text: str, paths: Collection[KeyPath]) -> str:
        """Keep these tables on the lines where they are, and blank every other line. The result parses."""


def assign(syntax: Syntax, text: str, path: KeyPath, value: Any) -> str:
    """Give `path` this value, or remove it for None. Refuses unless the result reads back as just that change."""
    data = syntax.parse(text)
    while value is not None and path and dig(data, path[:-1]) is None:
        value = {path[-1]: value}
        path = path[:-1]
    old = dig(data, path)
    if same(old, value):
        return text
    if value is None:
        del dig(data, path[:-1])[path[-1]]
        return verified(syntax, syntax.remove(text, path), data, path)
    if path:
        dig(data, path[:-1])[path[-1]] = value
    return verified(syntax, _patch(syntax, text, path, old, value), data if path else value, path)


def verified(syntax: Syntax, text: str, expected: Fields, path: KeyPath) -> str:
    """Return the text if it parses as expected. Empty tables do not count: in TOML an implied one goes when emptied."""
    with suppress(Unparsable):
        if _contents(syntax.parse(text)) == _contents(expected):
            return text
    raise Refusal(f"{dotted(path) or 'This file'} cannot be changed without disturbing the rest. Edit it by hand.")


def _contents(data: Fields) -> dict[KeyPath, str]:
    return {path: canonical(value) for path, value in leaves(data)}


def _patch(syntax: Syntax, text: str, path: KeyPath, old: Any, new: Any) -> str:
    if same(old, new):
        return text
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            if key in old:
                text = _patch(syntax, text, (*path, key), old[key], value)
            else:
                text = syntax.put(text, (*path, key), value)
        for key in without(old, *new):
            text = syntax.remove(text, (*path, key))
        return text
    if isinstance(old, list) and isinstance(new, list):
        return _patch_list(syntax, text, path, old, new)
    return syntax.put(text, path, new)


def _patch_list(syntax: Syntax, text: str, path: KeyPath, old: list[Any], new: list[Any]) -> str:
    matcher = Aligner(list(map(canonical, old)), list(map(canonical, new)), autojunk=False)
    # From the end, so that the positions still to come stay as they were.
    for _, start, end, first, last in reversed(matcher.get_opcodes()):
        paired = min(end - start, last - first)
        for position in reversed(range(start + paired, end)):
            text = syntax.remove(text, (*path, position))
        for offset in range(paired, last - first):
            text = syntax.insert(text, (*path, start + offset), new[first + offset])
        for offset in range(paired):
            text = _patch(syntax, text, (*path, start + offset), old[start + offset], new[first + offset])
    return text
