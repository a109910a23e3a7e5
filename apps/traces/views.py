from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from apps.accounts.access import SignedInRequest
from apps.sessions.access import visible_session
from apps.traces.drawing import Axis, Bar, token_chart, waterfall
from apps.traces.spans import Span, Timing, Trace, elapsed_ms, sorted_spans, trace_of

SPANS_PER_PAGE = 200
ORPHANS = 20  # So few rows join the page before.


def trace(request: SignedInRequest, session_id: int) -> HttpResponse:
    session, sort = visible_session(request.user, session_id), request.GET.get("sort") or "order"
    found = trace_of(session)
    page = Paginator(sorted_spans(found, sort), SPANS_PER_PAGE, ORPHANS).get_page(request.GET.get("page"))
    spans, in_order = list(page), sort == "order"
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
        "hatches": ("model", "call", "failed"),
        "turns": _turns(found, rows, axis) if in_order else [{"rows": rows}],
        "chart": token_chart(spans) if in_order else None,
    }
    return render(request, "traces/trace.html", context)


def _shares(found: Trace) -> dict[str, float]:
    parts = {"model": found.model_ms, "tools": found.tool_ms}
    return {name: time / found.active_ms for name, time in parts.items() if time is not None and found.active_ms}


def _turns(found: Trace, rows: Sequence[tuple[Span, Bar | None]], axis: Axis | None) -> list[dict[str, Any]]:
    """The page's rows under their prompts. A turn's figures are of all of it, though it may go on beyond the page."""
    whole = {number: list(spans) for number, spans in groupby(found.spans, attrgetter("turn"))}
    turns = []
    for number, group in groupby(rows, lambda row: row[0].turn):
        members, spans = list(group), whole[number]
        times = [time for span, _ in members for time in (span.start_ms, span.end_ms) if time is not None]
        requests = [span.request for span in spans if span.request]
        estimates = [each.estimated_cost_microdollars for each in requests if each.recorded_cost_microdollars is None]
        costs = [cost for cost in (*estimates, *(each.recorded_cost_microdollars for each in requests)) if cost]
        turns.append(
            {
                "prompt": spans[0] if number else None,
                "is_continued": members[0][0] is not spans[0],
                "rows": [row for row in members if not row[0].opens_turn],
                "bar": axis.bar(min(times), max(times)) if axis and times and found.timing is Timing.TIMELINE else None,
                "active_ms": elapsed_ms(spans),
                "cost": sum(costs) if costs else None,
                "is_estimate": any(estimates),
            }
        )
    return turns
