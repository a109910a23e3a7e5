from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import step_of, visible_session
from apps.sessions.raw import MAX_SHOWN_CHARACTERS, raw_records

STEPS_PER_PAGE = 20
MAX_LISTED_CHARACTERS = 3_000


def raw(request: SignedInRequest, session_id: int) -> HttpResponse:
    """The records of one step, or the start of each step's, a page at a time."""
    session = visible_session(request.user, session_id)
    if key := request.GET.get("step"):
        page, steps, limit = None, [step_of(session, key)], MAX_SHOWN_CHARACTERS
    else:
        page = Paginator(session.steps, STEPS_PER_PAGE).get_page(request.GET.get("page"))
        steps, limit = list(page), MAX_LISTED_CHARACTERS
    entries = list(zip(steps, raw_records(session, steps, limit), strict=True))
    return render(request, "sessions/raw.html", {"session": session, "tab": "raw", "page": page, "entries": entries})
