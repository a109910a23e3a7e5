"""The routes that purge, each with one that first counts what would go."""

from dataclasses import asdict
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.purge.loss import Loss, loss_of_source
from apps.purge.removal import Purged, plan_session_purge, purge_session, purge_source
from apps.purge.retention import loss_by_retention
from apps.sessions.access import visible_session
from apps.sources.access import listed_source, require_manager

router = Router(tags=["Sources"])


class CountsOut(Schema):
    sessions: int
    subagents: int
    last_copies: int = Field(description="The sessions and subagents whose files are gone from the store.")
    comments: int
    scores: int


class LossOut(CountsOut):
    fingerprint: str = Field(description="Send it as `shown` to get 409, and lose nothing, if more or less would go.")


class CopyOut(Schema):
    session_id: int = Field(alias="session.pk")
    source_id: int = Field(alias="session.source_id")
    title: str = Field(alias="session.title")
    can_purge: bool
    loss: CountsOut


class SessionLossOut(LossOut):
    copies: list[CopyOut] = Field(description="Its forks, its original and its copies, as far as you can read them.")


class PurgedOut(Schema):
    sessions: int = Field(description="With its subagents, and the copies that you named.")
    copies_left: list[int] = Field(description="The sessions that still hold some of its text.")


@router.get("/sources/{source_id}/retention", response=LossOut)
def preview_retention(request: SignedInRequest, source_id: int, days: int) -> Loss:
    """What would be purged now if `retention_days` were set to `days`."""
    return loss_by_retention(listed_source(request.user, source_id), days, request.user)


@router.get("/sources/{source_id}/purge", response=LossOut)
def preview_source_purge(request: SignedInRequest, source_id: int) -> Loss:
    """What `POST` would remove."""
    source = listed_source(request.user, source_id)
    require_manager(source, request.user)
    return loss_of_source(source)


@router.post("/sources/{source_id}/purge", response={204: None})
def purge_a_source(request: SignedInRequest, source_id: int, shown: str | None = None) -> Status[None]:
    """Remove a source and all that was imported from it, for good. Its files stay. Its owner or an admin."""
    purge_source(listed_source(request.user, source_id), by=request.user, shown=shown)
    return Status(204, None)


@router.get("/sessions/{session_id}/purge", response=SessionLossOut, tags=["Sessions"])
def preview_session_purge(request: SignedInRequest, session_id: int) -> dict[str, Any]:
    """What `POST` would remove, and the copies that it can take along."""
    plan = plan_session_purge(visible_session(request.user, session_id), request.user)
    return asdict(plan.loss) | {"copies": plan.copies, "fingerprint": plan.fingerprint}


@router.post("/sessions/{session_id}/purge", response=PurgedOut, tags=["Sessions"])
def purge_a_session(
    request: SignedInRequest, session_id: int, copies: Query[list[int] | None] = None, shown: str | None = None
) -> Purged:
    """Remove a session for good, with the `copies` named. Its files stay. Its source's owner or an admin."""
    return purge_session(visible_session(request.user, session_id), by=request.user, copies=copies or [], shown=shown)
