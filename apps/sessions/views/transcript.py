"""The transcript page, its further windows and its outline."""

from collections import Counter
from itertools import accumulate
from pathlib import PurePosixPath
from typing import Any

from django.db.models import Q, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.functional import SimpleLazyObject

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sessions.display import ShownStep, load_outputs, shown_steps
from apps.sessions.folds import Block
from apps.sessions.ids import MAX_NUMBER
from apps.sessions.marking import Terms
from apps.sessions.models import PROMPTS, Session, Step
from apps.sessions.subagents import failing_subagents, subagents_version
from apps.sessions.views.parameters import asked_show, asked_terms, number_in, step_context
from apps.sessions.windows import Window, steps_between, window_after, window_around, window_before

MAX_STEPS_FOR_INLINE_OUTLINE = 1_000  # The outline scans the session, so a longer one's comes after the page.
MAX_OUTLINE_PROMPTS = 200
MAX_OUTLINE_FILES = 30
OFFERED_VIEWS = ("everything", "conversation", "failures")  # The header links to the denials.


def transcript(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    version = subagents_version(session)
    show = asked_show(request)
    key = request.GET.get("step")
    target = session.steps.filter(key=key).first() if key else None
    if target:
        if show != "everything" and not steps_between(session, target.position, target.position, show).exists():
            show = "everything"
        found = window_around(session, target.position, show)
    else:
        found = _asked_window(request, session, show)
        # The window knows only the side that it was read towards.
        found.has_earlier |= number_in(request, "after") > 0
        found.has_later |= 0 < number_in(request, "before") <= session.step_count
    context = {
        **window_context(request, session, found, show, target),
        "nested": False,
        "tab": "transcript",
        "subagents_version": version,
        "last_position": MAX_NUMBER,
        "shows": list(dict.fromkeys([*OFFERED_VIEWS, show])),
        "target": target,
        "position": target.position if target else None,
        "step_is_missing": bool(key and not target),
        "outline": _outline(session, 0) if session.step_count <= MAX_STEPS_FOR_INLINE_OUTLINE else None,
    }
    return render(request, "sessions/transcript.html", context)


def window(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    show = asked_show(request)
    context = window_context(request, session, _asked_window(request, session, show), show)
    return render(request, "sessions/_window.html", context)


def outline(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    context = {"session": session, "outline": _outline(session, number_in(request, "first"))}
    return render(request, "sessions/_outline.html", context)


def _asked_window(request: SignedInRequest, session: Session, show: str) -> Window:
    if before := number_in(request, "before"):
        return window_before(session, before, show)
    return window_after(session, number_in(request, "after"), show)


def window_context(
    request: SignedInRequest, session: Session, found: Window, show: str, target: Step | None = None
) -> dict[str, Any]:
    return {
        **step_context(request, nested="nested" in request.GET),
        "session": session,
        "window": found,
        "blocks": shown_blocks(session, found, asked_terms(request), target),
        "show": "" if show == "everything" else show,
        "failing_subagents": SimpleLazyObject(lambda: failing_subagents(session)),
        "has_earlier": found.has_earlier,
        "has_later": found.has_later,
    }


def shown_blocks(
    session: Session, found: Window, terms: Terms, target: Step | None = None
) -> list[tuple[Block, list[ShownStep]]]:
    """Pair each block of a window with its steps, ready to draw."""
    shown = {each.step.pk: each for each in shown_steps(session, found.steps)}
    blocks = []
    for block in found.blocks:
        members = [shown[step.pk] for step in block.steps]
        for each in members:
            each.lit = each.step == target
            each.folded = bool(block.fold)
            each.terms = terms
            each.whole = each.lit and each.hides_terms
        blocks.append((block, members))
    load_outputs([each for each in shown.values() if each.sends_output_at_once or (each.lit and each.drawing)])
    return blocks


def _outline(session: Session, position: int) -> dict[str, Any]:
    """List a session's prompts, files and subagents. Of very many prompts, only those around a position."""
    listed = session.steps.filter(PROMPTS, Q(steer=False) | Q(correction=True), depth=0)
    prompts = list(listed.only("key", "summary", "steer", "correction"))
    numbers = accumulate(int(not prompt.steer) for prompt in prompts)  # As the trace numbers them.
    passed = sum(step.position < position for step in prompts)
    start = max(0, min(passed - MAX_OUTLINE_PROMPTS // 2, len(prompts) - MAX_OUTLINE_PROMPTS))
    end = start + MAX_OUTLINE_PROMPTS
    files = session.file_edits.made().values("path").annotate(plus=Sum("added"), minus=Sum("removed")).order_by("path")
    return {
        "prompts": list(zip(numbers, prompts, strict=True))[start:end],
        "earlier": prompts[start - 1] if start else None,
        "later": prompts[end] if end < len(prompts) else None,
        "files": _with_names(list(files[:MAX_OUTLINE_FILES])),
        "has_more_files": session.files_changed > MAX_OUTLINE_FILES,
        "subagents": list(session.children.order_by("started_at", "pk")[:MAX_OUTLINE_PROMPTS]),
    }


def _with_names(files: list[Any]) -> list[Any]:
    """Give each file a short name: its own, after its folder's if another file has that name too."""
    names = Counter(PurePosixPath(file["path"]).name for file in files)
    for file in files:
        path = PurePosixPath(file["path"])
        file["name"] = "/".join(path.parts[-2:]) if names[path.name] > 1 else path.name
    return files
