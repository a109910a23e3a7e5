"""A line of context around a match, with the places to mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from apps.search.entries import Entry
from apps.search.providers import Hit
from apps.search.query import Query, Term
from apps.search.unfolding import Unfolder
from apps.search.words import fold
from apps.sessions.ids import session_id_of
from apps.sessions.marking import Span, marks_in
from apps.stores.records import Kind, Status

BEFORE, LENGTH = 60, 220


@dataclass(frozen=True, slots=True)
class Marked:
    text: str
    marks: list[Span]

    @property
    def pieces(self) -> list[tuple[str, bool]]:
        """The text in order, each piece with whether it is marked."""
        cuts = [0, *(edge for mark in self.marks for edge in mark), len(self.text)]
        return [(self.text[cuts[at] : cuts[at + 1]], bool(at % 2)) for at in range(len(cuts) - 1)]


@dataclass(frozen=True, slots=True)
class Snippet(Marked):
    kind: str
    label: str
    url: str
    step_key: str | None = None
    position: int | None = None
    failed: bool = False


def marked(text: str, terms: Sequence[Term]) -> Marked:
    """For short text, such as a title."""
    return Marked(text, marks_in(text, terms))


def snippet_of_entry(entry: Entry, query: Query) -> Snippet:
    failed = entry.status == Status.FAILED
    held = [sum(bool(term.pattern.search(folded)) for term in query.terms) for folded in entry.folded]
    in_output = held[1] > held[0] or not entry.texts[0]
    line = _excerpt(entry.texts[in_output], entry.folded[in_output], query.terms)
    label = entry.kind.capitalize()
    if entry.kind == Kind.CALL:
        label = " · ".join(entry.name.removeprefix("mcp__").split("__")) or label
        label += " output" if in_output else ""
    url = session_url(session_id_of(entry.id), query, entry.key)
    return Snippet(line.text, line.marks, entry.kind, label, url, entry.key, entry.position or None, failed)


def snippet_of_hit(kind: str, hit: Hit, query: Query) -> Snippet:
    line = _excerpt(hit.text, fold(hit.text), query.terms)
    return Snippet(line.text, line.marks, kind, hit.label, hit.url, hit.step_key)


def session_url(session_id: int, query: Query, step_key: str | None = None) -> str:
    step = {} if step_key is None else {"step": step_key}
    return f"/sessions/{session_id}/?{urlencode({**step, 'q': query.text})}"


def _excerpt(text: str, folded: str, terms: Sequence[Term]) -> Marked:
    longest_first = sorted(terms, key=lambda term: -len(term.text))
    match = next(filter(None, (_best_match(term, folded) for term in longest_first)), None)
    at, until = map(Unfolder(text).offset, match.span()) if match else (0, 0)
    start, end = max(0, at - BEFORE), max(until, max(0, at - BEFORE) + LENGTH)
    if start and (space := re.search(r"\s", text[start:at])):
        start += space.end()
    line = " ".join(text[start:end].split())
    return marked("…" * bool(start) + line + "…" * (end < len(text)), terms)


def _best_match(term: Term, folded: str) -> re.Match[str] | None:
    """The first that is not inside a longer word, else the first."""
    first = None
    for tried, match in enumerate(term.pattern.finditer(folded)):
        start, end = match.span()
        if not (folded[start - 1 : start].isalnum() or folded[end : end + 1].isalnum()):
            return match
        first = first or match
        if tried > 100:
            break
    return first
