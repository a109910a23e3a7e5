from typing import Any

from ninja import Query, Router, Status

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of
from apps.outcomes import team_commands
from apps.outcomes.models import CheckCommand
from apps.outcomes.schemas import CheckCommandIn, CheckCommandOut, SummaryOut
from apps.outcomes.summary import load_words, summary_of
from apps.sessions.access import visible_session

router = Router(tags=["Sessions"])


@router.get("/sessions/{session_id}/summary", response=SummaryOut)
def get_summary(request: SignedInRequest, session_id: int) -> SummaryOut:
    """The session's checks, corrections, commits and pull requests, and what each prompt changed."""
    parts = summary_of(visible_session(request.user, session_id), request.user)
    load_words(parts)
    return SummaryOut.from_parts(parts)


@router.get("/check-commands", response=Page[CheckCommandOut])
def list_check_commands(request: SignedInRequest, paging: Query[Paging]) -> Any:
    """The commands that an admin has named as checks, beside those that are known anyway."""
    return page_of(CheckCommand.objects.select_related("added_by"), paging)


@router.post("/check-commands", response={201: CheckCommandOut})
def add_check_command(request: SignedInRequest, body: CheckCommandIn) -> Any:
    """For admins. Stored sessions follow in the background; `POST /sync` waits for that."""
    return Status(201, team_commands.add_check_command(request.user, body.command, body.kind))


@router.delete("/check-commands/{command_id}", response={204: None})
def remove_check_command(request: SignedInRequest, command_id: int) -> Any:
    """For admins."""
    team_commands.remove_check_command(request.user, command_id)
    return Status(204, None)
