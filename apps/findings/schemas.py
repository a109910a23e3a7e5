"""A finding in the API."""

from datetime import datetime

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
