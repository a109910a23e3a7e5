"""A masking rule, and the quick look that spares it nearly all text.

Python's `re` takes a hundred times as long as RE2 to look for many words at once. So one pass of RE2 decides which
rules run, and `re`, which has look-around, finds the places.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import re2  # type: ignore[import-untyped]

MOST_HINT_BYTES = 64 << 20  # With RE2's default, it would keep forgetting its states and be four times slower.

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


def matcher(*patterns: str) -> Callable[[str], list[int]]:
    """Make a function that gives the numbers of the patterns that a text has a match for, in one pass."""
    options = re2.Options()
    options.max_mem = MOST_HINT_BYTES
    options.encoding = re2.Options.Encoding.LATIN1
    search_set = re2.Set.SearchSet(options)
    for pattern in patterns:
        search_set.Add(pattern)
    search_set.Compile()
    return lambda text: search_set.Match(as_ascii(text)) or []


def as_ascii(text: str) -> bytes:
    """The text with `?` for any other character, so that offsets agree."""
    return text.encode("ascii", "replace")
