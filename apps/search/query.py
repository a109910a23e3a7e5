"""What was typed in the search box. Nothing is a syntax error: what is not a filter is text to find."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from apps.core.limits import UNSTORABLE
from apps.search.filters import Filter, is_filter
from apps.search.unfolding import Unfolder
from apps.search.words import fold

MAX_LENGTH = 1000
MAX_PARTS = 32

# A quote closes a phrase only before a space, and not if it pairs with one inside: "say "hi" now" needs no escapes.
_PHRASE = r'"(?P<quoted>(?:[^"]|"[^"]*")*?(?="(?: |$))|.*?)(?:"(?= |$)|$)'
_PART = re.compile(rf'(?P<minus>-(?=[\w"]))?(?:(?P<name>[a-zA-Z]+):(?=\S))?(?:{_PHRASE}|\S+)')


@dataclass(frozen=True)
class Term:
    """Text to find, wherever it occurs and whatever its case. A space stands for any white space."""

    text: str
    negated: bool = False
    typed: str = ""

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """For text that has been folded."""
        return re.compile(r"\s+".join(map(re.escape, self.folded.split())))

    def spans_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Where it starts and ends in a text that has not been folded, each time that it occurs."""
        unfolder = Unfolder(text)
        for match in self.pattern.finditer(fold(text)):
            yield unfolder.offset(match.start()), unfolder.offset(match.end())


@dataclass(frozen=True)
class Query:
    text: str
    parts: tuple[Term | Filter, ...]
    shortened: bool = False  # It was over a limit, and its end is ignored.

    def __bool__(self) -> bool:
        return bool(self.parts)

    @cached_property
    def terms(self) -> list[Term]:
        return [part for part in self.parts if isinstance(part, Term) and not part.negated]

    @cached_property
    def excluded(self) -> list[Term]:
        return [part for part in self.parts if isinstance(part, Term) and part.negated]

    @cached_property
    def filters(self) -> list[Filter]:
        return [part for part in self.parts if isinstance(part, Filter)]

    def matches(self, text: str) -> bool:
        """Whether the text has every wanted term and no excluded one."""
        folded = fold(text)
        return all(bool(term.pattern.search(folded)) != term.negated for term in (*self.terms, *self.excluded))

    def without(self, unwanted: Term | Filter) -> str:
        return " ".join(part.typed for part in self.parts if part != unwanted)


def parse(typed: str) -> Query:
    text = " ".join(UNSTORABLE.sub("\ufffd", typed[:MAX_LENGTH]).split())
    parts = list(dict.fromkeys(part for match in _PART.finditer(text) if (part := _part(match))))
    return Query(text, tuple(parts[:MAX_PARTS]), len(typed) > MAX_LENGTH or len(parts) > MAX_PARTS)


def _part(match: re.Match[str]) -> Term | Filter | None:
    typed, negated, name = match[0], bool(match["minus"]), (match["name"] or "").lower()
    bare = typed[negated:]
    value = bare[len(name) + bool(name) :] if match["quoted"] is None else match["quoted"].strip()
    if name and is_filter(name, value):
        return Filter(name, value, negated, typed)
    text = bare if name else value
    return Term(text, negated, typed) if text else None
