"""Searching every session that a person may read, a page at a time."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from apps.accounts.models import User
from apps.core.bulk import IDS_PER_QUERY
from apps.core.fields import EpochMs
from apps.lib.errors import Invalid
from apps.search import filters, providers
from apps.search.matching import Matcher, Sample
from apps.search.query import Query
from apps.search.snippets import Marked, Snippet, marked, session_url, snippet_of_entry, snippet_of_hit
from apps.sessions.models import Session

SNIPPETS = 3
MOST_OTHERS = 50
TIME_LIMIT_S = 2.0

Order = Literal["best", "newest"]
Hits = list[tuple[str, providers.Hit]]


@dataclass(frozen=True, slots=True)
class Group:
    session: Session
    title: Marked
    url: str
    snippets: list[Snippet]
    matches: int | None  # None: more than the snippets, and not counted.

    @property
    def shown_snippets(self) -> list[Snippet]:
        """Without one that only repeats the title."""
        return [each for each in self.snippets if (each.kind, each.text) != (filters.TITLE, self.session.title)]


@dataclass(frozen=True, slots=True)
class Other:
    """A hit that belongs to no session, such as a config."""

    title: Marked
    snippet: Snippet


@dataclass(frozen=True, slots=True)
class Results:
    items: list[Group] = field(default_factory=list)
    next: str | None = None
    total: int | None = 0  # None: only reading on would tell.
    partial: bool = False  # Time ran out before the page was full. `next` carries on from there.
    shortened: bool = False
    others: list[Other] = field(default_factory=list)


class _Ranked(NamedTuple):
    rank: tuple[int, ...]  # Highest first. It ends with the id, so it can be a cursor.
    id: int
    step_count: int


@dataclass(slots=True)
class _Page:
    samples: dict[int, Sample] = field(default_factory=dict)
    last: _Ranked | None = None  # The last session that was settled, as a match or not.
    more: bool = False


def search(user: User, query: Query, *, limit: int, cursor: str | None = None, order: Order = "best") -> Results:
    if not query:
        return Results(shortened=query.shortened)
    deadline = time.monotonic() + TIME_LIMIT_S
    after = _rank_in(cursor)
    hits = _provided(user, query)
    # Whole words rank first. So where a common word fills the page, the many words that it is part of are not needed.
    for skip_common in (order == "best", False):
        matcher = Matcher(query, skip_common=skip_common)
        ranked = _ranked(user, matcher, hits, order)
        page = _fill(matcher, [each for each in ranked if not after or each.rank < after], hits, limit, deadline)
        if page.more or not matcher.skipped_common:
            break
    found = page.samples
    sessions = Session.objects.select_related("source__owner", "parent").in_bulk(found)
    total = len(ranked) if matcher.certain else None
    if not page.more and not cursor:
        total = len(found)
    return Results(
        items=[_group(sessions[pk], sample, hits.get(pk, []), query) for pk, sample in found.items() if pk in sessions],
        next="_".join(map(str, page.last.rank)) if page.last and page.more else None,
        total=total,
        partial=page.more and len(found) < limit,
        shortened=query.shortened,
        others=[] if cursor else [_other(*hit, query) for hit in hits.get(None, [])[:MOST_OTHERS]],
    )


def _fill(matcher: Matcher, waiting: list[_Ranked], hits: dict[int | None, Hits], limit: int, deadline: float) -> _Page:
    """Settles at least one session however late it is, so that paging always ends."""
    page = _Page()
    for each in waiting:
        if page.last and time.monotonic() > deadline:
            page.more = True
            break
        if sample := _sample(matcher, each, has_hits=each.id in hits):
            if len(page.samples) == limit:
                page.more = True
                break
            page.samples[each.id] = sample
        page.last = each
    return page


def _rank_in(cursor: str | None) -> tuple[int, ...] | None:
    try:
        return tuple(map(int, cursor.split("_"))) if cursor else None
    except ValueError:
        raise Invalid("cursor", "Not a cursor from this list. Start again without one.") from None


def _provided(user: User, query: Query) -> dict[int | None, Hits]:
    by_session: dict[int | None, Hits] = defaultdict(list)
    asked = {each.value.lower() for each in query.filters if each.name == "kind"}
    for kind, provider in providers.kinds().items():
        if filters.admits(query.filters, kind) and (query.terms or kind in asked):
            for hit in provider(user, query):
                if query.matches(hit.text if hit.session_id else f"{hit.title}\n{hit.text}"):
                    by_session[hit.session_id].append((kind, hit))
    if filters.narrows_sessions(query.filters):
        by_session.pop(None, None)
    return dict(by_session)


def _ranked(user: User, matcher: Matcher, hits: dict[int | None, Hits], order: Order) -> list[_Ranked]:
    sessions = filters.sessions_passing(matcher.query.filters, user, has_words=bool(matcher.query.terms))
    possible = matcher.possible_sessions()
    if possible is not None and len(possible) + len(hits) <= IDS_PER_QUERY:
        sessions = sessions.filter(pk__in=[*possible, *filter(None, hits)])
    excluded = matcher.surely_excluded()
    ranked = []
    for pk, active_ms, step_count in sessions.values_list("pk", EpochMs("active_at"), "step_count"):
        may_match = (possible is None or pk in possible) and matcher.may_match(pk)
        if pk in excluded or not (may_match or pk in hits):
            continue
        in_title = whole = partly = 0
        if order == "best":
            in_title, whole, partly = matcher.score(pk)
            if pk in hits:
                whole += len(hits[pk])
                partly = 0
        if whole or not matcher.skipped_common:
            ranked.append(_Ranked((int(in_title), whole, partly, active_ms, pk), pk, step_count))
    return sorted(ranked, reverse=True)


def _sample(matcher: Matcher, session: _Ranked, *, has_hits: bool) -> Sample | None:
    sample = matcher.sample(session.id, session.step_count, SNIPPETS) or (Sample([], 0) if has_hits else None)
    return None if sample and matcher.excludes(session.id, session.step_count) else sample


def _group(session: Session, sample: Sample, hits: Hits, query: Query) -> Group:
    """Hits from other apps always get a place, and leave one for the transcript."""
    provided = [snippet_of_hit(*hit, query) for hit in hits[: SNIPPETS - bool(sample.entries)]]
    entries = sorted(sample.entries[: SNIPPETS - len(provided)], key=lambda entry: entry.id)
    snippets = [*_distinct([snippet_of_entry(entry, query) for entry in entries]), *provided]
    matches = None if sample.count is None else sample.count + len(hits)
    first_step = next((entry.key for entry in entries if entry.key is not None), None)
    url = session_url(session.pk, query, first_step)
    return Group(session, marked(session.title, query.terms), url, snippets, matches)


def _distinct(snippets: list[Snippet]) -> list[Snippet]:
    """A call that was repeated is shown once, at its first try."""
    firsts: dict[tuple[str, str], Snippet] = {}
    for snippet in snippets:
        firsts.setdefault((snippet.label, snippet.text), snippet)
    return list(firsts.values())


def _other(kind: str, hit: providers.Hit, query: Query) -> Other:
    return Other(marked(hit.title, query.terms), snippet_of_hit(kind, hit, query))
