"""Finding the steps of one session that match a query, in the order of the transcript."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from apps.search import results
from apps.search.entries import read_entries
from apps.search.matching import Matcher
from apps.search.query import Query
from apps.search.snippets import Snippet, snippet_of_entry
from apps.sessions.ids import id_range
from apps.sessions.models import Session


@dataclass(frozen=True, slots=True)
class Found:
    ids: list[int] = field(default_factory=list)
    partial: bool = False  # Time ran out, and some steps were not read.
    apart: bool = False  # No step has all the terms, so these have any of them.


def find_steps(session: Session, query: Query) -> Found:
    """Here `-word` leaves out steps, and filters that pick sessions are ignored."""
    if not query:
        return Found()
    matcher, deadline = Matcher(query, id_range(session.pk)), time.monotonic() + results.TIME_LIMIT_S
    ids = matcher.steps_to_read(session.pk, session.step_count, together=True)
    sure = matcher.sure_steps(session.pk).intersection(ids) if query.terms or query.excluded else set(ids)
    found, partial = _confirmed([each for each in ids if each not in sure], query, all, deadline)
    if sure or found or partial or len(query.terms) < 2:
        return Found(sorted([*sure, *found]), partial)
    ids = matcher.steps_to_read(session.pk, session.step_count, together=False)
    found, partial = _confirmed(ids, query, any, deadline)
    return Found(found, partial, apart=bool(found))


def snippets_of(ids: list[int], query: Query) -> list[Snippet]:
    return [snippet_of_entry(entry, query) for entry in read_entries(ids)]


def _confirmed(
    ids: list[int], query: Query, enough: Callable[[Iterable[bool]], bool], deadline: float
) -> tuple[list[int], bool]:
    found = []
    for entry in read_entries(ids):
        if enough(map(entry.holds, query.terms)) and not any(map(entry.holds, query.excluded)):
            found.append(entry.id)
        if time.monotonic() > deadline:
            return found, entry.id != ids[-1]
    return found, False
