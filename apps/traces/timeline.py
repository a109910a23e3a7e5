"""Where a session's time went. This reads every step and request, so it reads little of each."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import F
from django.db.models.functions import Coalesce

from apps.lib.errors import Invalid
from apps.lib.intervals import elapsed_ms, waited_ms
from apps.sessions.ids import number_of
from apps.sessions.models import Session
from apps.traces.spans import SPAN_KINDS, Span, SpanKind
from apps.usage.models import Request

IDLE_MS = 60_000  # A longer pause with nothing running is idle, as is any pause before a prompt.

_TIME_COLUMNS = ("at_ms", "waiting_ms", "duration_ms")
_STEP_COLUMNS = ("pk", "kind", "name", "command", "status", "housekeeping", "request_number", *_TIME_COLUMNS)


class Timing(StrEnum):
    TIMELINE = "timeline"  # Spans have their place in time.
    DURATIONS = "durations"  # How long they took is known, but not when.
    ORDER = "order"


class TimeSplit(NamedTuple):
    """The time of some spans. What overlaps counts once."""

    active_ms: int | None
    model_ms: int | None  # While no call was running, so that it and tool_ms add up to active_ms.
    tool_ms: int | None
    waiting_ms: int | None

    @property
    def model_share(self) -> float | None:
        return self._share(self.model_ms)

    @property
    def tool_share(self) -> float | None:
        return self._share(self.tool_ms)

    def _share(self, part_ms: int | None) -> float | None:
        if part_ms is None or self.model_ms is None or not self.active_ms:
            return None
        return part_ms / self.active_ms


class ToolTime(NamedTuple):
    elapsed_ms: int
    calls: int
    label: str


class Gap(NamedTuple):
    """A time in which nothing ran and no call waited."""

    length_ms: int
    before: Span

    @property
    def is_idle(self) -> bool:
        return self.length_ms > IDLE_MS or self.before.opens_turn or self.before.housekeeping


@dataclass(slots=True)
class Timeline:
    spans: list[Span]
    time: TimeSplit
    timing: Timing
    idle_ms: int | None = None
    unknown_ms: int | None = None  # Short pauses that no span accounts for.
    stop_reason: str | None = None

    def sorted_spans(self, sort: str) -> list[Span]:
        """List the spans in order, or slowest first without those whose duration is unknown."""
        if sort == "order":
            return self.spans
        if sort != "slowest":
            raise Invalid("sort", "Give one of order, slowest.")
        timed = [span for span in self.spans if span.duration_ms is not None]
        return sorted(timed, key=lambda span: span.duration_ms or 0, reverse=True)

    def tool_times(self) -> list[ToolTime]:
        """Rank the tools by their time, over the calls whose time is known."""
        by_label = defaultdict(list)
        for span in self.spans:
            if span.kind is SpanKind.CALL and span.duration_ms is not None:
                by_label[span.label].append(span)
        times = [ToolTime(_work_ms(calls) or 0, len(calls), label) for label, calls in by_label.items()]
        return sorted(times, reverse=True)


def timeline_of(session: Session) -> Timeline:
    """Lay out a session's own steps and requests, without those that are inherited or gone."""
    spans = _spans_of(session)
    turn = 0
    for span in spans:
        turn += span.opens_turn
        span.turn = turn
    timeline = Timeline(spans, split_time(spans), _timing_of(spans))
    request_ids = [span.request_id for span in spans if span.request_id]
    if request_ids:
        last = Request.objects.filter(pk=request_ids[-1])
        timeline.stop_reason = last.values_list("stop_reason", flat=True).first() or None
    if timeline.timing is Timing.TIMELINE:
        timeline.idle_ms = 0
        timeline.unknown_ms = 0
        for gap in gaps_between(spans):
            if gap.is_idle:
                gap.before.idle_before_ms = gap.length_ms
                timeline.idle_ms += gap.length_ms
            else:
                timeline.unknown_ms += gap.length_ms
    return timeline


def split_time(spans: Sequence[Span]) -> TimeSplit:
    """Split these spans' time by the rules of a session's own figures."""
    calls = [span for span in spans if span.kind is SpanKind.CALL]
    active_ms = _work_ms(spans)
    tool_ms = _work_ms(calls)
    model_ms = None
    if any(span.request_id and span.duration_ms is not None for span in spans):
        model_ms = (active_ms or 0) - (tool_ms or 0)
    waiting_ms = waited_ms(((call.start_ms, call.waiting_ms) for call in calls), is_timed=active_ms is not None)
    return TimeSplit(active_ms, model_ms, tool_ms, waiting_ms)


def gaps_between(spans: Sequence[Span]) -> Iterator[Gap]:
    placed = [span for span in spans if span.start_ms is not None]
    # Of spans that start together, a prompt comes first, and takes the gap before them.
    placed.sort(key=lambda span: (span.start_ms, not span.opens_turn))
    reached = None
    for span in placed:
        start = span.start_ms or 0
        if reached is not None and start > reached:
            yield Gap(start - reached, span)
        reached = max(reached or 0, span.end_ms or 0)


def _work_ms(spans: Sequence[Span]) -> int | None:
    return elapsed_ms((span.work_start_ms, span.duration_ms) for span in spans)


def _spans_of(session: Session) -> list[Span]:
    """Put each request before its first step. One that produced no step goes by its time, or else last."""
    own_requests = Request.objects.of(session.pk).filter(inherited=False, secondhand=False)
    requests = {}
    for pk, start, duration in own_requests.values_list("pk", F("at_ms") - Coalesce("duration_ms", 0), "duration_ms"):
        requests[number_of(pk)] = Span(SpanKind.MODEL, start, duration, request_id=pk)
    steps = session.steps.own().values_list(*_STEP_COLUMNS, named=True)
    turn_openers = set(session.steps.asks().filter(steer=False, depth=0).values_list("pk", flat=True))
    linked = {step.request_number for step in steps}
    stepless = [span for number, span in requests.items() if number not in linked]
    unplaced = deque(sorted(stepless, key=lambda span: (span.start_ms is None, span.start_ms or 0)))
    spans = []
    for step in steps:
        while unplaced and step.at_ms and (unplaced[0].start_ms or step.at_ms) < step.at_ms:
            spans.append(unplaced.popleft())
        if step.request_number in requests:
            request = requests.pop(step.request_number)
            request.step_id = step.pk
            spans.append(request)
        if step.kind in SPAN_KINDS or step.duration_ms is not None:
            spans.append(_span_of_step(step, opens_turn=step.pk in turn_openers))
    return [*spans, *unplaced]


def _span_of_step(step: Any, *, opens_turn: bool) -> Span:
    return Span(
        SPAN_KINDS.get(step.kind, SpanKind.NOTICE),
        step.at_ms,
        step.duration_ms,
        step.waiting_ms,
        step.pk,
        name=step.name,
        command=step.command,
        status=step.status or None,
        opens_turn=opens_turn,
        housekeeping=step.housekeeping,
    )


def _timing_of(spans: Sequence[Span]) -> Timing:
    """Work out what the store records of time."""
    placed = [span for span in spans if span.start_ms is not None]
    if any(span.duration_ms is not None for span in spans) and all(span.duration_ms is None for span in placed):
        return Timing.DURATIONS
    if any(span.end_ms != placed[0].start_ms or span.duration_ms for span in placed):
        return Timing.TIMELINE
    return Timing.ORDER
