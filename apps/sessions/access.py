from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.lib.errors import NotFound
from apps.sessions.models import NOBODY, Session, Step


def visible_session(user: User, session_id: int) -> Session:
    """Fetch a session, or the copy that has taken its place. One that this person may not read answers 404."""
    visible = Session.objects.visible_to(user).select_related("source__owner")
    session = visible.filter(pk=session_id).first()
    return session or get_object_or_404(visible, copies__in=Session.objects.filter(pk=session_id, visibility=NOBODY))


def step_of(session: Session, key: str) -> Step:
    if step := session.steps.filter(key=key).first():
        return step
    raise NotFound("This session has no such step.")
