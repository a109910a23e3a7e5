"""Findings in the API."""

from datetime import date, datetime
from typing import Literal

from ninja import Field, Schema

from apps.findings.models import Kind, State


class FindingOut(Schema):
    """Made from an `apps.findings.listing.Row`. Title and figures come from the sessions that you may read."""

    id: int = Field(alias="finding.pk")
    kind: Kind = Field(alias="finding.kind")
    title: str
    state: State
    sessions: int = Field(description="A subagent counts with its session.")
    people: int = Field(description="A source with no owner counts as one.")
    occurrences: int
    refused: int = Field(description="The occurrences that a person, a permission rule or a hook refused.")
    lost_ms: int | None = Field(description="Spent between failure and recovery, where that is known.")
    lost_microdollars: int | None
    first_at: datetime | None
    last_at: datetime | None
    fixed_at: datetime | None = Field(alias="finding.fixed_at")
    assignee: str | None = Field(None, alias="finding.assignee.username")
    query: str | None = Field(None, alias="watch.query", description="A watch's search.")


class StretchOut(Schema):
    first: date
    last: date
    sessions: int


class PartOut(Schema):
    id: int
    title: str
    sessions: int


class LoadedConfigOut(Schema):
    id: int = Field(alias="entry.pk")
    kind: str = Field(alias="entry.kind")
    name: str = Field(alias="entry.name")
    sessions: int


class WholeFindingOut(FindingOut):
    trend: list[StretchOut] = Field(alias="trend.stretches", description="Sessions over time, oldest first.")


class OccurrenceOut(Schema):
    session_id: int = Field(alias="occurrence.session_id")
    session_title: str = Field(alias="occurrence.session.title")
    step_key: str = Field(alias="step.key")
    person: str | None
    at: datetime = Field(alias="occurrence.at")
    detail: str = Field(description="One line, such as what was run.")
    refused: bool = Field(alias="occurrence.was_refused")
    recovery_step_key: str | None = Field(None, alias="recovery.key", description="The step that worked afterwards.")
    lost_ms: int | None = Field(alias="occurrence.lost_ms")
    lost_microdollars: int | None = Field(alias="occurrence.lost_microdollars")


class FindingCommentOut(Schema):
    id: int
    author: str = Field(alias="author.username")
    body: str
    private: bool = Field(alias="is_private", description="Only you see it: the team could not see the finding then.")
    created_at: datetime


class FindingPromptOut(Schema):
    prompt: str


class WatchIn(Schema):
    title: str
    query: str = Field(description='A search, such as `command:"git push"`.')


class FindingChangeIn(Schema):
    """What is left out stays as it is."""

    state: Literal["open", "fixed", "ignored"] | None = None
    assignee: str | None = Field(None, description="A reviewer's or admin's name. Null or empty for nobody.")


class FindingMergeIn(Schema):
    into: int = Field(description="The id of the finding that stays.")


class FindingCommentIn(Schema):
    body: str
