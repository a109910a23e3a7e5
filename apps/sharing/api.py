from typing import Annotated, Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.core.limits import WITHOUT_NUL
from apps.core.paging import Page, Paging, page_of_list
from apps.sessions.access import visible_session
from apps.sharing import changing
from apps.sources.access import visible_source
from apps.sources.models import Visibility

router = Router(tags=["Sharing"])


class SharedProjectOut(Schema):
    key: str = Field(alias="project.key", description="Its remote, or else its folder.")
    name: str = Field(alias="project.name")
    visibility: Visibility
    sessions: int
    withheld: int


class VisibilityIn(Schema):
    visibility: Visibility


class ProjectVisibilityIn(VisibilityIn):
    key: Annotated[str, Field(max_length=5000, pattern=WITHOUT_NUL)]


@router.get("/sharing/projects", response=Page[SharedProjectOut])
def list_own_projects(request: SignedInRequest, paging: Query[Paging]) -> Any:
    """The projects of your own sessions, and who reads each."""
    return page_of_list(changing.shared_projects(request.user), paging)


@router.put("/sharing/projects", response={204: None})
def choose_for_project(request: SignedInRequest, body: ProjectVisibilityIn) -> Status[None]:
    """Choose who reads your sessions of a project, in all your sources."""
    changing.choose_for_project(request.user, body.key, body.visibility)
    return Status(204, None)


@router.put("/sharing/sources/{source_id}", response={204: None})
def choose_for_the_rest(request: SignedInRequest, source_id: int, body: VisibilityIn) -> Status[None]:
    """Choose for the new projects and the own configs of one of your sources."""
    changing.choose_for_the_rest(request.user, visible_source(request.user, source_id), body.visibility)
    return Status(204, None)


@router.put("/sessions/{session_id}/withheld", response={204: None})
def withhold_session(request: SignedInRequest, session_id: int) -> Status[None]:
    """Keep one of your sessions, with its subagents and copies, from everyone else."""
    changing.withhold(visible_session(request.user, session_id), by=request.user)
    return Status(204, None)


@router.delete("/sessions/{session_id}/withheld", response={204: None})
def release_session(request: SignedInRequest, session_id: int) -> Status[None]:
    """Share it as its project is again."""
    changing.withhold(visible_session(request.user, session_id), by=request.user, withheld=False)
    return Status(204, None)
