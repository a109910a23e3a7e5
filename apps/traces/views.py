from collections.abc import Sequence
from itertools import groupby
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.traces.drawing import Axis, Bar, token_chart, waterfall
from apps.traces.spans import Span, spans_at, turn_costs
from apps.traces.timeline import Timeline, Timing, elapsed_ms, timeline_of

SPANS_PER_PAGE = 200
ORPHANS = 20  # So few rows join the page before.


def trace(request: SignedInRequest, session_id: int) -> HttpResponse:
    session, sort = visible_session(request.user, session_id), request.GET.get("sort") or "order"
    found = timeline_of(session)
    page = Paginator(found.indexes(sort), SPANS_PER_PAGE, ORPHANS).get_page(request.GET.get("page"))
    spans, in_order = list(spans_at(found, list(page))), sort == "order"
    axis, bars = waterfall(found, spans, by_duration=not in_order)
    rows = list(zip(spans, bars, strict=True))
    context = {
        "session": session,
        "tab": "trace",
        "trace": found,
        "shares": _shares(found),
        "page": page,
        "in_order": in_order,
        "axis": axis,
        "breaks": axis.breaks if axis else [],
        "hatches": ("model", "call", "failed"),
        "turns": _turns(found, rows, axis) if in_order else [{"rows": rows}],
        "chart": token_chart(spans) if in_order else None,
    }
    return render(request, "traces/trace.html", context)


def _shares(found: Timeline) -> dict[str, float]:
    """Of all the time that was not idle."""
    if not found.active_ms:
        return {}
    parts = {"model": found.model_ms, "tools": found.tool_ms, "unknown": found.unknown_ms or None}
    return {
        name: time / (found.active_ms + (found.unknown_ms or 0)) for name, time in parts.items() if time is not None
    }


def _turns(found: Timeline, rows: Sequence[tuple[Span, Bar | None]], axis: Axis | None) -> list[dict[str, Any]]:
    """The page's rows under their prompts. A turn's figures are of all of it, though it may go on beyond the page."""
    groups = {number: list(group) for number, group in groupby(rows, lambda row: row[0].turn)}
    turns = []
    for (number, members), (cost, is_estimate) in zip(groups.items(), turn_costs(found, groups), strict=True):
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
