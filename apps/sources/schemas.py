from datetime import datetime

from ninja import Field, Schema

from apps.sources.models import Visibility


class SourceOut(Schema):
    id: int
    kind: str
    name: str
    path: str
    machine: str = Field(description="Empty unless another machine pushes it.")
    owner: str | None = Field(None, alias="owner.username")
    visibility: Visibility
    who_reads: str = Field(description="Its visibility and owner, in words.")
    writable: bool
    sample: bool
    retention_days: int | None
    synced_at: datetime | None = Field(description="When it was last found in step with its files.")
    offline_reason: str = Field(description="Empty while the folder can be reached.")
    files_done: int = Field(description="Of the sync in progress.")
    files_total: int


class SourceChanges(Schema):
    """Only the keys that are sent change."""

    name: str = Field("", max_length=200)
    owner: str | None = None
    visibility: Visibility = Visibility.TEAM
    writable: bool = False
    retention_days: int | None = Field(None, description="Sessions idle for longer are purged. Null keeps them.")
