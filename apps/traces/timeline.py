"""Where a session's time went. This reads every step and request, so it reads little of each."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from django.db.models import F
from django.db.models.functions import Coalesce

from apps.lib.errors import Invalid
from apps.lib.intervals import elapsed_ms
from apps.sessions.ids import number_of
from apps.sessions.models import PROMPT_KINDS, Session
from apps.traces.spans import SPAN_KINDS, Span, SpanKind
from apps.usage.models import Request

IDLE_MS = 60_000  # A longer pause with nothing running is taken for waiting, as is any pause before a prompt.


class Timing(StrEnum):
    TIMELINE = "timeline"  # Spans have their place in time.
    DURATIONS = "durations"  # How long they took is known, but not when.
    ORDER = "order"


@dataclass(slots=True)
class Timeline:
    spans: list[Span]
    turns: list[list[Span]]  # The spans before the first prompt, and then each prompt with those that follow it.
    timing: Timing = Timing.ORDER
    active_ms: int | None = None
    model_ms: int | None = None  # While no call was running, so that it and tool_ms add up to active_ms.
    tool_ms: int | None = None
    idle_ms: int | None = None
    unknown_ms: int | None = None  # Short pauses that no span accounts for.
    stop_reason: str | None = None
    idle_periods: list[tuple[int, int]] = field(default_factory=list)

    def sorted_spans(self, sort: str) -> list[Span]:
        """List the spans in order, or slowest first without those whose duration is unknown."""
        if sort == "order":
            return self.spans
        if sort != "slowest":
            raise Invalid("sort", "Give one of order, slowest.")
        timed = [span for span in self.spans if span.duration_ms is not None]
        return sorted(timed, key=lambda span: span.duration_ms or 0, reverse=True)


def timeline_of(session: Session) -> Timeline:
    """Lay out a session's own steps and requests, without those that are inherited or gone."""
    timeline = Timeline(_spans_of(session), turns=[[]])
    for span in timeline.spans:
        if span.opens_turn:
            timeline.turns.append([])
        span.turn = len(timeline.turns) - 1
        timeline.turns[-1].append(span)
    request_ids = [span.request_id for span in timeline.spans if span.request_id]
    if request_ids:
        last = Request.objects.filter(pk=request_ids[-1])
        timeline.stop_reason = last.values_list("stop_reason", flat=True).first() or None
    timeline.active_ms = active_ms(timeline.spans)
    timeline.tool_ms = active_ms(span for span in timeline.spans if span.kind is SpanKind.CALL)
    if any(span.request_id and span.duration_ms is not None for span in timeline.spans):
        timeline.model_ms = (timeline.active_ms or 0) - (timeline.tool_ms or 0)
    _find_timing(timeline)
    return timeline


def active_ms(spans: Iterable[Span]) -> int | None:
    return elapsed_ms((span.start_ms, span.duration_ms) for span in spans)


def _spans_of(session: Session) -> list[Span]:
    """Put each request before its first step. One that produced no step goes by its time, or else last."""
    own_requests = Request.objects.of(session.pk).filter(inherited=False)
    requests = {}
    for pk, start, duration in own_requests.values_list("pk", F("at_ms") - Coalesce("duration_ms", 0), "duration_ms"):
        requests[number_of(pk)] = Span(SpanKind.MODEL, start, duration, request_id=pk)
    steps = session.steps.own().values_list("pk", "kind", "at_ms", "duration_ms", "request_number")
    turn_openers = set(session.steps.filter(kind__in=PROMPT_KINDS, steer=False, depth=0).values_list("pk", flat=True))
    linked = {request_number for *_, request_number in steps}
    stepless = [span for number, span in requests.items() if number not in linked]
    waiting = deque(sorted(stepless, key=lambda span: (span.start_ms is None, span.start_ms or 0)))
    spans = []
    for pk, kind, at_ms, duration, request_number in steps:
        while waiting and at_ms and (waiting[0].start_ms or at_ms) < at_ms:
            spans.append(waiting.popleft())
        if request_number in requests:
            request = requests.pop(request_number)
            request.step_id = pk
            spans.append(request)
        if kind in SPAN_KINDS or duration is not None:
            spans.append(Span(SPAN_KINDS.get(kind, SpanKind.NOTICE), at_ms, duration, pk, None, pk in turn_openers))
    return [*spans, *waiting]


def _find_timing(timeline: Timeline) -> None:
    """Work out what the store records of time, and with start times, the pauses between the spans."""
    placed = [span for span in timeline.spans if span.start_ms is not None]
    if timeline.active_ms is not None and all(span.duration_ms is None for span in placed):
        timeline.timing = Timing.DURATIONS
        return
    if not any(span.duration_ms or span.start_ms != placed[0].start_ms for span in placed):
        return
    timeline.timing = Timing.TIMELINE
    timeline.unknown_ms = 0
    # Of spans that start together, a prompt comes first, and takes the pause before them.
    placed.sort(key=lambda span: (span.start_ms, not span.opens_turn))
    reached = placed[0].start_ms or 0
    for span in placed:
        pause = (span.start_ms or 0) - reached
        if pause > IDLE_MS or (pause > 0 and span.opens_turn):
            span.idle_before_ms = pause
            timeline.idle_periods.append((reached, reached + pause))
        elif pause > 0:
            timeline.unknown_ms += pause
        reached = max(reached, span.end_ms or 0)
    timeline.idle_ms = sum(end - start for start, end in timeline.idle_periods)
