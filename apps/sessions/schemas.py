"""Sessions and steps are plain pydantic models fed with dicts: ninja's `Schema` costs ten times as much a field."""

from datetime import datetime
from typing import Any, Self

from ninja import Schema
from pydantic import BaseModel, Field

from apps.sessions import outputs
from apps.sessions.briefs import Brief, Verdict
from apps.sessions.display import ShownStep, edits_of
from apps.sessions.filters import signals_of
from apps.sessions.models import Session
from apps.sessions.resume_commands import resume_command
from apps.stores.calls import lines_changed
from apps.stores.records import Edit, Kind, Status


class TokensOut(BaseModel):
    input: int = Field(description="Uncached only, so that the four classes add up to the total.")
    cache_read: int
    cache_write: int
    output: int = Field(description="Includes reasoning.")


class OutcomeOut(BaseModel, from_attributes=True):
    """How a session stands at its end, with its subagents."""

    tests: Verdict | None = Field(
        description="Of the last run, or of a failure that still stands; null if none ran. Likewise the next three."
    )
    lint: Verdict | None
    types: Verdict | None
    build: Verdict | None
    checks_failing: bool
    edited_after_check: bool = Field(description="After its last tests or, if it ran none, after its last check.")
    unchecked: bool = Field(description="It edited a file of its project and ran no check.")
    corrections: int | None
    commits: int
    pull_requests: int


class SessionOut(BaseModel):
    """Figures are the session's own, without its subagents'."""

    id: int
    source_id: int
    kind: str
    native_id: str
    title: str = Field(description="A person's title, else the store's, else what was first asked.")
    given_title: str = Field(description="A person's; empty if nobody has renamed it.")
    native_title: str | None
    parent_id: int | None
    parent_native_id: str | None
    archived: bool = Field(description="Its files are gone from the store.")
    resume_command: str | None = Field(description="Resumes it in its agent, on the machine that has its files.")
    person: str | None = None
    project: str
    branch: str
    agent: str
    folder: str
    started_at: datetime | None
    ended_at: datetime | None
    step_count: int
    prompts: int
    tool_calls: int
    tool_errors: int | None = Field(description="Denied and cancelled calls are not among them.")
    tool_denials: int | None = Field(description="Calls that a person, a permission rule or a hook refused.")
    tool_ms: int | None = Field(description="Parallel calls add up.")
    active_ms: int | None = Field(description="Model and tool time; parallel calls count once.")
    waiting_ms: int | None = Field(description="For a person: approval, a question or a plan.")
    models: list[str]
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
    outcome: OutcomeOut | None = Field(description="Null until it is worked out, and in the answer to a change.")
    revision: int = Field(description="Rises at every change.")
    facts: dict[str, Any]

    @classmethod
    def from_orm(cls, session: Session, brief: Brief | None = None) -> Self:
        source = session.source
        worked_out = {
            "kind": source.kind,
            "resume_command": resume_command(session),
            "person": source.owner.username if source.owner else None,
            "models": session.model_names,
            "tokens": session.tokens,
            "signals": signals_of(session),
            "outcome": OutcomeOut.model_validate(brief) if brief else None,
        }
        return cls.model_validate(vars(session) | worked_out)


class EditOut(BaseModel):
    path: str = Field(description="Relative to the session's project, if it lies inside.")
    diff: str = Field(description="Unified hunks. One whose line numbers are unknown starts with a bare `@@`.")
    added: int
    removed: int


class StepOut(BaseModel):
    key: str
    position: int
    kind: Kind
    name: str = Field(description="A call's tool; for other kinds a label.")
    text: str
    status: Status | None
    at: datetime | None
    waiting_ms: int | None = Field(description="How long a call waited for a person, before its duration.")
    duration_ms: int | None
    derived: bool = Field(description="The duration comes from timestamps.")
    arguments: Any
    output: str | None = Field(description="At most its first 64 KB. The step's `/output` has it all.")
    output_bytes: int | None = Field(description="The size of the whole output, in UTF-8.")
    output_truncated: bool
    edits: list[EditOut]
    images: int = Field(description="How many; see the step's `/images/{number}`, from 0.")
    subagent_id: int | None = Field(None, description="The session that this call launched.")
    facts: dict[str, Any]
    depth: int = Field(description="Above 0 inside an inline subagent or a subgraph.")
    steer: bool = Field(description="A prompt typed while the agent was working.")
    correction: bool = Field(description="A prompt that a person said in refusing a call.")
    undone: bool = Field(description="On a branch that was rewound.")
    housekeeping: bool = Field(description="A command that sets the model no task, such as `/model`.")
    inherited: bool = Field(description="Copied from another session, and counted there.")
    gone: bool = Field(description="No longer in the store.")

    @classmethod
    def from_orm(cls, shown: ShownStep) -> Self:
        step = shown.step
        content = shown.content
        packed = shown.packed_output
        worked_out = {
            "position": step.position,
            "text": content.text,
            "status": step.status or None,
            "at": step.at,
            "arguments": content.arguments,
            "output": outputs.piece_of(packed).text if packed else None,
            "output_bytes": shown.output_size if packed else None,
            "output_truncated": shown.output_size > outputs.PIECE_BYTES,
            "edits": [_edit(edit, shown.session) for edit in edits_of(step, content)],
            "images": content.images,
            "subagent_id": shown.subagent.pk if shown.subagent else None,
            "facts": content.facts,
        }
        return cls.model_validate(vars(step) | worked_out)


def _edit(edit: Edit, session: Session) -> EditOut:
    added, removed = lines_changed(edit.diff)
    return EditOut(path=session.file_path(edit.path), diff=edit.diff, added=added, removed=removed)


class RawRecordOut(Schema):
    path: str = Field(description="Of the file, in the store.")
    line: int | None
    pointer: str = Field(description="A JSON pointer, where the record is part of a larger value.")
    text: str = Field(description="Indented JSON with secrets masked, of at most 65,536 characters.")
    truncated: bool
