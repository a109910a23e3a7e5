from ninja import Field, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.ingest import renaming
from apps.sessions.access import visible_session
from apps.sessions.schemas import SessionOut

router = Router(tags=["Sessions"])


class TitleIn(Schema):
    title: str = Field(max_length=renaming.MAX_CHARACTERS, description="Empty takes a person's title back.")


@router.put("/sessions/{session_id}/title", response=SessionOut)
def rename_session(request: SignedInRequest, session_id: int, body: TitleIn) -> SessionOut:
    """For reviewers. The store is not written, and `native_title` stays as it is."""
    session = visible_session(request.user, session_id)
    return SessionOut.from_orm(renaming.rename_session(request.user, session, body.title))
