from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.accounts.people import user_named
from apps.core.paging import Page, Paging, page_of
from apps.sources.managing import change_source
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


@router.get("/sources/{source_id}", response=SourceOut)
def get_source(request: SignedInRequest, source_id: int) -> Source:
    return get_object_or_404(Source.objects.visible_to(request.user), pk=source_id)


@router.patch("/sources/{source_id}", response=SourceOut)
def patch_source(request: SignedInRequest, source_id: int, changes: SourceChanges) -> Source:
    """Its owner chooses the visibility. An admin sets the owner and switches writing on."""
    source, settings = get_source(request, source_id), changes.model_dump(exclude_unset=True)
    if settings.get("owner"):
        settings["owner"] = user_named(settings["owner"])
    elif "owner" in settings:
        settings["owner"] = None
    change_source(source, by=request.user, **settings)
    return source


@router.get("/problems", response=Page[ProblemOut])
def list_problems(request: SignedInRequest, paging: Query[Paging], source_id: int | None = None) -> dict[str, Any]:
    """Open problems. A last line that is still being written is not one."""
    problems = Problem.objects.visible_to(request.user).open()
    return page_of(problems if source_id is None else problems.filter(source=source_id), paging)
