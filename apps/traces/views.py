from datetime import timedelta
from functools import partial
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sessions.links import carrying
from apps.sessions.models import Session
from apps.sessions.subagents import subagents_version
from apps.sessions.views.parameters import number_in
from apps.traces.loading import load_spans
from apps.traces.spans import Span, SpanKind
from apps.traces.timeline import Timeline, timeline_of
from apps.traces.token_chart import token_chart
from apps.traces.turns import Turn, turns_of
from apps.traces.waterfall import ROWS_PER_PAGE, Place, Waterfall, by_length, rows_in_view, waterfall_of
from apps.traces.zoom import Zoom

SHORT_TRACE_SPANS = 80  # Up to so many, every prompt is unfolded.
PROMPTS_PER_PAGE = 100
SLOWEST_TOOLS = 4
RUNNING = timedelta(minutes=10)  # A session that was active so lately may still be running.


def trace(request: SignedInRequest, session_id: int) -> HttpResponse:
    session = visible_session(request.user, session_id)
    version = subagents_version(session)
    timeline = timeline_of(session)
    context = {
        "session": session,
        "subagents_version": version,
        "tab": "trace",
        "trace": timeline,
        "in_order": _sort(request) == "order",
        "tools": timeline.tool_times()[:SLOWEST_TOOLS],
        "tool": request.GET.get("tool"),
        "untimed_calls": sum(span.has_unknown_time for span in timeline.spans),
        "left_out": session.steps.exclude(inherited=False, gone=False).count(),
        "hatches": ("model", "call", "failed"),
        "carry": partial(carrying, request),
    }
    if context["in_order"]:
        context |= _prompts_context(request, session, timeline)
    else:
        waterfall = _slowest(request, timeline)
        spans = load_spans(session, waterfall.spans)
        context |= {"waterfall": waterfall, "spans": spans, "has_derived": _has_derived(spans)}
    return render(request, "traces/trace.html", context)


def subagent(request: SignedInRequest, session_id: int, subagent_id: int) -> HttpResponse:
    """Draw a subagent's first rows, on the axis of one of a session's waterfalls."""
    session = visible_session(request.user, session_id)
    child = visible_session(request.user, subagent_id)
    timeline = timeline_of(session)
    if _sort(request) == "order":
        turn = _asked_turn(request, turns_of(session, timeline))
        waterfall = waterfall_of(turn, timeline.timing, _asked_place(request, session))
    else:
        waterfall = _slowest(request, timeline)
    spans = timeline_of(child).sorted_spans(_sort(request))
    if waterfall.axis and waterfall.zoom:
        spans = rows_in_view(spans, waterfall.axis)
    context = {
        "session": session,
        "trace": timeline,
        "waterfall": waterfall,
        "tool": request.GET.get("tool"),
        "owner": child,
        "spans": load_spans(child, spans[:ROWS_PER_PAGE]),
        "rest": len(spans[ROWS_PER_PAGE:]),
        "carry": partial(carrying, request),
    }
    return render(request, "traces/_subagent.html", context)


def _prompts_context(request: HttpRequest, session: Session, timeline: Timeline) -> dict[str, Any]:
    """List a page of prompts, with waterfalls for all those of a short trace, and else for the chosen one."""
    turns = turns_of(session, timeline)
    listed = [turn for turn in turns if turn.spans]
    place = _asked_place(request, session)
    chosen = _chosen_turn(request, session, turns, place)
    pages = Paginator(listed, PROMPTS_PER_PAGE)
    page = pages.get_page(request.GET.get("prompts"))
    if chosen in listed and "prompts" not in request.GET:
        page = pages.page(listed.index(chosen) // PROMPTS_PER_PAGE + 1)
    is_short = len(timeline.spans) <= SHORT_TRACE_SPANS
    waterfalls = {}
    for turn in page:
        if turn.rows and (turn is chosen or is_short):
            waterfalls[turn.number] = waterfall_of(turn, timeline.timing, place if turn is chosen else Place())
    rows = [span for waterfall in waterfalls.values() for span in waterfall.spans]
    loaded = load_spans(session, [turn.prompt for turn in page if turn.prompt] + rows)
    return {
        "prompts": page,
        "waterfalls": waterfalls,
        "loaded": set(loaded),
        "has_derived": _has_derived(rows),
        "longest_ms": max(turn.time.active_ms or 0 for turn in turns),
        "unprompted": None if turns[0].rows else turns[0].cost,
        "secondhand_requests": sum(turn.secondhand_requests for turn in turns),
        "only_turn": None if is_short else chosen,
        "chart": token_chart(rows or list(page)),
        **({} if is_short else _neighbours(turns, chosen)),
    }


def _chosen_turn(request: HttpRequest, session: Session, turns: list[Turn], place: Place) -> Turn | None:
    """Pick the prompt that is asked for, else the asked step's, else the only one, or the last of a running session."""
    if request.GET.get("prompt"):
        return _asked_turn(request, turns)
    worked = [turn for turn in turns if turn.rows]
    if place.step_id:
        for turn in worked:
            if any(span.step_id == place.step_id for span in turn.rows):
                return turn
    is_running = session.ended_at and timezone.now() - session.ended_at < RUNNING
    if len(worked) == 1 or (worked and is_running):
        return worked[-1]
    return None


def _neighbours(turns: list[Turn], chosen: Turn | None) -> dict[str, Turn | None]:
    """Find the nearest prompts that have rows. With none chosen, the next is the first."""
    at = chosen.number if chosen else -1
    earlier = [turn for turn in turns if turn.rows and turn.number < at]
    later = [turn for turn in turns if turn.rows and turn.number > at]
    return {"previous_turn": next(reversed(earlier), None), "next_turn": next(iter(later), None)}


def _slowest(request: HttpRequest, timeline: Timeline) -> Waterfall:
    spans = timeline.sorted_spans(_sort(request))
    if tool := request.GET.get("tool"):
        spans = [span for span in spans if span.kind is SpanKind.CALL and span.label == tool]
    return by_length(spans, Place(page=request.GET.get("page")))


def _has_derived(spans: list[Span]) -> bool:
    return any(span.derived and span.duration_ms is not None for span in spans)


def _sort(request: HttpRequest) -> str:
    return request.GET.get("sort") or "order"


def _asked_turn(request: HttpRequest, turns: list[Turn]) -> Turn:
    number = number_in(request, "prompt")
    if number >= len(turns):
        raise Http404("This session has no such prompt.")
    return turns[number]


def _asked_place(request: HttpRequest, session: Session) -> Place:
    zoom = Zoom.parse(request.GET["zoom"]) if request.GET.get("zoom") else None
    step_id = None
    if key := request.GET.get("step"):
        step_id = session.steps.filter(key=key).values_list("pk", flat=True).first()
    return Place(zoom, request.GET.get("page"), step_id)
