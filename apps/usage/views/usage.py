from datetime import date
from typing import Literal

from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import paging_of
from apps.core.tables import Table
from apps.core.templatetags.formats import counted
from apps.usage.chart import Chart, Measure, daily_chart
from apps.usage.explanation import explain
from apps.usage.models import ModelUse
from apps.usage.paging import page_of_ranking
from apps.usage.report import By, Report, costliest_sessions, usage_report
from apps.usage.scope import Day, UsageFilters
from apps.usage.tables import usage as tables
from apps.usage.views.filter_bar import LABELS, FilterBar, read_filters, wants_csv

SESSIONS_SHOWN = 5
STACKS = {**LABELS, "class": "Token class"}


class UsageView(UsageFilters):
    by: By | Literal["class"] = "model"
    measure: Measure | None = None
    day: Day | None = None
    view: Literal["chart", "days", "groups"] | None = None


@require_safe
def usage(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, UsageView, ModelUse)
    report = usage_report(bar.scope, "model" if asked.by == "class" else asked.by)
    if wants_csv(request):
        return _download(report, bar, asked)
    measure = asked.measure or ("cost" if report.totals.cost else "tokens")
    budget = None if bar.scope.is_narrowed else report.budget_microdollars
    chart = daily_chart(report, measure, by_class=asked.by == "class", budget=budget)
    uses = [] if asked.day else costliest_sessions(bar.scope, SESSIONS_SHOWN)
    context = {
        "bar": bar,
        "report": report,
        "totals": report.totals,
        "asked": asked,
        "measure": measure,
        "stacks": STACKS,
        "stack": STACKS[asked.by],
        "chart": chart,
        "groups": _groups(report, bar, asked, chart),
        "days": _days(report, bar) if asked.view == "days" or not chart else None,
        "day_link": bar.link(day=None) + "&day=",
        "costliest_day": _costliest_day(report),
        "explanation": asked.day and explain(bar.scope, asked.day),
        "sessions": tables.sessions_table(uses, report.totals),
        "has_older": not report.rows and bar.scope.between(None, None).rows(ModelUse).exists(),
    }
    has_none = not report.rows and not context["has_older"] and asked.model is None
    if has_none and (found := bar.scope.sessions().filter(parent=None).count()):
        context["unrecorded"] = f"The filters leave {counted(found, 'session')}, with no tokens or cost recorded."
    return render(request, "usage/usage.html", context)


@require_safe
def sessions(request: SignedInRequest) -> HttpResponseBase:
    _, bar = read_filters(request, UsageFilters)
    if wants_csv(request):
        return tables.sessions_table(costliest_sessions(bar.scope)).download("usage-by-session")
    page = page_of_ranking(lambda *part: costliest_sessions(bar.scope, *part), paging_of(request))
    return render(
        request, "usage/sessions.html", {"bar": bar, "page": page, "table": tables.sessions_table(page["items"])}
    )


def _download(report: Report, bar: FilterBar, asked: UsageView) -> HttpResponseBase:
    if asked.view == "days":
        return _days(report, bar).download("usage-by-day")
    if asked.view != "chart":
        return _groups(report, bar, asked, None).download(f"usage-by-{asked.by}")
    table = tables.daily_classes_table(report) if asked.by == "class" else tables.daily_groups_table(report)
    return table.download(f"usage-by-day-and-{asked.by}")


def _costliest_day(report: Report) -> date | None:
    costs = {day: figures.cost for day, figures in report.days().items() if day and figures.cost}
    return max(costs, key=costs.__getitem__) if len(costs) > 1 else None


def _days(report: Report, bar: FilterBar) -> Table:
    sessions_url = reverse("usage:sessions")

    def explained(row: tables.DayRow) -> str:
        return bar.link(day=row.day) if row.day else ""

    def sessions_of(row: tables.DayRow) -> str:
        return sessions_url + bar.filters(**{"from": row.day, "to": row.day}) if row.day else ""

    return tables.days_table(report, newest_first=True, explained=explained, sessions=sessions_of)


def _groups(report: Report, bar: FilterBar, asked: UsageView, chart: Chart | None) -> Table:
    sessions_url = reverse("usage:sessions")
    if asked.by == "class":
        return tables.classes_table(report, sessions_url + bar.filters())

    def narrowed(row: tables.GroupRow) -> str:
        return "" if row.group.key is None else bar.link(**{report.by: row.group.key})

    def sessions_of(row: tables.GroupRow) -> str:
        return "" if row.group.key is None else sessions_url + bar.filters(**{report.by: row.group.key})

    return tables.groups_table(report, STACKS[asked.by], chart.colours if chart else {}, narrowed, sessions_of)
