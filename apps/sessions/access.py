from django.db.models import QuerySet
from django.http import Http404

from apps.accounts.models import User
from apps.lib.errors import NotFound
from apps.sessions.ids import id_range
from apps.sessions.models import Session, Step
from apps.sources.access import visible_sources


def visible_session(user: User, session_id: int) -> Session:
    """A session that this person may not read answers 404, like one that does not exist."""
    if found := _visible_session(user, session_id):
        return found[0]
    raise Http404


def with_sources(user: User, sessions: list[Session]) -> list[Session]:
    """Gives each its source and owner. A join would build both anew for every row."""
    sources = {source.pk: source for source in visible_sources(user)}
    sessions = [session for session in sessions if session.source_id in sources]  # One may just have been hidden.
    for session in sessions:
        session.source = sources[session.source_id]
    return sessions


def find_step(session: Session, key: str) -> Step | None:
    return next(iter(_step_by_key(*id_range(session.pk), key)), None)


def step_of(session: Session, key: str) -> Step:
    if step := find_step(session, key):
        return step
    raise NotFound("This session has no such step.")


def _visible_session(user: User, session_id: int) -> QuerySet[Session]:
    return Session.objects.visible_to(user).select_related("source__owner").filter(pk=session_id)


def _step_by_key(first_id: int, last_id: int, key: str) -> QuerySet[Step]:
    return Step.objects.filter(id__range=(first_id, last_id), key=key).order_by("id")[:1]
