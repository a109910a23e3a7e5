"""A session as turns of model requests and tool calls, and where its time went."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from operator import attrgetter
from typing import Any

from apps.core.bulk import select_range
from apps.sessions.ids import id_range
from apps.sessions.models import Session, Step
from apps.stores.errors import Invalid
from apps.stores.records import Kind
from apps.usage.ledger import RequestFacts, request_facts

IDLE_MS = 60_000  # A longer pause with nothing running is taken for waiting, as is any pause before a prompt.
SORTS = ("order", "slowest")
_COLUMNS = "key kind name summary status at_ms duration_ms derived depth steer request_number"
TOKEN_CLASSES = ("cache_read", "cache_write", "input", "output")


class SpanKind(StrEnum):
    PROMPT = "prompt"
    MODEL = "model"
    CALL = "call"
    COMPACTION = "compaction"
    NOTICE = "notice"


# Looking a member up in its enum is slow, and a trace can have a hundred thousand spans.
_PROMPT, _MODEL, _CALL, _NOTICE = SpanKind.PROMPT, SpanKind.MODEL, SpanKind.CALL, SpanKind.NOTICE
_SPAN_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys((Kind.PROMPT, Kind.TASK, Kind.COMMAND), _PROMPT),
    Kind.CALL: _CALL,
    Kind.COMPACTION: SpanKind.COMPACTION,
    Kind.NOTICE: _NOTICE,
}


class Timing(StrEnum):
    TIMELINE = "timeline"  # Spans have their place in time.
    DURATIONS = "durations"  # How long they took is known, but not when.
    ORDER = "order"


@dataclass(slots=True)
class Span:
    kind: SpanKind
    step_key: str | None  # For a model request, the first step that it produced.
    name: str
    start_ms: int | None
    duration_ms: int | None
    derived: bool
    summary: str = ""
    status: str = ""
    depth: int = 0
    request: RequestFacts | None = None
    opens_turn: bool = False
    turn: int = 0  # 0 before the first prompt.
    idle_before_ms: int = 0

    @property
    def end_ms(self) -> int | None:
        return None if self.start_ms is None else self.start_ms + (self.duration_ms or 0)

    @property
    def tokens(self) -> dict[str, int] | None:
        if not self.request or self.request.input_tokens is None:
            return None
        return {name: getattr(self.request, f"{name}_tokens") or 0 for name in TOKEN_CLASSES}

    @property
    def tokens_in(self) -> int | None:
        tokens = self.tokens
        return sum(tokens.values()) - tokens["output"] if tokens else None


@dataclass(slots=True)
class Trace:
    spans: list[Span]
    timing: Timing = Timing.ORDER
    active_ms: int | None = None
    model_ms: int | None = None  # While no call was running, so that it and tool_ms add up to active_ms.
    tool_ms: int | None = None
    idle_ms: int | None = None
    unknown_ms: int | None = None  # Short pauses that no span accounts for.
    stop_reason: str | None = None
    left_out: int = 0  # Steps that are inherited or gone, and so in none of the session's figures.
    idle_periods: list[tuple[int, int]] = field(default_factory=list)


def trace_of(session: Session) -> Trace:
    steps = select_range(Step, (*_COLUMNS.split(), "inherited", "gone"), id_range(session.pk))
    own = [step[:-2] for step in steps if not (step[-2] or step[-1])]
    requests = [request for request in request_facts(session) if not request.inherited]
    trace = Trace(list(_spans(own, requests)), left_out=len(steps) - len(own))
    turn = 0
    for span in trace.spans:
        span.turn = turn = turn + span.opens_turn
    trace.stop_reason = next((span.request.stop_reason or None for span in trace.spans[::-1] if span.request), None)
    _measure(trace)
    return trace


def sorted_spans(trace: Trace, sort: str) -> list[Span]:
    """`slowest` leaves out the spans whose duration is unknown."""
    if sort not in SORTS:
        raise Invalid("sort", f"Give one of {', '.join(SORTS)}.")
    if sort == "order":
        return trace.spans
    timed = (span for span in trace.spans if span.duration_ms is not None)
    return sorted(timed, key=lambda span: -(span.duration_ms or 0))


def elapsed_ms(spans: Iterable[Span]) -> int | None:
    """Overlapping spans count once. Those with no start are taken not to overlap."""
    work = [span for span in spans if span.duration_ms is not None]
    total, reached = sum(span.duration_ms or 0 for span in work if span.start_ms is None), 0
    for span in _placed(work):
        start, end = span.start_ms or 0, span.end_ms or 0
        if end > reached:
            total, reached = total + end - (start if start > reached else reached), end
    return total if work else None


def _placed(spans: Iterable[Span]) -> list[Span]:
    return sorted([span for span in spans if span.start_ms is not None], key=attrgetter("start_ms"))


def _spans(steps: Sequence[tuple[Any, ...]], requests: Sequence[RequestFacts]) -> Iterator[Span]:
    """A request comes before its first step. One that produced no step goes by its time, or else last."""
    waiting: dict[int | None, RequestFacts] = {request.number: request for request in requests}
    linked = {step[-1] for step in steps}
    loose = [_model_span(request) for request in requests if request.number not in linked]
    loose = sorted(loose, key=lambda span: (span.start_ms is None, span.start_ms or 0))[::-1]
    for key, kind, name, summary, status, at_ms, duration_ms, derived, depth, steer, request_number in steps:
        while loose and at_ms and (loose[-1].start_ms or at_ms) < at_ms:
            yield loose.pop()
        if request := waiting.pop(request_number, None):
            yield _model_span(request, key, depth)
        if span_kind := _SPAN_KINDS.get(kind, None if duration_ms is None else _NOTICE):
            opens_turn = span_kind is _PROMPT and not steer and not depth
            yield Span(span_kind, key, name, at_ms, duration_ms, derived, summary, status, depth, None, opens_turn)
    yield from loose[::-1]


def _model_span(request: RequestFacts, step_key: str | None = None, depth: int = 0) -> Span:
    start_ms = None if request.at_ms is None else request.at_ms - (request.duration_ms or 0)
    return Span(_MODEL, step_key, request.model, start_ms, request.duration_ms, request.derived, "", "", depth, request)


def _measure(trace: Trace) -> None:
    trace.active_ms = elapsed_ms(trace.spans)
    trace.tool_ms = elapsed_ms([span for span in trace.spans if span.kind is _CALL])
    if any(span.request and span.duration_ms is not None for span in trace.spans):
        trace.model_ms = (trace.active_ms or 0) - (trace.tool_ms or 0)
    # Of spans that start together, a prompt comes first, and takes the pause before them.
    placed = _placed(sorted(trace.spans, key=attrgetter("opens_turn"), reverse=True))
    if trace.active_ms is not None and not any(span.duration_ms is not None for span in placed):
        trace.timing = Timing.DURATIONS
    elif any(span.duration_ms or span.start_ms != placed[0].start_ms for span in placed):
        trace.timing = Timing.TIMELINE
        _find_pauses(trace, placed)


def _find_pauses(trace: Trace, placed: Sequence[Span]) -> None:
    reached, idle_ms, unknown_ms = placed[0].start_ms or 0, 0, 0
    for span in placed:
        pause = (span.start_ms or 0) - reached
        if pause > (0 if span.opens_turn else IDLE_MS):
            span.idle_before_ms = pause
            trace.idle_periods.append((reached, reached + pause))
            idle_ms += pause
        elif pause > 0:
            unknown_ms += pause
        if (end := span.end_ms or 0) > reached:
            reached = end
    trace.idle_ms, trace.unknown_ms = idle_ms, unknown_ms
