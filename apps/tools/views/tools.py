from itertools import chain

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered, page_of, paging_of
from apps.core.tables import Table, batches_of
from apps.stores.calls import mcp_parts
from apps.tools.report import (
    CallFilters,
    ToolFigures,
    ToolFilters,
    by_server,
    described,
    matching_calls,
    tool_figures,
    with_members,
)
from apps.tools.tables.tools import call_columns, tool_columns
from apps.usage.models import ToolUse
from apps.usage.scope import Scope
from apps.usage.views.filter_bar import read_filters, wants_csv

CALLS_TO_JUDGE = 10  # A failure rate over fewer says little.
CALLS_TO_TIME = 3  # Nor does a median.


@require_safe
def tools(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, ToolFilters, ToolUse)
    figures = tool_figures(bar.scope, asked.sort)
    table = Table(tool_columns(bar, asked.sort), list(with_members(by_server(figures, asked.sort))))
    if wants_csv(request):
        return table.download("tools")
    total_ms = sum(tool.total_ms or 0 for tool in figures)
    judged = [tool for tool in figures if tool.errors and tool.known_outcomes >= CALLS_TO_JUDGE]
    timed = [tool for tool in figures if tool.p50_ms and tool.known_durations >= CALLS_TO_TIME]
    context = {
        "bar": bar,
        "table": table,
        "calls": sum(tool.calls for tool in figures),
        "known_outcomes": sum(tool.known_outcomes for tool in figures),
        "known_durations": sum(tool.known_durations for tool in figures),
        "slowest": max(timed, key=lambda tool: tool.p50_ms or 0, default=None),
        "calls_to_judge": CALLS_TO_JUDGE,
        "has_older": not figures and bar.scope.between(None, None).rows(ToolUse).exists(),
    }
    if total_ms:
        busiest = max(figures, key=lambda tool: tool.total_ms or 0)
        context["busiest"] = busiest
        context["busiest_share"] = (busiest.total_ms or 0) / total_ms
    if judged:
        least_reliable = max(judged, key=_failure_rate)
        context["least_reliable"] = least_reliable
        context["worse_but_rare"] = max(map(_failure_rate, figures)) > _failure_rate(least_reliable)
    return render(request, "tools/tools.html", context)


@require_safe
def calls(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, CallFilters)
    steps = matching_calls(bar.scope, asked)
    columns = call_columns(bar, asked.sort)
    if wants_csv(request):
        batches = batches_of(ordered(steps, asked.order))
        return Table(columns, chain.from_iterable(map(described, batches))).download("calls")
    page = page_of(steps, paging_of(request), asked.order)
    server, tool = mcp_parts(asked.tool or "")
    server = asked.server or server
    context = {
        "bar": bar,
        "asked": asked,
        "page": page,
        "table": Table(columns, described(page["items"])),
        "server": server,
        "figures": _figures_of(bar.scope, asked),
        "heading": " · ".join(filter(None, (server, tool))) or "All calls",
    }
    return render(request, "tools/calls.html", context)


def _failure_rate(tool: ToolFigures) -> float:
    return tool.failure_rate or 0


def _figures_of(scope: Scope, asked: CallFilters) -> ToolFigures | None:
    """Sum up the tool or server whose calls are listed, over the sources that the list covers."""
    if asked.tool is None and asked.server is None:
        return None
    figures = tool_figures(scope.only_readable())
    if asked.tool is not None:
        return next((tool for tool in figures if tool.name == asked.tool), None)
    return next((each for each in by_server(figures) if each.server == asked.server), None)
