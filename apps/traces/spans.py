"""The rows of a trace in full: prompts, model requests and tool calls. Only those of one page are read."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from apps.core.bulk import select_each
from apps.sessions.models import Session, Step
from apps.stores.records import Kind
from apps.traces.timeline import OPENS_TURN, PROMPT_KINDS, Mark, Timeline
from apps.usage.ledger import RequestFacts
from apps.usage.models import Request

TOKEN_CLASSES = ("cache_read", "cache_write", "input", "output")
_STEP_COLUMNS = "key, kind, name, summary, status, derived, depth"
_REQUEST_COLUMNS = ", ".join(RequestFacts._fields[1:])

Cost = tuple[int | None, bool]  # In microdollars, and whether any of it is estimated.


class SpanKind(StrEnum):
    PROMPT = "prompt"
    MODEL = "model"
    CALL = "call"
    COMPACTION = "compaction"
    NOTICE = "notice"


_SPAN_KINDS: dict[str, SpanKind] = {
    **dict.fromkeys(PROMPT_KINDS, SpanKind.PROMPT),
    Kind.CALL: SpanKind.CALL,
    Kind.COMPACTION: SpanKind.COMPACTION,
}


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
    step_id: int | None = None
    subagent: Session | None = None  # The session that this call launched.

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


def spans_at(timeline: Timeline, indexes: Sequence[int]) -> Iterator[Span]:
    """Without any that a sync has removed since the timeline was read."""
    marks = [timeline.marks[index] for index in indexes]
    steps = {row[0]: row[1:] for row in select_each(Step, _STEP_COLUMNS, [mark[3] for mark in marks if mark[3]])}
    requests = {row[0]: RequestFacts._make(row) for row in select_each(Request, _REQUEST_COLUMNS, _request_ids(marks))}
    for index, mark in zip(indexes, marks, strict=True):
        if span := _span(mark, steps.get(mark[3]), requests.get(mark[4])):
            since, until = timeline.idle_periods.get(index, (0, 0))
            span.turn, span.idle_before_ms = timeline.turn_at(index), until - since
            span.step_id = mark[3]
            yield span


def turn_costs(timeline: Timeline, turns: Iterable[int], subagents: Mapping[int, list[Cost]]) -> dict[int, Cost]:
    """What the whole of each turn cost, with the subagents that it launched."""
    groups = {turn: _request_ids(timeline.marks[timeline.extent_of(turn)]) for turn in turns}
    columns = "recorded_cost_microdollars, estimated_cost_microdollars"
    found: dict[int, Cost] = {
        pk: (estimate, bool(estimate)) if recorded is None else (recorded, False)
        for pk, recorded, estimate in select_each(Request, columns, [pk for ids in groups.values() for pk in ids])
    }
    totals = {}
    for turn, ids in groups.items():
        costs = [found[pk] for pk in ids if pk in found] + subagents.get(turn, [])
        totals[turn] = sum(cost or 0 for cost, _ in costs) or None, any(is_estimate for _, is_estimate in costs)
    return totals


def _request_ids(marks: Sequence[Mark]) -> list[int]:
    return [mark[4] for mark in marks if mark[4]]


def _span(mark: Mark, step: tuple[Any, ...] | None, request: RequestFacts | None) -> Span | None:
    role, start_ms, duration_ms, _, request_id = mark
    if request:
        key, depth = (step[0], step[-1]) if step else (None, 0)
        derived = bool(request.derived)
        return Span(SpanKind.MODEL, key, request.model, start_ms, duration_ms, derived, depth=depth, request=request)
    if request_id or not step:
        return None
    key, kind, name, summary, status, derived, depth = step
    shown_as, opens_turn = _SPAN_KINDS.get(kind, SpanKind.NOTICE), role == OPENS_TURN
    return Span(shown_as, key, name, start_ms, duration_ms, bool(derived), summary, status, depth, None, opens_turn)
