from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.sessions.models import Session


def visible_session(user: User, session_id: int) -> Session:
    """A session that this person may not read answers 404, like one that does not exist."""
    return get_object_or_404(Session.objects.visible_to(user).select_related("source__owner"), pk=session_id)
