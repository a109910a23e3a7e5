"""Turning "this value becomes that one" into the fewest edits of a file's text."""

from collections.abc import Collection, Iterator
from typing import Any, Protocol

from apps.configfiles.data import Fields, KeyPath, Unparsable, canonical, dig, dotted, leaves, nested, same
from apps.configfiles.spans import Span
from apps.lib.aligning import Aligner
from apps.lib.errors import Refusal


class Syntax(Protocol):
    """A module that edits one kind of file. Every function but `parse` may assume that the text parses."""

    LANGUAGE: str

    def parse(self, text: str) -> Fields: ...

    def render(self, fields: Fields) -> str: ...

    def put(self, text: str, path: KeyPath, value: Any) -> str:
        """Replace a value, or add a key to a table that exists."""

    def insert(self, text: str, path: KeyPath, value: Any) -> str:
        """Add to a list, before the position that ends the path."""

    def remove(self, text: str, path: KeyPath) -> str: ...

    def comments(self, text: str) -> Iterator[Span]: ...

    def overridden(self, text: str) -> Iterator[Span]:
        """The values that a later key of the same name replaces."""


class TableSyntax(Syntax, Protocol):
    """One whose files hold several entries."""

    def rename(self, text: str, path: tuple[str, ...], name: str) -> str: ...

    def span_of(self, text: str, path: KeyPath) -> Span | None: ...

    def only(self, text: str, paths: Collection[KeyPath]) -> str:
        """These tables on the lines where they are, and every other line blank. The result parses."""


def assign(syntax: Syntax, text: str, path: KeyPath, value: Any) -> str:
    """Give `path` this value, or remove it for None. Refuses unless the result reads back as just that change."""
    data = syntax.parse(text)
    while value is not None and path and dig(data, path[:-1]) is None:
        path, value = path[:-1], nested(path[-1:], value)
    old = dig(data, path)
    if same(old, value):
        return text
    edited = syntax.remove(text, path) if value is None else _patch(syntax, text, path, old, value)
    return verified(syntax, edited, _with(data, path, value), path)


def verified(syntax: Syntax, text: str, expected: Fields, path: KeyPath) -> str:
    """Empty tables are not compared: in TOML, one that was only implied goes with its last member."""
    try:
        if _contents(syntax.parse(text)) == _contents(expected):
            return text
    except Unparsable:
        pass
    raise Refusal(f"{dotted(path) or 'This file'} cannot be changed without disturbing the rest. Edit it by hand.")


def first_comment_line(syntax: Syntax, text: str) -> int | None:
    comment = next(syntax.comments(text), None)
    return text.count("\n", 0, comment.start) + 1 if comment else None


def _contents(data: Fields) -> dict[KeyPath, str]:
    return {path: canonical(value) for path, value in leaves(data)}


def _with(data: Any, path: KeyPath, value: Any) -> Any:
    if not path:
        return value
    copy = data.copy()
    if len(path) == 1 and value is None:
        del copy[path[0]]
    else:
        copy[path[0]] = _with(dig(data, path[:1]), path[1:], value)
    return copy


def _patch(syntax: Syntax, text: str, path: KeyPath, old: Any, new: Any) -> str:
    if same(old, new):
        return text
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in new.items():
            here = (*path, key)
            text = _patch(syntax, text, here, old[key], value) if key in old else syntax.put(text, here, value)
        for key in [key for key in old if key not in new]:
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
