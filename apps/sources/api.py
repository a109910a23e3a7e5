from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of
from apps.sources.models import Problem, Source, Visibility

router = Router(tags=["Sources"])


class SourceOut(Schema):
    id: int
    kind: str
    name: str
    path: str
    machine: str = Field(description="Empty unless another machine pushes it.")
    owner: str | None = Field(None, alias="owner.username")
    visibility: Visibility
    writable: bool
    sample: bool
    retention_days: int | None
    synced_at: datetime | None = Field(description="When a change on disk was last imported.")
    offline_reason: str = Field(description="Empty while the folder can be reached.")
    files_done: int = Field(description="Of the sync in progress.")
    files_total: int


class ProblemOut(Schema):
    id: int
    source_id: int
    path: str
    line: int | None
    message: str
    cause: str
    consequence: str


@router.get("/sources", response=Page[SourceOut])
def list_sources(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(Source.objects.visible_to(request.user).select_related("owner"), paging)


@router.get("/problems", response=Page[ProblemOut])
def list_problems(request: SignedInRequest, paging: Query[Paging], source_id: int | None = None) -> dict[str, Any]:
    """Open problems. A last line that is still being written is not one."""
    problems = Problem.objects.visible_to(request.user).open()
    return page_of(problems if source_id is None else problems.filter(source=source_id), paging)
