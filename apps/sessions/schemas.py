from datetime import datetime
from typing import Any

from ninja import Field, Schema

from apps.sessions.models import Step
from apps.stores.records import Kind, Status


class TokensOut(Schema):
    input: int = Field(description="Uncached only, so that the four classes add up to the total.")
    cache_read: int
    cache_write: int
    output: int = Field(description="Includes reasoning.")


class SessionOut(Schema):
    """Figures are the session's own, without its subagents'."""

    id: int
    source_id: int
    kind: str = Field(alias="source.kind")
    native_id: str
    title: str = Field(description="The store's title, else the first typed prompt.")
    native_title: str | None
    parent_id: int | None
    parent_native_id: str | None
    archived: bool = Field(description="Its files are gone from the store.")
    person: str | None = Field(None, alias="source.owner.username")
    project: str
    branch: str
    agent: str
    folder: str
    started_at: datetime | None
    ended_at: datetime | None
    step_count: int
    prompts: int
    tool_calls: int
    tool_errors: int | None
    tool_ms: int | None = Field(description="Parallel calls add up.")
    active_ms: int | None = Field(description="Model and tool time; parallel calls count once.")
    models: list[str] = Field(alias="model_names")
    tokens: TokensOut | None
    recorded_cost_microdollars: int | None
    estimated_cost_microdollars: int | None = Field(description="Only of the requests with no recorded cost.")
    facts: dict[str, Any]


class StepOut(Schema):
    key: str
    position: int
    kind: Kind
    name: str = Field(description="A call's tool; for other kinds a label.")
    text: str = Field(alias="body.content.text")
    status: Status | None
    at: datetime | None
    duration_ms: int | None
    arguments: Any = Field(alias="body.content.arguments")
    output: str | None = Field(alias="body.output")
    facts: dict[str, Any] = Field(alias="body.content.facts")
    depth: int
    steer: bool
    undone: bool
    inherited: bool
    gone: bool

    @staticmethod
    def resolve_status(step: Step) -> str | None:
        return step.status or None
