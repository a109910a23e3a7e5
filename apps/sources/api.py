from typing import Any

from ninja import Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of
from apps.sources.models import Problem

router = Router(tags=["Sources"])


class ProblemOut(Schema):
    id: int
    source_id: int
    path: str
    line: int | None
    message: str
    cause: str
    consequence: str


@router.get("/problems", response=Page[ProblemOut])
def list_problems(request: SignedInRequest, paging: Query[Paging], source_id: int | None = None) -> dict[str, Any]:
    """Open problems. A last line that is still being written is not one."""
    problems = Problem.objects.visible_to(request.user).open()
    return page_of(problems if source_id is None else problems.filter(source=source_id), paging)
