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

router = Router(tags=["Sessions"])


class SpanOut(Schema):
    kind: SpanKind
    step_key: str | None = Field(description="For a model request, the first step that it produced.")
    turn: int = Field(description="Rises at each prompt; 0 before the first.")
    depth: int
    name: str = Field(description="The model or the tool.")
    summary: str
    status: Status | None
    started_at: datetime | None
    duration_ms: int | None
    derived: bool = Field(description="The duration comes from timestamps and may include waiting.")
    idle_before_ms: int = Field(description="The wait that ended when this span began.")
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
    idle_ms: int | None = Field(description="Pauses before a prompt, and any other of over a minute.")
    unknown_ms: int | None = Field(description="The other pauses.")
    stop_reason: str | None = Field(description="Of the last request.")


class TraceOut(Schema):
    totals: TotalsOut
    items: list[SpanOut]
    next: str | None


@router.get("/sessions/{session_id}/trace", response=TraceOut)
def get_trace(
    request: SignedInRequest, session_id: int, paging: Query[Paging], sort: Literal["order", "slowest"] = "order"
) -> dict[str, Any]:
    """Prompts, model requests and tool calls, without inherited steps or those gone from the store."""
    session = visible_session(request.user, session_id)
    timeline = timeline_of(session)
    page = page_of_list(timeline.sorted_spans(sort), paging)
    return {**page, "totals": timeline, "items": load_spans(session, page["items"])}
