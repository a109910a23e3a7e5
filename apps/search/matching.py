"""Deciding which steps of a session match a query: the index proposes, and the stored text confirms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice

from django.db.models import Q

from apps.search import filters
from apps.search.candidates import Candidates, Ids, common_to, look_up
from apps.search.engines import EVERYWHERE, Span
from apps.search.entries import Entry, read_entries
from apps.search.query import Query, Term
from apps.sessions.ids import packed_id
from apps.sessions.models import Step


@dataclass(frozen=True, slots=True)
class Sample:
    entries: list[Entry]
    count: int | None  # Of all that match. None: more than these, and only reading them all would tell.


class Matcher:
    """A session matches if it holds every term. Its hits are the steps with all of them, else those with any."""

    def __init__(self, query: Query, span: Span = EVERYWHERE, *, skip_common: bool = False) -> None:
        self.query = query
        terms = (*query.terms, *query.excluded)
        self._each = {term: look_up(term, span, skip_common=skip_common and not term.negated) for term in terms}
        self.skipped_common = any(each.skipped for each in self._each.values())
        self._titles_count = filters.admits(query.filters, filters.TITLE)
        condition = filters.step_condition(query.filters, span, has_words=bool(query.terms))
        self._allowed = _steps_passing(condition, span) if condition else None
        self._together = common_to([self._each[term] for term in query.terms])

    @property
    def certain(self) -> bool:
        """Whether every session that `may_match` does match, unless the index has it `surely_excluded`."""
        return all(each.certain for each in self._each.values())

    def possible_sessions(self) -> set[int] | None:
        """None if the index rules none out."""
        known = [self._each[term].possible for term in self.query.terms]
        if not self._titles_count:
            known.append(self._allowed)
        sets = [set(ids.counts) for ids in known if ids is not None]
        return set.intersection(*sets) if sets else None

    def may_match(self, session_id: int) -> bool:
        """For one of the `possible_sessions`: whether the step filters leave it anything."""
        if self._allowed is None:
            return True
        if not self.query.terms:
            return self._wants_titles or bool(self._allowed.of(session_id))
        wanted = (self._each[term].possible for term in self.query.terms)
        return all(ids is None or any(self._passing(session_id, ids.of(session_id))) for ids in wanted)

    def score(self, session_id: int) -> tuple[int, int, int]:
        """Whether the title has the words, then how many steps have them whole, else how many may have them."""
        whole, possible = self._together.whole, self._together.possible
        if self._allowed is not None:
            whole = Ids(self._passing(session_id, whole.of(session_id)))
        if count := whole.counts.get(session_id):
            return whole.has_title_of(session_id), count, 0
        return 0, 0, possible.counts.get(session_id, 0) if possible else 0

    def surely_excluded(self) -> set[int]:
        return {session_id for term in self.query.excluded for session_id in self._each[term].sure.counts}

    def excludes(self, session_id: int, step_count: int) -> bool:
        for term in self.query.excluded:
            ids = _likeliest_first(self._each[term], session_id, step_count)
            if next(_holding(ids, [term]), None):
                return True
        return False

    def sample(self, session_id: int, step_count: int, size: int) -> Sample | None:
        """Up to `size` hits, or None if the session does not match."""
        terms = self.query.terms
        if not terms and self._allowed is None:
            return Sample([], 0)
        ids = self._ids(self._together, session_id, step_count)
        if found := list(islice(_holding(ids, terms), size + 1)):
            if len(found) <= size:
                return Sample(found, len(found))
            counted = self._together.certain
            return Sample(
                found[:size], len(list(self._ids(self._together, session_id, step_count))) if counted else None
            )
        if len(terms) < 2:
            return None
        firsts = []
        for term in terms:
            if not (first := next(_holding(self._ids(self._each[term], session_id, step_count), [term]), None)):
                return None
            firsts.append(first)
        return Sample(list({entry.id: entry for entry in firsts}.values())[:size], None)

    def sure_steps(self, session_id: int) -> set[int]:
        """Steps that need no reading to show that they have all the terms and no excluded one."""
        return set() if self.query.excluded else set(self._together.sure.of(session_id))

    def steps_to_read(self, session_id: int, step_count: int, *, together: bool) -> list[int]:
        """In order, the steps that may have all the terms, or any of them."""
        wanted = [self._together] if together else [self._each[term] for term in self.query.terms]
        ids = {each for candidates in wanted for each in self._ids(candidates, session_id, step_count)}
        return sorted(ids - {packed_id(session_id, 0)})

    @property
    def _wants_titles(self) -> bool:
        return self._titles_count and any(each.name == "kind" and not each.negated for each in self.query.filters)

    def _ids(self, candidates: Candidates, session_id: int, step_count: int) -> Iterable[int]:
        return self._passing(session_id, _likeliest_first(candidates, session_id, step_count))

    def _passing(self, session_id: int, ids: Iterable[int]) -> Iterable[int]:
        if self._allowed is None:
            return ids
        allowed = set(self._allowed.of(session_id))
        if self._titles_count if self.query.terms else self._wants_titles:
            allowed.add(packed_id(session_id, 0))
        return filter(allowed.__contains__, ids)


def _likeliest_first(candidates: Candidates, session_id: int, step_count: int) -> Iterator[int]:
    yield from (whole := candidates.whole.of(session_id))
    every = range(packed_id(session_id, 0), packed_id(session_id, step_count) + 1)
    possible = every if candidates.possible is None else candidates.possible.of(session_id)
    yield from filterfalse(set(whole).__contains__, possible)


def _holding(ids: Iterable[int], terms: Sequence[Term]) -> Iterator[Entry]:
    return (entry for entry in read_entries(ids) if all(map(entry.holds, terms)))


def _steps_passing(condition: Q, span: Span) -> Ids:
    return Ids(Step.objects.filter(condition, id__range=span).values_list("id", flat=True))
