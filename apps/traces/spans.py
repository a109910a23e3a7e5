"""A session as turns of model requests and tool calls, and where its time went."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from apps.core.bulk import select_range
from apps.sessions.ids import id_range
from apps.sessions.models import Session, Step
from apps.stores.errors import Invalid
from apps.stores.records import Kind
from apps.usage.ledger import RequestFacts, request_facts

IDLE_MS = 60_000  # A longer pause with nothing running is taken for waiting, as is any pause before a prompt.
SORTS = ("order", "slowest")
TOKEN_CLASSES = ("cache_read", "cache_write", "input", "output")


class SpanKind(StrEnum):
    PROMPT = "prompt"
    MODEL = "model"
    CALL = "call"
    COMPACTION = "compaction"
    NOTICE = "notice"


class Timing(StrEnum):
    TIMELINE = "timeline"  # Spans have their place in time.
    DURATIONS = "durations"  # How long they took is known, but not when.
    ORDER = "order"


class _Step(NamedTuple):
    key: str
    kind: str
    name: str
    summary: str
    status: str
    at_ms: int | None
    duration_ms: int | None
    derived: bool
    depth: int
    steer: bool
    request_number: int | None
    inherited: bool
    gone: bool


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
    steps = list(map(_Step._make, select_range(Step, _Step._fields, id_range(session.pk))))
    own = [step for step in steps if not step.inherited and not step.gone]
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
    work = [(span.start_ms, span.duration_ms) for span in spans if span.duration_ms is not None]
    total, reached = sum(duration for start, duration in work if start is None), 0
    for start, end in sorted((start, start + duration) for start, duration in work if start is not None):
        total, reached = total + max(0, end - max(start, reached)), max(reached, end)
    return total if work else None


def _spans(steps: Sequence[_Step], requests: Sequence[RequestFacts]) -> Iterator[Span]:
    """A request comes before its first step. One that produced no step goes by its time, or else last."""
    waiting: dict[int | None, RequestFacts] = {request.number: request for request in requests}
    linked = {step.request_number for step in steps}
    loose = [_model_span(request) for request in requests if request.number not in linked]
    loose = sorted(loose, key=lambda span: (span.start_ms is None, span.start_ms or 0))[::-1]
    for step in steps:
        while loose and step.at_ms and (loose[-1].start_ms or step.at_ms) < step.at_ms:
            yield loose.pop()
        if request := waiting.pop(step.request_number, None):
            yield _model_span(request, step)
        if kind := _kind_of(step):
            opens_turn = kind is SpanKind.PROMPT and not step.steer and not step.depth
            timing = (step.at_ms, step.duration_ms, step.derived)
            yield Span(kind, step.key, step.name, *timing, step.summary, step.status, step.depth, None, opens_turn)
    yield from loose[::-1]


def _kind_of(step: _Step) -> SpanKind | None:
    if step.kind in (Kind.PROMPT, Kind.TASK, Kind.COMMAND):
        return SpanKind.PROMPT
    if step.kind in (Kind.CALL, Kind.COMPACTION, Kind.NOTICE):
        return SpanKind(step.kind)
    return None if step.duration_ms is None else SpanKind.NOTICE


def _model_span(request: RequestFacts, step: _Step | None = None) -> Span:
    start_ms = None if request.at_ms is None else request.at_ms - (request.duration_ms or 0)
    span = Span(SpanKind.MODEL, None, request.model, start_ms, request.duration_ms, request.derived, request=request)
    if step:
        span.step_key, span.depth = step.key, step.depth
    return span


def _measure(trace: Trace) -> None:
    trace.active_ms = elapsed_ms(trace.spans)
    trace.tool_ms = elapsed_ms(span for span in trace.spans if span.kind is SpanKind.CALL)
    if any(span.request and span.duration_ms is not None for span in trace.spans):
        trace.model_ms = (trace.active_ms or 0) - (trace.tool_ms or 0)
    placed = sorted((span for span in trace.spans if span.start_ms is not None), key=lambda span: span.start_ms or 0)
    if trace.active_ms is not None and not any(span.duration_ms is not None for span in placed):
        trace.timing = Timing.DURATIONS
    elif len({time for span in placed for time in (span.start_ms, span.end_ms)}) > 1:
        trace.timing = Timing.TIMELINE
        _find_pauses(trace, placed)


def _find_pauses(trace: Trace, placed: Sequence[Span]) -> None:
    reached, idle_ms, unknown_ms = placed[0].start_ms or 0, 0, 0
    for span in sorted(placed, key=lambda span: (span.start_ms, not span.opens_turn)):
        pause = (span.start_ms or 0) - reached
        if pause > (0 if span.opens_turn else IDLE_MS):
            span.idle_before_ms = pause
            trace.idle_periods.append((reached, reached + pause))
            idle_ms += pause
        elif pause > 0:
            unknown_ms += pause
        reached = max(reached, span.end_ms or 0)
    trace.idle_ms, trace.unknown_ms = idle_ms, unknown_ms
