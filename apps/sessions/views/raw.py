"""The Raw tab: the records of each step, or the lines that gave none."""

from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import step_of, visible_session
from apps.sessions.models import Session
from apps.sessions.raw import lines_at, other_lines, raw_records
from apps.sessions.subagents import subagents_version

PER_PAGE = 20
MAX_LISTED_CHARACTERS = 3_000


def raw(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    version = subagents_version(session)
    is_other = request.GET.get("show") == "other"
    context = _other_lines(request, session) if is_other else _steps(request, session)
    context.update(session=session, tab="raw", is_other=is_other, subagents_version=version)
    return render(request, "sessions/raw.html", context)


def _steps(request: SignedInRequest, session: Session) -> dict[str, Any]:
    """The records of one step, or the start of each step's, a page at a time."""
    if key := request.GET.get("step"):
        step = step_of(session, key)
        return {"page": None, "entries": [(step, raw_records(session, [step])[0])]}
    page = Paginator(session.steps, PER_PAGE).get_page(request.GET.get("page"))
    records = raw_records(session, list(page), MAX_LISTED_CHARACTERS)
    return {"page": page, "entries": list(zip(page, records, strict=True))}


def _other_lines(request: SignedInRequest, session: Session) -> dict[str, Any]:
    page = Paginator(other_lines(session), PER_PAGE).get_page(request.GET.get("page"))
    return {"page": page, "records": lines_at(session, list(page))}
