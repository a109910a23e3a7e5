from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.errors import NotFound


def visible_session(user: User, session_id: int) -> Session:
    """A session that this person may not read answers 404, like one that does not exist."""
    return get_object_or_404(Session.objects.visible_to(user).select_related("source__owner"), pk=session_id)


def with_sources(sessions: list[Session]) -> list[Session]:
    """Gives each its source and owner. A join would build both anew for every row."""
    sources = Source.objects.select_related("owner").in_bulk({session.source_id for session in sessions})
    for session in sessions:
        session.source = sources[session.source_id]
    return sessions


def find_step(session: Session, key: str) -> Step | None:
    return None if "\x00" in key else session.steps.filter(key=key).first()


def step_of(session: Session, key: str) -> Step:
    if step := find_step(session, key):
        return step
    raise NotFound("This session has no such step.")
