from datetime import datetime
from typing import Any

from ninja import Field, Schema

from apps.sessions import outputs
from apps.sessions.display import ShownStep, edits_of
from apps.sessions.filters import signals_of
from apps.sessions.models import Session
from apps.sessions.projects import project_path
from apps.stores.calls import lines_changed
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
    unpriced_requests: int
    subagent_count: int = Field(description="At any depth.")
    total_cost_microdollars: int | None = Field(description="Recorded and estimated, with its subagents'.")
    files_changed: int
    lines_added: int
    lines_removed: int
    signals: list[str] = Field(description="The values of the `signal` filter that select it.")
    revision: int = Field(description="Rises at every change.")
    facts: dict[str, Any]

    @staticmethod
    def resolve_signals(session: Session) -> list[str]:
        return signals_of(session)


class EditOut(Schema):
    path: str = Field(description="Relative to the session's project, if it lies inside.")
    diff: str = Field(description="Unified hunks. One whose line numbers are unknown starts with a bare `@@`.")
    added: int
    removed: int


class StepOut(Schema):
    key: str = Field(alias="step.key")
    position: int = Field(alias="step.position")
    kind: Kind = Field(alias="step.kind")
    name: str = Field(alias="step.name", description="A call's tool; for other kinds a label.")
    text: str = Field(alias="content.text")
    status: Status | None
    at: datetime | None = Field(alias="step.at")
    duration_ms: int | None = Field(alias="step.duration_ms")
    derived: bool = Field(alias="step.derived", description="The duration comes from timestamps.")
    arguments: Any = Field(alias="content.arguments")
    output: str | None = Field(description="At most its first 64 KB. The step's `/output` has it all.")
    output_bytes: int | None = Field(description="The size of the whole output, in UTF-8.")
    output_truncated: bool
    edits: list[EditOut]
    images: int = Field(alias="content.images", description="How many; see the step's `/images/{number}`, from 0.")
    subagent_id: int | None = Field(None, alias="subagent.pk", description="The session that this call launched.")
    facts: dict[str, Any] = Field(alias="content.facts")
    depth: int = Field(alias="step.depth", description="Above 0 inside an inline subagent or a subgraph.")
    steer: bool = Field(alias="step.steer", description="A prompt typed while the agent was working.")
    undone: bool = Field(alias="step.undone", description="On a branch that was rewound.")
    inherited: bool = Field(alias="step.inherited", description="Copied from another session, and counted there.")
    gone: bool = Field(alias="step.gone", description="No longer in the store.")

    @staticmethod
    def resolve_status(shown: ShownStep) -> str | None:
        return shown.step.status or None

    @staticmethod
    def resolve_output(shown: ShownStep) -> str | None:
        return outputs.piece_of(shown.packed_output).text if shown.packed_output else None

    @staticmethod
    def resolve_output_bytes(shown: ShownStep) -> int | None:
        return shown.output_size if shown.packed_output else None

    @staticmethod
    def resolve_output_truncated(shown: ShownStep) -> bool:
        return shown.output_size > outputs.PIECE_BYTES

    @staticmethod
    def resolve_edits(shown: ShownStep) -> list[dict[str, Any]]:
        edits = []
        for edit in edits_of(shown.step, shown.content):
            path, (added, removed) = project_path(edit.path, shown.session.cwd), lines_changed(edit.diff)
            edits.append({"path": path, "diff": edit.diff, "added": added, "removed": removed})
        return edits


class RawRecordOut(Schema):
    path: str = Field(description="Of the file, in the store.")
    line: int | None
    pointer: str = Field(description="A JSON pointer, where the record is part of a larger value.")
    text: str = Field(description="Indented JSON with secrets masked, of at most 65,536 characters.")
    truncated: bool
