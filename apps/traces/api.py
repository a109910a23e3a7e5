from datetime import datetime
from typing import Any, Literal

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Paging, page_of_list
from apps.core.times import from_ms
from apps.sessions.access import visible_session
from apps.sessions.schemas import TokensOut
from apps.stores.records import Status
from apps.traces.loading import load_spans
from apps.traces.spans import Span, SpanKind
from apps.traces.timeline import Timing, timeline_of
from apps.traces.turns import Turn, turns_of

router = Router(tags=["Sessions"])


class SpanOut(Schema):
    kind: SpanKind
    step_key: str | None = Field(description="For a model request, the first step that it produced.")
    turn: int = Field(description="Rises at each prompt; 0 before the first.")
    depth: int
    name: str = Field(description="The model or the tool.")
    command: str = Field(description="What a shell call ran, such as `go test`.")
    summary: str
    status: Status | None
    started_at: datetime | None
    waiting_ms: int | None = Field(description="How long a call waited for a person, before its duration.")
    duration_ms: int | None
    derived: bool = Field(description="The duration comes from timestamps, so a short wait may be in it.")
    idle_before_ms: int = Field(description="The idle time that ended when this span began.")
    tokens: TokensOut | None
    stop_reason: str | None
    recorded_cost_microdollars: int | None = Field(None, alias="request.recorded_cost_microdollars")
    estimated_cost_microdollars: int | None = Field(None, alias="request.estimated_cost_microdollars")
    subagent_id: int | None = Field(None, alias="subagent.pk", description="The session that this call launched.")

    @staticmethod
    def resolve_step_key(span: Span) -> str | None:
        return span.step.key if span.step else None

    @staticmethod
    def resolve_depth(span: Span) -> int:
        return span.step.depth if span.step else 0

    @staticmethod
    def resolve_stop_reason(span: Span) -> str | None:
        return (span.request.stop_reason or None) if span.request else None

    @staticmethod
    def resolve_started_at(span: Span) -> datetime | None:
        return from_ms(span.start_ms)


class TotalsOut(Schema):
    timing: Timing = Field(description="What the store records: times, durations alone, or only the order.")
    active_ms: int | None = Field(description="Model and tool time; parallel calls count once.")
    model_ms: int | None = Field(description="While no call was running.")
    tool_ms: int | None = Field(description="Parallel calls count once.")
    waiting_ms: int | None = Field(description="For a person: approval, a question or a plan.")
    idle_ms: int | None = Field(description="Pauses before a prompt, and any other of over a minute.")
    unknown_ms: int | None = Field(description="The other pauses.")
    stop_reason: str | None = Field(description="Of the last request.")


class TraceOut(Schema):
    totals: TotalsOut
    items: list[SpanOut]
    next: str | None


class PromptOut(Schema):
    turn: int = Field(alias="number")
    step_key: str | None = Field(None, alias="prompt.step.key")
    summary: str = Field("", alias="prompt.summary")
    active_ms: int | None = Field(alias="time.active_ms")
    model_ms: int | None = Field(alias="time.model_ms")
    tool_ms: int | None = Field(alias="time.tool_ms", description="Parallel calls count once.")
    waiting_ms: int | None = Field(alias="time.waiting_ms")
    tokens: TokensOut | None = Field(description="Without those of subagents that have a session.")
    cost_microdollars: int | None = Field(alias="cost.microdollars", description="With its subagents'.")
    cost_is_estimate: bool = Field(alias="cost.is_estimate")

    @staticmethod
    def resolve_tokens(turn: Turn) -> dict[str, int] | None:
        return dict(turn.tokens) or None


class PromptsOut(Schema):
    items: list[PromptOut]
    next: str | None


@router.get("/sessions/{session_id}/trace", response=TraceOut)
def get_trace(
    request: SignedInRequest, session_id: int, paging: Query[Paging], sort: Literal["order", "slowest"] = "order"
) -> dict[str, Any]:
    """Prompts, model requests and tool calls, without inherited steps or those gone from the store."""
    session = visible_session(request.user, session_id)
    timeline = timeline_of(session)
    page = page_of_list(timeline.sorted_spans(sort), paging)
    totals = TotalsOut(
        timing=timeline.timing,
        idle_ms=timeline.idle_ms,
        unknown_ms=timeline.unknown_ms,
        stop_reason=timeline.stop_reason,
        **timeline.time._asdict(),
    )
    return {**page, "totals": totals, "items": load_spans(session, page["items"])}


@router.get("/sessions/{session_id}/trace/prompts", response=PromptsOut)
def list_trace_prompts(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """What each prompt took and cost. Turn 0, if there is one, has what belongs to no prompt."""
    session = visible_session(request.user, session_id)
    turns = [turn for turn in turns_of(session, timeline_of(session)) if turn.spans or turn.subagents or turn.tokens]
    page = page_of_list(turns, paging)
    load_spans(session, [turn.prompt for turn in page["items"] if turn.prompt])
    return page
