"""A trace by prompt: what each one took and cost, with the subagents that it launched."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from apps.core.bulk import select_each
from apps.core.times import to_ms
from apps.sessions.content import Content
from apps.sessions.models import Body, Session
from apps.stores.records import Status
from apps.traces.spans import Span, SpanKind
from apps.traces.timeline import Timeline, TimeSplit, split_time
from apps.usage.models import TOKEN_CLASSES, Request


@dataclass(slots=True)
class Cost:
    microdollars: int | None = None
    is_estimate: bool = False  # Any part of it is.

    def add(self, microdollars: int | None, *, is_estimate: bool) -> None:
        if microdollars is not None:
            self.microdollars = (self.microdollars or 0) + microdollars
            self.is_estimate |= is_estimate


@dataclass(eq=False)
class Turn:
    """A prompt and all that follows it until the next. Turn 0 has what belongs to no prompt."""

    number: int
    prompt: Span | None = None
    idle_before_ms: int = 0  # Since the last prompt, request or call.
    rows: list[Span] = field(default_factory=list)  # Without housekeeping commands.
    subagents: list[Session] = field(default_factory=list)
    tokens: Counter[str] = field(default_factory=Counter)  # By class, as the session counts them. Empty if unknown.
    cost: Cost = field(default_factory=Cost)  # With the subagents'.
    secondhand_requests: int = 0  # Of subagents that have no session. They count here, and have no rows.

    @property
    def spans(self) -> list[Span]:
        return [self.prompt, *self.rows] if self.prompt else self.rows

    @cached_property
    def time(self) -> TimeSplit:
        return split_time(self.rows)

    @property
    def calls(self) -> int:
        return sum(span.kind is SpanKind.CALL for span in self.rows)

    @property
    def failed_calls(self) -> int:
        return sum(span.kind is SpanKind.CALL and span.status == Status.FAILED for span in self.rows)


def turns_of(session: Session, timeline: Timeline) -> list[Turn]:
    """Split a timeline at its prompts. Each turn's number is its index."""
    turns = [Turn(0)]
    idle_ms = 0
    for span in timeline.spans:
        idle_ms += span.idle_before_ms
        if span.housekeeping:
            continue
        if span.opens_turn:
            turns.append(Turn(span.turn, span, idle_ms))
        else:
            turns[-1].rows.append(span)
        if span.opens_turn or span.kind in (SpanKind.MODEL, SpanKind.CALL):
            idle_ms = 0
    turn_of_request = {span.request_id: turns[span.turn] for span in timeline.spans if span.request_id}
    starts = _starts_of(timeline)
    for pk, at_ms in Request.objects.of(session.pk).filter(secondhand=True, inherited=False).values_list("pk", "at_ms"):
        turn_of_request[pk] = turns[_turn_at(starts, at_ms)]
        turn_of_request[pk].secondhand_requests += 1
    _add_requests(session, turn_of_request)
    if session.subagent_count:
        for child, number in _launching_turns(session, timeline):
            turns[number].subagents.append(child)
            turns[number].cost.add(child.total_cost_microdollars, is_estimate=child.total_cost_is_estimate)
    return turns


def _starts_of(timeline: Timeline) -> list[tuple[int, int]]:
    """Pair each prompt's time with its turn, earliest first."""
    return sorted((span.start_ms, span.turn) for span in timeline.spans if span.opens_turn and span.start_ms)


def _turn_at(starts: list[tuple[int, int]], moment_ms: int | None) -> int:
    """Find the turn of the last prompt before a moment, or else 0."""
    passed = bisect_right(starts, moment_ms or 0, key=lambda start: start[0])
    return starts[passed - 1][1] if passed else 0


def _add_requests(session: Session, turn_of_request: dict[int, Turn]) -> None:
    costs = ("recorded_cost_microdollars", "estimated_cost_microdollars")
    rows = Request.objects.of(session.pk).values_list("pk", *costs, *(f"{name}_tokens" for name in TOKEN_CLASSES))
    for pk, recorded, estimate, *counts in rows:
        turn = turn_of_request.get(pk)
        if not turn:
            continue
        if recorded is None:
            turn.cost.add(estimate, is_estimate=bool(estimate))
        else:
            turn.cost.add(recorded, is_estimate=False)
        for name, count in zip(TOKEN_CLASSES, counts, strict=True):
            if count is not None:
                turn.tokens[name] += count


def _launching_turns(session: Session, timeline: Timeline) -> Iterator[tuple[Session, int]]:
    """Give each subagent one turn, so that one which is resumed counts once. 0 stands for no prompt.

    It goes by the call that the subagent names, else by when it began, else by the first call that names it.
    """
    children = session.children.all()
    turn_of_call = {span.step_id: span.turn for span in timeline.spans if span.step_id and span.kind is SpanKind.CALL}
    named_calls = session.steps.filter(key__in={child.launched_by for child in children} - {""})
    turn_of_key = {key: turn_of_call[pk] for key, pk in named_calls.values_list("key", "pk") if pk in turn_of_call}
    starts = _starts_of(timeline)
    unplaced = []
    for child in children:
        turn = turn_of_key.get(child.launched_by)
        if not turn and child.started_at:
            turn = _turn_at(starts, to_ms(child.started_at))
        if turn:
            yield child, turn
        else:
            unplaced.append(child)
    if unplaced:  # This reads every call, so it comes last.
        turn_of_name: dict[str, int] = {}
        for pk, packed in sorted(select_each(Body, "packed_content", list(turn_of_call))):
            turn_of_name.setdefault(Content.unpacked(packed).subagent, turn_of_call[pk])
        for child in unplaced:
            yield child, turn_of_name.get(child.native_id, 0)
