"""The transcript page, its further windows, its outline and its live updates."""

from typing import Any

from django.db.models import Sum
from django.http import Http404, HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import find_step, visible_session
from apps.sessions.display import load_outputs, shown_steps
from apps.sessions.folds import Block
from apps.sessions.marking import Terms, terms_of
from apps.sessions.models import Session, Step
from apps.sessions.views.parameters import number_in, step_context
from apps.sessions.windows import (
    MAX_WINDOW_STEPS,
    PROMPTS,
    SHOWN,
    Window,
    steps_between,
    window_after,
    window_around,
    window_before,
    window_grown,
)

MAX_STEPS_FOR_INLINE_OUTLINE = 1_000  # The outline scans the session, so a longer one's comes after the page.
MAX_OUTLINE_PROMPTS = 200
MAX_OUTLINE_FILES = 30


def transcript(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    show, key = _show(request), request.GET.get("step")
    target = find_step(session, key) if key else None
    if target and show != "everything" and not steps_between(session, target.position, target.position, show).exists():
        show = "everything"
    found = window_around(session, target.position, show) if target else _asked_window(request, session, show)
    context = {
        **_window_context(session, found, show, _terms(request), target),
        **step_context(request),
        "tab": "transcript",
        "shows": list(SHOWN),
        "target": target,
        "position": target.position if target else None,
        "step_is_missing": bool(key and not target),
        "has_earlier": found.has_earlier or bool(not target and number_in(request, "after")),
        "has_later": found.has_later or (not target and 0 < (number_in(request, "before") or 0) <= session.step_count),
        "outline": _outline(session, 0) if session.step_count <= MAX_STEPS_FOR_INLINE_OUTLINE else None,
    }
    return render(request, "sessions/transcript.html", context)


def window(request: SignedInRequest, session_id: int) -> HttpResponse:
    session, show = visible_session(request.user, session_id), _show(request)
    context = _window_context(session, _asked_window(request, session, show), show, _terms(request))
    return render(request, "sessions/_window.html", context | step_context(request, nested="nested" in request.GET))


def outline(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    context = {"session": session, "outline": _outline(session, number_in(request, "first") or 0)}
    return render(request, "sessions/_outline.html", context)


def live(request: SignedInRequest, session_id: int) -> HttpResponse:
    """What changed since a revision, for a page that holds the steps from `first` to `after`.

    It is asked several times a second, so with no change it reads one number. `to=end` asks for new steps too.
    """
    revision = number_in(request, "revision", 2**31 - 1) or 0
    current = Session.objects.visible_to(request.user).filter(pk=session_id).values_list("revision", flat=True).first()
    if current is None:
        raise Http404
    if current == revision:
        return HttpResponse(status=204)
    session, show, terms = visible_session(request.user, session_id), _show(request), _terms(request)
    first, last = number_in(request, "first") or 1, number_in(request, "after") or 0
    changed = list(steps_between(session, first, last, show).filter(revision__gt=revision)[: MAX_WINDOW_STEPS + 1])
    if len(changed) > MAX_WINDOW_STEPS:
        return HttpResponse(status=205)  # The session was rewritten, and the page starts again.
    added = window_grown(session, last, changed, show) if request.GET.get("to") == "end" else Window([])
    context = {
        **step_context(request),
        "session": session,
        "changed": _window_context(session, Window([Block([step]) for step in changed]), show, terms),
        "added": _window_context(session, added, show, terms),
        "outline": _outline(session, 0) if session.step_count <= MAX_STEPS_FOR_INLINE_OUTLINE else None,
    }
    return render(request, "sessions/_live.html", context)


def _show(request: SignedInRequest) -> str:
    return request.GET.get("show") or "everything"


def _terms(request: SignedInRequest) -> Terms:
    return terms_of(request.GET.get("q", ""))


def _asked_window(request: SignedInRequest, session: Session, show: str) -> Window:
    if before := number_in(request, "before"):
        return window_before(session, before, show)
    return window_after(session, number_in(request, "after") or 0, show)


def _window_context(
    session: Session, found: Window, show: str, terms: Terms, target: Step | None = None
) -> dict[str, Any]:
    shown = {each.step.pk: each for each in shown_steps(session, found.steps)}
    blocks = [(block, [shown[step.pk] for step in block.steps]) for block in found.blocks]
    for block, members in blocks:
        for each in members:
            each.lit = each.step == target
            each.folded = bool(block.fold)
            each.terms = terms
            each.whole = each.lit and each.hides_terms
    load_outputs([each for each in shown.values() if each.sends_output_at_once])
    return {
        "session": session,
        "window": found,
        "blocks": blocks,
        "show": "" if show == "everything" else show,
        "has_earlier": found.has_earlier,
        "has_later": found.has_later,
    }


def _outline(session: Session, position: int) -> dict[str, Any]:
    """Of very many prompts, those around a position."""
    prompts = list(enumerate(session.steps.filter(PROMPTS, depth=0, steer=False).only("key", "summary"), 1))
    passed = sum(step.position < position for _, step in prompts)
    start = max(0, min(passed - MAX_OUTLINE_PROMPTS // 2, len(prompts) - MAX_OUTLINE_PROMPTS))
    end = start + MAX_OUTLINE_PROMPTS
    files = session.file_edits.made().values("path").annotate(plus=Sum("added"), minus=Sum("removed")).order_by("path")
    return {
        "prompts": prompts[start:end],
        "earlier": prompts[start - 1][1] if start else None,
        "later": prompts[end][1] if end < len(prompts) else None,
        "files": files[:MAX_OUTLINE_FILES],
        "has_more_files": session.files_changed > MAX_OUTLINE_FILES,
        "subagents": list(session.children.order_by("started_at", "pk")[:MAX_OUTLINE_PROMPTS]),
    }
