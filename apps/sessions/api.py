from typing import Any, Literal

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Field, Query, Router

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.sessions.access import step_of, visible_session
from apps.sessions.briefs import briefs_of
from apps.sessions.display import load_outputs, opened_step, steps_with_content
from apps.sessions.downloads import image_file, output_file
from apps.sessions.filters import filtered_sessions, openapi_parameters, order_of
from apps.sessions.ids import MAX_NUMBER
from apps.sessions.raw import lines_at, other_lines, raw_records
from apps.sessions.schemas import RawRecordOut, SessionOut, StepOut
from apps.sessions.windows import steps_between

router = Router(tags=["Sessions"])


class StepPaging(Paging):
    after: int = Field(0, ge=0, le=MAX_NUMBER, description="Only the steps after this position.")


def _file_response(media_type: str) -> dict[str, Any]:
    return {"responses": {200: {"description": "OK", "content": {media_type: {"schema": {"type": "string"}}}}}}


@router.get("/sessions", response=Page[SessionOut], openapi_extra={"parameters": openapi_parameters()})
def list_sessions(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    """The sessions that pass every filter given, as on the Sessions page."""
    page = page_of(filtered_sessions(request.user, request.GET).with_sources(), paging, order_of(request.GET))
    briefs = briefs_of([session.pk for session in page["items"]], request.user)
    return {**page, "items": [SessionOut.from_orm(session, briefs.get(session.pk)) for session in page["items"]]}


@router.get("/sessions/{session_id}", response=SessionOut)
def get_session(request: SignedInRequest, session_id: int) -> SessionOut:
    session = visible_session(request.user, session_id)
    return SessionOut.from_orm(session, briefs_of([session.pk], request.user).get(session.pk))


@router.get("/sessions/{session_id}/steps", response=Page[StepOut])
def list_steps(
    request: SignedInRequest,
    session_id: int,
    paging: Query[StepPaging],
    show: Literal["everything", "conversation", "failures"] = "everything",
) -> dict[str, Any]:
    session = visible_session(request.user, session_id)
    page = page_of(steps_between(session, paging.after + 1, show=show), paging)
    shown = steps_with_content(session, page["items"])
    load_outputs(shown)
    return {**page, "items": list(map(StepOut.from_orm, shown))}


@router.get("/sessions/{session_id}/steps/{key}/output", openapi_extra=_file_response("text/plain"))
def get_step_output(request: SignedInRequest, session_id: int, key: str) -> StreamingHttpResponse:
    """The whole output, as text."""
    return output_file(step_of(visible_session(request.user, session_id), key))


@router.get("/sessions/{session_id}/steps/{key}/images/{int:number}", openapi_extra=_file_response("image/*"))
def get_step_image(request: SignedInRequest, session_id: int, key: str, number: int) -> HttpResponse:
    return image_file(step_of(visible_session(request.user, session_id), key), number)


@router.get("/sessions/{session_id}/steps/{key}/raw", response=Page[RawRecordOut])
def list_raw_records(request: SignedInRequest, session_id: int, key: str, paging: Query[Paging]) -> dict[str, Any]:
    """The store's records that the step was read from. A pushed session has none."""
    session = visible_session(request.user, session_id)
    return page_of_list(raw_records(session, [step_of(session, key)])[0], paging)


@router.get("/sessions/{session_id}/other-lines", response=Page[RawRecordOut])
def list_other_lines(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The lines of the session's files that gave no step, such as headers, bookkeeping and damaged ones."""
    session = visible_session(request.user, session_id)
    page = page_of_list(other_lines(session), paging)
    return {**page, "items": lines_at(session, page["items"])}


@router.get("/sessions/{session_id}/steps/{key}", response=StepOut)
def get_step(request: SignedInRequest, session_id: int, key: str) -> StepOut:
    session = visible_session(request.user, session_id)
    return StepOut.from_orm(opened_step(session, step_of(session, key)))
