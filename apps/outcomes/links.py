from collections.abc import Callable
from urllib.parse import quote_plus

from django.http import HttpRequest

from apps.sessions.links import carrying, session_url
from apps.sessions.models import Session, Step


def step_linker(request: HttpRequest, session: Session) -> Callable[[Step], str]:
    """Return a function that links to a step. A review queue is the session's, and does not follow into a subagent."""
    own_url = carrying(request, session_url(session.pk))

    def step_url(step: Step) -> str:
        url = own_url if step.session_id == session.pk else session_url(step.session_id)
        separator = "&" if "?" in url else "?"
        return f"{url}{separator}step={quote_plus(step.key)}"

    return step_url
