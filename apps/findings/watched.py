"""Which steps a watch's search finds, in any session. Each reader later sees only those that they may read."""

from collections.abc import Iterable, Sequence

from apps.findings.models import Watch
from apps.search import filters
from apps.search.engines import EVERYWHERE, Span
from apps.search.entries import read_entries
from apps.search.matching import Matcher
from apps.search.query import Query, parse
from apps.sessions.models import Session, SessionQuerySet
from apps.sources.models import Visibility


def key_of(finding_id: int) -> str:
    return str(finding_id)


class WatchedSearch:
    """A watch's search, over the steps whose ids lie in a span."""

    def __init__(self, watch: Watch, span: Span = EVERYWHERE) -> None:
        self.query = parse(watch.query)
        self._matcher = Matcher(self.query, span)

    def possible_sessions(self) -> set[int] | None:
        """None if the index rules none out."""
        return self._matcher.possible_sessions()

    def steps_in(self, session: Session, own_ids: Sequence[int]) -> list[int]:
        """Find those of a session's steps that match. If only the session as a whole does, one step stands for it."""
        if self._matcher.excludes(session.pk, session.step_count):
            return []
        if finds_steps(self.query):
            found = self.matching_steps(session)
            if found:
                return sorted(found.intersection(own_ids))
        sample = self._matcher.sample(session.pk, session.step_count, 1)
        if sample is None:
            return []
        return [entry.id for entry in sample.entries if entry.id in own_ids] or list(own_ids[:1])

    def matching_steps(self, session: Session) -> set[int]:
        """Find the steps in the span that pass the filters and hold all the words."""
        ids = self._matcher.steps_to_read(session.pk, session.step_count, together=True)
        if not self.query.terms:
            return set(ids)
        sure = self._matcher.sure_steps(session.pk).intersection(ids)
        return sure.union(self._holding_all(each for each in ids if each not in sure))

    def _holding_all(self, ids: Iterable[int]) -> Iterable[int]:
        return (entry.id for entry in read_entries(ids) if all(map(entry.holds, self.query.terms)))


def sessions_passing(watch: Watch, only: int | None = None) -> SessionQuerySet:
    query = parse(watch.query)
    sessions = filters.any_sessions_passing(query.filters, watch.owner, has_words=bool(query.terms), only=only)
    return sessions.filter(offered=Visibility.TEAM)


def finds_steps(query: Query) -> bool:
    return bool(query.terms) or filters.asks_for_steps(query.filters)
