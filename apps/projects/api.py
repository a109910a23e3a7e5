from datetime import datetime
from typing import Annotated, Any, Literal

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.limits import WITHOUT_NUL
from apps.core.paging import Page, Paging, page_of_list
from apps.projects import changing
from apps.projects.listing import visible_projects

router = Router(tags=["Projects"])

Name = Annotated[str, Field(max_length=1000, pattern=WITHOUT_NUL)]


class ProjectOut(Schema):
    name: str
    remotes: list[str] = Field(description="Each as `host/owner/name`. None is known of a plain folder.")
    folders: list[str] = Field(description="Its checkouts, without their worktrees.")
    sessions: int = Field(description="Without subagents.")
    active_at: datetime


class ProjectChangeOut(Schema):
    id: int
    action: Literal["merge", "rename"]
    former: str
    name: str
    made_by: str | None = Field(None, alias="made_by.username")
    made_at: datetime


class ProjectMergeIn(Schema):
    project: Name
    into: Name


class ProjectRenameIn(Schema):
    project: Name
    name: Name


@router.get("/projects", response=Page[ProjectOut])
def list_projects(request: SignedInRequest, paging: Query[Paging]) -> Any:
    return page_of_list(visible_projects(request.user), paging)


@router.post("/projects/merge", response={201: ProjectChangeOut})
def merge_project(request: SignedInRequest, body: ProjectMergeIn) -> Any:
    """For admins. Later sessions follow it."""
    return Status(201, changing.merge_project(request.user, body.project, body.into))


@router.post("/projects/rename", response={201: ProjectChangeOut})
def rename_project(request: SignedInRequest, body: ProjectRenameIn) -> Any:
    """For admins. The former name still works in filters."""
    return Status(201, changing.rename_project(request.user, body.project, body.name))


@router.get("/projects/changes", response=Page[ProjectChangeOut])
def list_project_changes(request: SignedInRequest, paging: Query[Paging]) -> Any:
    """The merges and renames that are in force, the newest first."""
    return page_of_list(changing.visible_changes(request.user), paging)


@router.delete("/projects/changes/{change_id}", response={204: None})
def undo_project_change(request: SignedInRequest, change_id: int) -> Any:
    """For admins. 409 if a later change builds on it."""
    changing.undo_change(request.user, change_id)
    return Status(204, None)
