from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sessions.subagents import subagents_version
from apps.traces.drawing import Axis, Bar, axis_for, bars_on, token_chart
from apps.traces.spans import Cost, Span, spans_at, turn_costs
from apps.traces.subagents import spans_with_subagents, subagent_costs
from apps.traces.timeline import Timeline, Timing, elapsed_ms, timeline_of

SPANS_PER_PAGE = 200
ORPHANS = 20  # So few rows join the page before.


def trace(request: SignedInRequest, session_id: int) -> HttpResponse:
    context = _waterfall(request, session_id)
    found, spans, axis, in_order = (context[name] for name in ("trace", "spans", "axis", "in_order"))
    rows = list(zip(spans, bars_on(axis, spans, by_duration=context["by_duration"]), strict=True))
    context |= {
        "tab": "trace",
        "shares": _shares(found),
        "breaks": axis.breaks if axis else [],
        "hatches": ("model", "call", "failed"),
        "turns": [{"rows": rows}],
    }
    if in_order:
        costs = turn_costs(found, {0, *(span.turn for span in spans)}, subagent_costs(context["session"], found))
        context |= {"turns": _turns(found, rows, axis, costs), "unprompted": costs[0], "chart": token_chart(spans)}
        context["tokens_cover"] = _tokens_cover(context["session"], context["page"].has_other_pages())
    return render(request, "traces/trace.html", context)


def subagent(request: SignedInRequest, session_id: int, subagent_id: int) -> HttpResponse:
    """A subagent's first rows, on the axis of one page of a session's trace."""
    context, child = _waterfall(request, session_id), visible_session(request.user, subagent_id)
    found = timeline_of(child)
    indexes = found.indexes(context["sort"])
    spans = spans_with_subagents(child, found, indexes[:SPANS_PER_PAGE])
    bars = bars_on(context["axis"], spans, by_duration=context["by_duration"])
    context |= {
        "subagent": child,
        "turn": {"rows": list(zip(spans, bars, strict=True))},
        "rest": max(0, len(indexes) - SPANS_PER_PAGE),
        "step_url": reverse("sessions:step", args=[child.pk]),
        "transcript_url": child.get_absolute_url(),
    }
    return render(request, "traces/_subagent.html", context)


def _waterfall(request: SignedInRequest, session_id: int) -> dict[str, Any]:
    """The page of spans that is asked for, and its axis."""
    session, sort = visible_session(request.user, session_id), request.GET.get("sort") or "order"
    version = subagents_version(session)
    found = timeline_of(session)
    page = Paginator(found.indexes(sort), SPANS_PER_PAGE, ORPHANS).get_page(request.GET.get("page"))
    spans = spans_with_subagents(session, found, list(page))
    by_duration = sort != "order" or found.timing is Timing.DURATIONS
    return {
        "session": session,
        "subagents_version": version,
        "trace": found,
        "page": page,
        "spans": spans,
        "sort": sort,
        "in_order": sort == "order",
        "by_duration": by_duration,
        "axis": axis_for(found, spans, by_duration=by_duration),
    }


def _tokens_cover(session: Session, has_other_pages: bool) -> str:
    """Which requests the sums beside the token chart are of."""
    if has_other_pages:
        return "On this page"
    return "Without subagents" if session.subagent_count else "Over all requests"


def _shares(found: Timeline) -> dict[str, float]:
    """Of all the time that was not idle."""
    if not found.active_ms:
        return {}
    parts = {"model": found.model_ms, "tools": found.tool_ms, "unknown": found.unknown_ms or None}
    return {
        name: time / (found.active_ms + (found.unknown_ms or 0)) for name, time in parts.items() if time is not None
    }


def _turns(
    found: Timeline, rows: Sequence[tuple[Span, Bar | None]], axis: Axis | None, costs: dict[int, Cost]
) -> list[dict[str, Any]]:
    """The page's rows under their prompts. A turn's figures are of all of it, though it may go on beyond the page."""
    groups = {number: list(group) for number, group in groupby(rows, lambda row: row[0].turn)}
    turns = []
    for number, members in groups.items():
        cost, is_estimate = costs[number]
        first, extent = members[0][0], found.extent_of(number)
        times = [time for span, _ in members for time in (span.start_ms, span.end_ms) if time is not None]
        turns.append(
            {
                "prompt": number and (first if first.opens_turn else next(spans_at(found, [extent.start]), None)),
                "is_continued": not first.opens_turn,
                "rows": [row for row in members if not row[0].opens_turn],
                "bar": axis.bar(min(times), max(times)) if axis and times and found.timing is Timing.TIMELINE else None,
                "active_ms": elapsed_ms(found.marks[extent]),
                "cost": cost,
                "is_estimate": is_estimate,
            }
        )
    return turns
