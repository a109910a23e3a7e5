"""The Summary tab, and what keeps it and the outcome line up to date."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.outcomes.line import line_of, version_of
from apps.outcomes.links import step_linker
from apps.outcomes.summary import load_words, summary_of
from apps.outcomes.whole import whole_of
from apps.outcomes.wording import KIND_WORDS, VERDICTS
from apps.sessions.access import visible_session
from apps.sessions.links import carrying, session_url
from apps.sessions.models import Session
from apps.sessions.subagents import subagents_version
from apps.sessions.views.live import NO_CHANGE, START_AGAIN

PROMPTS_PER_PAGE = 50


@require_safe
def summary(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    version = _version_beyond_steps(session, request.user)
    parts = summary_of(session, request.user)
    page = Paginator(parts, PROMPTS_PER_PAGE).get_page(request.GET.get("page"))
    load_words(list(page))
    context = {
        "session": session,
        "tab": "summary",
        "subagents_version": version,
        "page": page,
        "whole": whole_of(parts),
        "step_url": step_linker(request, session),
        "changes_url": carrying(request, session_url(session.pk, "changes")),
        "kind_words": KIND_WORDS,
        "verdicts": VERDICTS,
    }
    return render(request, "outcomes/summary.html", context)


@require_safe
def changed(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    shown = (request.GET.get("revision"), request.GET.get("subagents"))
    is_current = shown == (str(session.revision), _version_beyond_steps(session, request.user))
    return HttpResponse(status=NO_CHANGE if is_current else START_AGAIN)


@require_safe
def line(request: SignedInRequest, session_id: int) -> HttpResponse:
    """The line asks for itself, since jobs work it out after the session's own revision has risen."""
    session = visible_session(request.user, session_id)
    items = line_of(session, request.user)
    if version_of(items) == request.GET.get("version"):
        return HttpResponse(status=NO_CHANGE)
    return render(request, "outcomes/_line.html", {"session": session, "line": items})


def _version_beyond_steps(session: Session, user: User) -> str:
    """Return a text that changes with what the session's revision does not cover: subagents and linked commits."""
    return f"{subagents_version(session)}.{version_of(line_of(session, user))}"
