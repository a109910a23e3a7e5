from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.lib.errors import NotFound
from apps.sessions.models import Session, Step


def visible_session(user: User, session_id: int) -> Session:
    """Fetch a session. One that this person may not read answers 404, like one that does not exist."""
    return get_object_or_404(Session.objects.visible_to(user).select_related("source__owner"), pk=session_id)


def step_of(session: Session, key: str) -> Step:
    if step := session.steps.filter(key=key).first():
        return step
    raise NotFound("This session has no such step.")
