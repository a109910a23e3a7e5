"""Which call and which prompt launched each of a session's subagents."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter

from apps.core.bulk import select_each
from apps.sessions.content import Content
from apps.sessions.display import subagents_of
from apps.sessions.models import Body, Session
from apps.traces.spans import Cost, Span, SpanKind, spans_at
from apps.traces.timeline import CALL, IDLE_MS, Timeline


def spans_with_subagents(session: Session, timeline: Timeline, indexes: Sequence[int]) -> list[Span]:
    spans = list(spans_at(timeline, indexes))
    if session.subagent_count:
        calls = {span.step_id: span for span in spans if span.kind is SpanKind.CALL and span.step_id}
        launched = subagents_of(session, {calls[pk].step_key or "": name for pk, name in _named_by(list(calls))})
        for span in calls.values():
            span.subagent = launched.get(span.step_key or "")
    return spans


def working_periods(spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Of these spans' subagents, which may work on while their parent waits. Not of one that mostly waited itself."""
    for span in spans:
        if (child := span.subagent) and child.started_at and child.ended_at:
            start, end = (round(time.timestamp() * 1000) for time in (child.started_at, child.ended_at))
            if 0 <= end - start <= 2 * (child.active_ms or 0) + IDLE_MS and start >= (span.start_ms or 0) - IDLE_MS:
                yield start, end


def subagent_costs(session: Session, timeline: Timeline) -> dict[int, list[Cost]]:
    """By the turn that launched each, so that one which is resumed counts once. 0 holds those of no prompt."""
    costs: dict[int, list[Cost]] = defaultdict(list)
    if session.subagent_count:
        columns = ("native_id", "launched_by", "started_at", "total_cost_microdollars", "total_cost_is_estimate")
        children = list(session.children.filter(total_cost_microdollars__gt=0).only("parent", *columns))
        for child, turn in zip(children, _turns_of(session, timeline, children), strict=True):
            costs[turn].append((child.total_cost_microdollars, child.total_cost_is_estimate))
    return costs


def _turns_of(session: Session, timeline: Timeline, children: Sequence[Session]) -> list[int]:
    """By the call that a subagent names, else by when it began, else by the call that names it, which costs most."""
    calls = {mark[3]: index for index, mark in enumerate(timeline.marks) if mark[0] == CALL and mark[3]}
    keyed = session.steps.filter(key__in={child.launched_by for child in children} - {""}).values_list("key", "pk")
    by_key = {key: timeline.turn_at(calls[pk]) for key, pk in keyed if pk in calls}
    starts = (timeline.marks[index][1] for index in timeline.turn_starts)
    prompts = sorted((start, turn) for turn, start in enumerate(starts, 1) if start is not None)

    def turn_during(child: Session) -> int:
        passed = (
            bisect_right(prompts, child.started_at.timestamp() * 1000, key=itemgetter(0)) if child.started_at else 0
        )
        return prompts[passed - 1][1] if passed else 0

    turns = [by_key.get(child.launched_by) or turn_during(child) for child in children]
    if all(turns):
        return turns
    by_name = {name: timeline.turn_at(calls[pk]) for pk, name in sorted(_named_by(list(calls)), reverse=True)}
    return [turn or by_name.get(child.native_id, 0) for child, turn in zip(children, turns, strict=True)]


def _named_by(step_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    return ((pk, Content.unpacked(data).subagent) for pk, data in select_each(Body, "packed_content", step_ids))
