from typing import Any

from ninja import Query, Router

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of
from apps.sessions.access import visible_session
from apps.sessions.filters import filtered_sessions, openapi_parameters, order_of
from apps.sessions.models import Session
from apps.sessions.schemas import SessionOut, StepOut

router = Router(tags=["Sessions"])


@router.get("/sessions", response=Page[SessionOut], openapi_extra={"parameters": openapi_parameters()})
def list_sessions(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The sessions that pass every filter given, as on the Sessions page."""
    sessions = filtered_sessions(request.user, request.GET).select_related("source__owner")
    return page_of(sessions, paging, order_of(request.GET))


@router.get("/sessions/{session_id}", response=SessionOut)
def get_session(request: SignedInRequest, session_id: int) -> Session:
    return visible_session(request.user, session_id)


@router.get("/sessions/{session_id}/steps", response=Page[StepOut])
def list_steps(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    return page_of(visible_session(request.user, session_id).steps.select_related("body"), paging)
