"""Keeping watches up to date as sessions change. `watching.py` fills a new one, so adding it changes no version."""

from collections.abc import Iterator

from apps.findings.examining import Detector, Reading, Sighting
from apps.findings.models import Kind, Occurrence, Watch
from apps.findings.watched import WatchedSearch, finds_steps, key_of, sessions_passing
from apps.ingest.steps import StoredStep
from apps.search.query import Query, parse
from apps.sessions.following import NEVER
from apps.sessions.ids import id_range
from apps.stores.records import Status


def find(reading: Reading) -> Iterator[Sighting]:
    for watch in Watch.objects.select_related("owner"):
        if not sessions_passing(watch, only=reading.session.pk).exists():
            continue
        found = _step_ids(watch, reading)
        yield from (sighting_of(watch, step) for step in reading.steps if step.id in found)


def sighting_of(watch: Watch, step: StoredStep) -> Sighting:
    return Sighting(Kind.WATCH, key_of(watch.pk), step, watch.title, step.summary, step.status == Status.DENIED)


def _step_ids(watch: Watch, reading: Reading) -> set[int]:
    session = reading.session
    known = _known_steps(watch, reading)
    if known is None:
        search = WatchedSearch(watch, id_range(session.pk))
        return set(search.steps_in(session, [step.id for step in reading.steps]))
    new_ids = [step.id for step in reading.new_steps]
    if not new_ids:
        return known
    search = WatchedSearch(watch, (new_ids[0], new_ids[-1]))
    return known.difference(new_ids) | search.matching_steps(session)


def _known_steps(watch: Watch, reading: Reading) -> set[int] | None:
    """Return the steps that were found before, or None if the old steps must be searched again."""
    query = parse(watch.query)
    if reading.since == NEVER or not _goes_step_by_step(query):
        return None
    stored = Occurrence.objects.filter(session=reading.session, found_as=watch.pk)
    known = set(stored.values_list("step", flat=True))
    picks_sessions = any(each.name not in ("command", "is", "tool", "kind") for each in query.filters)
    if picks_sessions and not known:  # The session may only now have come to pass the filters.
        return None
    if len(known) == 1 and not WatchedSearch(watch, (min(known), min(known))).matching_steps(reading.session):
        return None  # It only stood in for the session's title.
    return known


def _goes_step_by_step(query: Query) -> bool:
    """Whether a step matches or not whatever the session's other steps hold."""
    return finds_steps(query) and len(query.terms) < 2 and not query.excluded


DETECTOR = Detector("watches", lambda: "2", find, is_whole=True)
