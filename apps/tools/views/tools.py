from itertools import chain

from django.http import HttpResponseBase
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered, page_of, page_of_list, paging_of
from apps.core.tables import Table, batches_of
from apps.stores.calls import mcp_parts
from apps.tools.calls import CallFilters, described, matching_calls
from apps.tools.headlines import headlines_of
from apps.tools.report import NO_COMMAND, ToolFigures, ToolFilters, added_up, by_server, tool_report, with_members
from apps.tools.tables.tools import call_columns, command_columns, tool_columns
from apps.usage.models import ToolUse
from apps.usage.scope import Scope
from apps.usage.views.filter_bar import read_filters, wants_csv

COMMANDS_SHOWN = 10  # On the Tools page. The others are a link away.


@require_safe
def tools(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, ToolFilters, ToolUse)
    report = tool_report(bar.scope, asked.sort)
    table = Table(tool_columns(bar, asked.sort), list(with_members(by_server(report.tools, asked.sort))))
    if wants_csv(request):
        return table.download("tools")
    others = report.commands[COMMANDS_SHOWN:]
    context = {
        "bar": bar,
        "asked": asked,
        "table": table,
        "headlines": headlines_of(report),
        "longest_ms": _longest_ms(report.tools),
        "has_older": not report.tools and bar.scope.between(None, None).rows(ToolUse).exists(),
    }
    if any(command.name for command in report.commands):
        context["commands"] = Table(command_columns(bar, asked.sort), report.commands[:COMMANDS_SHOWN])
        context["longest_command_ms"] = _longest_ms(report.commands)
        context["other_commands"] = len(others)
        context["others"] = added_up(others, "")
    return render(request, "tools/tools.html", context)


@require_safe
def commands(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, ToolFilters, ToolUse)
    figures = tool_report(bar.scope, asked.sort).commands
    columns = command_columns(bar, asked.sort)
    if wants_csv(request):
        return Table(columns, figures).download("commands")
    page = page_of_list(figures, paging_of(request))
    context = {
        "bar": bar,
        "page": page,
        "table": Table(columns, page["items"]),
        "calls": sum(command.calls for command in figures),
        "longest_ms": _longest_ms(figures),
    }
    return render(request, "tools/commands.html", context)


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
    command = NO_COMMAND if asked.command == "" else asked.command
    context = {
        "bar": bar,
        "asked": asked,
        "page": page,
        "table": Table(columns, described(page["items"])),
        "server": server,
        "figures": _figures_of(bar.scope, asked),
        "heading": " · ".join(filter(None, (server, tool, command))) or "All calls",
    }
    return render(request, "tools/calls.html", context)


def _longest_ms(rows: list[ToolFigures]) -> int:
    return max((row.total_ms or 0 for row in rows), default=0)


def _figures_of(scope: Scope, asked: CallFilters) -> ToolFigures | None:
    """Sum up the one tool, server or command whose calls are listed, over the sources that the list covers."""
    chosen = asked.model_dump(include={"tool", "server", "command"}, exclude_none=True)
    if len(chosen) != 1:
        return None
    report = tool_report(scope.only_readable())
    rows = chain(report.tools, by_server(report.tools), report.commands)
    return next((row for row in rows if row.call_filter == chosen), None)
