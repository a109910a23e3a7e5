"""A masking rule, and the quick look that spares it nearly all text.

Python's `re` takes a hundred times as long to look for many words at once as the Rust engine that pydantic has. That
one only says yes or no, so it decides which rules run, and `re` finds the places.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from pydantic_core import SchemaValidator, core_schema

Span = tuple[int, int]
Finder = Callable[[str], Iterable[Span | tuple[int, int, str]]]


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


class Rule(NamedTuple):
    """One way to find secrets. Possessive and atomic groups are wrong before Python 3.11.5, so no rule uses them."""

    kind: str  # What it finds, in words. A `{}` is filled with what `find` gives after the span.
    hint: str  # Matches every text in which `find` finds something, also JSON-escaped. It has no look-around.
    find: Finder


def finder(pattern: str, is_secret: Callable[[str], object] = bool) -> Finder:
    """Make a `find` that gives the pattern's group, or else its match, wherever that passes the test."""

    def find(text: str) -> Iterator[Span]:
        for match in re.finditer(pattern, text):
            group = match.lastindex or 0
            if is_secret(match[group]):
                yield match.span(group)

    return find


class Rules:
    """Rules in groups. In one, the hints would have more states than the engine keeps: it would be ten times slower."""

    def __init__(self, *groups: Sequence[Rule]) -> None:
        self._groups = []
        for group in groups:
            self._groups.append((matcher("|".join(rule.hint for rule in group)), group))

    def hinted(self, data: bytes) -> list[Rule]:
        """The rules that may find something in a text, given as ASCII."""
        rules = []
        for has_any_hint, group in self._groups:
            if has_any_hint(data):
                rules += [rule for rule in group if matcher(rule.hint)(data)]
        return rules


def as_ascii(text: str) -> bytes:
    """The text with `?` for any other character, so that offsets agree."""
    return text.encode("ascii", "replace")


@cache
def matcher(pattern: str) -> Callable[[bytes], bool]:
    """Make a test for a match in ASCII text. Unicode is off, so the engine refuses `.`, `\\S` and negated classes."""
    schema = core_schema.str_schema(pattern=f"(?-u){pattern}", regex_engine="rust-regex")
    return SchemaValidator(schema).isinstance_python
