"""The table of tools, and that of their calls."""

from functools import partial

from django.urls import reverse

from apps.core.tables import Cell, Column, attributes
from apps.core.templatetags.formats import counted, duration, number, percent
from apps.tools.report import Call, ToolFigures
from apps.tools.tables.steps import SESSION, when_column
from apps.usage.views.filter_bar import FilterBar

ALARMING_FAILURE_RATE = 0.1


def tool_columns(bar: FilterBar, sort: str) -> list[Column]:
    """List the columns for the rows of `with_members`."""
    sorting = partial(bar.sorting, sort)
    calls_url = reverse("tools:calls")

    def calls_of(tool: ToolFigures, **narrowing: str) -> str:
        chosen = {"server": tool.name} if tool.tools else {"tool": tool.name}
        return calls_url + bar.filters(**chosen, **narrowing)

    def failed(tool: ToolFigures) -> Cell:
        if not tool.errors:
            return Cell(percent(tool.failure_rate), css="muted")
        title = f"{tool.errors:,} of {tool.known_outcomes:,} with a known outcome"
        css = "bad" if (tool.failure_rate or 0) >= ALARMING_FAILURE_RATE else ""
        return Cell(percent(tool.failure_rate), calls_of(tool, status="failed"), title, css)

    def time_column(heading: str, name: str, *more_fields: str) -> Column:
        def cell(tool: ToolFigures) -> Cell:
            text = duration(getattr(tool, name), tool.derived)
            return Cell(text, calls_of(tool, sort="slowest"), f"Of {counted(tool.known_durations, 'call')}")

        return Column(heading, attributes(name, *more_fields), cell, numeric=True, label=heading, sorting=sorting(name))

    def error(tool: ToolFigures) -> Cell:
        message = _commonest_error(tool) or ""
        return Cell(message, calls_of(tool, error=message))

    return [
        Column(
            "Tool",
            {"name": _name, **attributes("server", "is_server_total")},
            lambda tool: Cell(tool.label, calls_of(tool)),
            template="tools/cells/tool.html",
            sorting=sorting("name", "ascending"),
        ),
        Column(
            "Calls",
            attributes("calls"),
            lambda tool: Cell(number(tool.calls), calls_of(tool)),
            numeric=True,
            label="Calls",
            sorting=sorting("calls"),
        ),
        Column(
            "Failed",
            attributes("failure_rate", "errors", "known_outcomes"),
            failed,
            numeric=True,
            label="Failed",
            sorting=sorting("failure_rate"),
        ),
        time_column("p50", "p50_ms"),
        time_column("p95", "p95_ms"),
        time_column("Total", "total_ms", "known_durations", "derived"),
        Column("", {}, template="tools/cells/time_share.html", wide_only=True, css="share"),
        Column(
            "Commonest error",
            {
                "commonest_error": _commonest_error,
                "commonest_error_calls": lambda tool: _commonest_error(tool) and tool.commonest_error_calls,
            },
            error,
            template="tools/cells/commonest_error.html",
            css="text",
        ),
    ]


def call_columns(bar: FilterBar, sort: str) -> list[Column]:
    def took(call: Call) -> Cell:
        return Cell(duration(call.step.duration_ms, call.step.derived))

    call = attributes(tool="step.name", target="step.summary", status="step.status", error="error")
    time = attributes(duration_ms="step.duration_ms", derived="step.derived")
    return [
        Column("Call", call, template="tools/cells/call.html", css="text"),
        SESSION,
        Column("Time", time, took, numeric=True, label="Took", sorting=bar.sorting(sort, "slowest")),
        when_column(bar.scope.zone, bar.sorting(sort, "newest")),
    ]


def _name(tool: ToolFigures) -> str:
    """Name a row. A server with one tool has one row, which is that tool's."""
    return tool.tools[0].name if len(tool.tools) == 1 else tool.name


def _commonest_error(tool: ToolFigures) -> str | None:
    """Return a row's commonest error. A server's total has none, since each of its tools shows its own."""
    return None if tool.is_server_total else tool.commonest_error
