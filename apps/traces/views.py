from functools import partial
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sessions.links import carrying
from apps.sessions.models import Session
from apps.sessions.subagents import subagents_version
from apps.traces.drawing import Waterfall, token_chart
from apps.traces.loading import Cost, load_spans, turn_costs
from apps.traces.timeline import Timeline, active_ms, timeline_of

SPANS_PER_PAGE = 200
ORPHANS = 20  # So few rows join the page before.


def trace(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    context = _page_context(request, session)
    waterfall: Waterfall = context["waterfall"]
    context["tab"] = "trace"
    context["hatches"] = ("model", "call", "failed")
    context["shares"] = _shares(waterfall.timeline)
    context["left_out"] = session.steps.exclude(inherited=False, gone=False).count()
    if waterfall.in_order:
        costs = turn_costs(session, waterfall.timeline, {0, *(span.turn for span in waterfall.spans)})
        context["turns"] = _turns(session, waterfall, costs)
        context["unprompted"] = costs[0]
        context["chart"] = token_chart(waterfall.spans)
    return render(request, "traces/trace.html", context)


def subagent(request: SignedInRequest, session_id: int, subagent_id: int) -> HttpResponse:
    """Draw a subagent's first rows, on the axis of one page of a session's trace."""
    context = _page_context(request, visible_session(request.user, session_id))
    child = visible_session(request.user, subagent_id)
    spans = timeline_of(child).sorted_spans(request.GET.get("sort") or "order")
    context["owner"] = child
    context["spans"] = load_spans(child, spans[:SPANS_PER_PAGE])
    context["rest"] = len(spans[SPANS_PER_PAGE:])
    return render(request, "traces/_subagent.html", context)


def _page_context(request: SignedInRequest, session: Session) -> dict[str, Any]:
    """Load the page of spans that is asked for."""
    version = subagents_version(session)
    sort = request.GET.get("sort") or "order"
    timeline = timeline_of(session)
    page = Paginator(timeline.sorted_spans(sort), SPANS_PER_PAGE, ORPHANS).get_page(request.GET.get("page"))
    return {
        "session": session,
        "subagents_version": version,
        "trace": timeline,
        "page": page,
        "waterfall": Waterfall(timeline, load_spans(session, list(page)), in_order=sort == "order"),
        "carry": partial(carrying, request),
    }


def _shares(timeline: Timeline) -> dict[str, float]:
    """Split all the time that was not idle."""
    if not timeline.active_ms:
        return {}
    whole = timeline.active_ms + (timeline.unknown_ms or 0)
    parts = {"model": timeline.model_ms, "tools": timeline.tool_ms, "unknown": timeline.unknown_ms or None}
    return {name: time / whole for name, time in parts.items() if time is not None}


def _turns(session: Session, waterfall: Waterfall, costs: dict[int, Cost]) -> list[dict[str, Any]]:
    """Put the page's rows under their prompts. A turn's figures are of all of it, though it may go beyond the page."""
    turns = []
    for number, group in groupby(waterfall.spans, lambda span: span.turn):
        spans = list(group)
        whole = waterfall.timeline.turns[number]
        is_continued = whole[0] is not spans[0]
        if is_continued:
            load_spans(session, whole[:1])
        turns.append(
            {
                "prompt": whole[0] if whole[0].opens_turn else None,
                "is_continued": is_continued,
                "spans": [span for span in spans if not span.opens_turn],
                "bar": waterfall.bar_over(spans),
                "active_ms": active_ms(whole),
                "cost": costs[number],
            }
        )
    return turns
