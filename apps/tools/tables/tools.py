"""The tables of tools, of shell commands, and of their calls."""

from collections.abc import Callable
from functools import partial

from django.urls import reverse

from apps.core.tables import Cell, Column, attributes
from apps.core.templatetags.formats import counted, duration, number, percent
from apps.tools.calls import Call
from apps.tools.report import ToolFigures
from apps.tools.tables.steps import SESSION, when_column
from apps.usage.views.filter_bar import FilterBar

ALARMING_FAILURE_RATE = 0.1


def tool_columns(bar: FilterBar, sort: str) -> list[Column]:
    """List the columns for the rows of `with_members`."""
    name = Column(
        "Tool",
        {"name": _name, **attributes("server", "is_server_total")},
        lambda tool: Cell(tool.label, calls_link(bar, tool)),
        template="tools/cells/tool.html",
        sorting=bar.sorting(sort, "name", "ascending"),
    )
    return [name, *_count_columns(bar, sort), *_time_columns(bar, sort), _error_column(bar)]


def command_columns(bar: FilterBar, sort: str) -> list[Column]:
    name = Column(
        "Command",
        attributes(command="name"),
        lambda command: Cell(command.label, calls_link(bar, command)),
        template="tools/cells/what_ran.html",
        sorting=bar.sorting(sort, "name", "ascending"),
    )
    return [name, *_count_columns(bar, sort), *_time_columns(bar, sort), _error_column(bar)]


def calls_link(bar: FilterBar, tool: ToolFigures, **narrowing: str) -> str:
    return reverse("tools:calls") + bar.filters(**tool.call_filter, **narrowing)


def _count_columns(bar: FilterBar, sort: str) -> list[Column]:
    def calls(tool: ToolFigures) -> Cell:
        return Cell(number(tool.calls), calls_link(bar, tool))

    def failed(tool: ToolFigures) -> Cell:
        if not tool.errors:
            return Cell(percent(tool.failure_rate), css="muted")
        title = f"{tool.errors:,} of {tool.known_outcomes:,} that ran to a known outcome"
        css = "bad" if (tool.failure_rate or 0) >= ALARMING_FAILURE_RATE else ""
        return Cell(percent(tool.failure_rate), calls_link(bar, tool, status="failed"), title, css)

    def denied(tool: ToolFigures) -> Cell:
        if not tool.denials:
            return Cell(number(tool.denials), css="muted")
        return Cell(number(tool.denials), calls_link(bar, tool, status="denied"))

    column = partial(_figure_column, bar, sort)
    return [
        column("Calls", calls, "calls"),
        column("Failed", failed, "failure_rate", "errors", "known_outcomes"),
        column("Denied", denied, "denials"),
    ]


def _time_columns(bar: FilterBar, sort: str) -> list[Column]:
    def column(heading: str, name: str, *more_fields: str) -> Column:
        def cell(tool: ToolFigures) -> Cell:
            text = duration(getattr(tool, name), tool.derived)
            return Cell(text, calls_link(bar, tool, sort="slowest"), f"Of {counted(tool.known_durations, 'call')}")

        return _figure_column(bar, sort, heading, cell, name, *more_fields)

    return [
        column("p50", "p50_ms"),
        column("p95", "p95_ms"),
        column("Total", "total_ms", "known_durations", "derived"),
        Column("", {}, template="tools/cells/time_share.html", wide_only=True, css="share"),
    ]


def _figure_column(
    bar: FilterBar, sort: str, heading: str, cell: Callable[[ToolFigures], Cell], *fields: str
) -> Column:
    """Describe a column of numbers, which sorts by the first of its fields."""
    return Column(heading, attributes(*fields), cell, numeric=True, label=heading, sorting=bar.sorting(sort, fields[0]))


def _error_column(bar: FilterBar) -> Column:
    def cell(tool: ToolFigures) -> Cell:
        message = _commonest_error(tool) or ""
        return Cell(message, calls_link(bar, tool, error=message))

    fields = {
        "commonest_error": _commonest_error,
        "commonest_error_calls": lambda tool: _commonest_error(tool) and tool.commonest_error_calls,
    }
    return Column("Commonest error", fields, cell, template="tools/cells/commonest_error.html", css="text")


def call_columns(bar: FilterBar, sort: str) -> list[Column]:
    def took(call: Call) -> Cell:
        return Cell(duration(call.step.duration_ms, call.step.derived))

    call = attributes(tool="step.name", target="step.summary", status="step.status", error="error")
    call = {**call, **attributes(command="step.command")}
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
