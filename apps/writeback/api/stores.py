from typing import Any, Literal

from ninja import Field, Router, Schema, Status

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sources.access import wholly_visible_source
from apps.sources.models import Source, Visibility
from apps.sources.schemas import SourceOut
from apps.writeback import copies
from apps.writeback.access import WRITINGS, labels_of
from apps.writeback.new_stores import create_store
from apps.writeback.schemas import Body, NewSessionOut

router = Router(tags=["Between stores"])


class NewStoreIn(Body):
    kind: str = Field(json_schema_extra={"enum": list(WRITINGS)})
    path: str = Field(description="An empty folder on the server, or a new one in a folder that exists.")
    visibility: Visibility | None = Field(None, description="`team` while you are alone here, and else `private`.")


class SaveAsIn(Body):
    source_id: int = Field(description=f"A writable store of {labels_of(copies.TARGETS)}.")
    native_id: str
    title: str | None = Field(None, description=f"The session's own by default. {copies.TITLE_HELP}")


class SaveAsPreviewOut(Schema):
    cannot_hold: list[str] = Field(description="What the session has that the copy would lack.")
    secrets_masked: Literal[True] = True


@router.post("/stores", response={201: SourceOut})
def new_store(request: SignedInRequest, body: NewStoreIn) -> Status[Source]:
    """Make an empty folder a writable store, owned by the admin who asks."""
    return Status(201, create_store(request.user, body.kind, body.path, body.visibility))


@router.get("/sessions/{int:session_id}/save-as", response=SaveAsPreviewOut)
def preview_save_as(request: SignedInRequest, session_id: int, source_id: int) -> dict[str, Any]:
    """What a copy in this store would lose."""
    session = visible_session(request.user, session_id)
    target = wholly_visible_source(request.user, source_id)
    return {"cannot_hold": copies.cannot_hold(session, target)}


@router.post("/sessions/{int:session_id}/save-as", response={201: NewSessionOut})
def save_as(request: SignedInRequest, session_id: int, body: SaveAsIn) -> Status[NewSessionOut]:
    """Write the conversation, with its secrets masked, as a new session of a store. 409 if the id is taken."""
    session = visible_session(request.user, session_id)
    target = wholly_visible_source(request.user, body.source_id)
    outcome = copies.save_copy(session, target, body.native_id, body.title).run(request.user)
    return Status(201, NewSessionOut.made_by(outcome, target, body.native_id))
