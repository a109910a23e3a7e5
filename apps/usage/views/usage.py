from datetime import date
from typing import Any, Literal

from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.paging import ordered, paging_of
from apps.core.templatetags.formats import counted
from apps.sessions.filters import filtered_sessions, order_of
from apps.usage import tables
from apps.usage.chart import Chart, Measure, daily_chart
from apps.usage.explanation import explain
from apps.usage.models import TOKEN_CLASSES, ModelUse
from apps.usage.paging import page_of_ranking
from apps.usage.report import By, Report, costliest_sessions, usage_report
from apps.usage.scope import Day, UsageFilters
from apps.usage.views.filter_bar import LABELS, FilterBar, download, read_filters, wants_csv

SESSIONS_SHOWN = 5
STACKS = {**LABELS, "class": "Token class"}


class UsageView(UsageFilters):
    by: By | Literal["class"] = "model"
    measure: Measure | None = None
    day: Day | None = None
    view: Literal["days", "groups"] | None = None


@require_safe
def usage(request: SignedInRequest) -> HttpResponseBase:
    asked, bar = read_filters(request, UsageView, ModelUse)
    report = usage_report(bar.scope, "model" if asked.by == "class" else asked.by)
    if wants_csv(request):
        return download("usage", tables.groups_table(report) if asked.view == "groups" else tables.usage_table(report))
    measure = asked.measure or ("cost" if report.totals.cost else "tokens")
    budget = None if bar.scope.is_narrowed else report.budget_microdollars
    chart = daily_chart(report, measure, by_class=asked.by == "class", budget=budget)
    context = {
        "bar": bar,
        "report": report,
        "totals": report.totals,
        "asked": asked,
        "measure": measure,
        "stacks": STACKS,
        "stack": STACKS[asked.by],
        "chart": chart,
        "groups": _groups(report, bar, chart),
        "classes": _classes(report),
        "day_rows": list(reversed(report.days().items())) if asked.view == "days" or not chart else None,
        "day_link": bar.link(day=None) + "&day=",
        "costliest_day": _costliest_day(report),
        "explanation": asked.day and explain(bar.scope, asked.day),
        "uses": [] if asked.day else costliest_sessions(bar.scope, SESSIONS_SHOWN),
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
        return download("usage-by-session", tables.sessions_table(costliest_sessions(bar.scope)))
    page = page_of_ranking(lambda *part: costliest_sessions(bar.scope, *part), paging_of(request))
    return render(request, "usage/sessions.html", {"bar": bar, "page": page})


@require_safe
def session_list_csv(request: SignedInRequest) -> HttpResponseBase:
    """Takes the session list's own filters."""
    rows = ordered(filtered_sessions(request.user, request.GET), order_of(request.GET))
    return download("sessions", tables.session_list_table(rows, timezone.get_current_timezone()))


def _costliest_day(report: Report) -> date | None:
    costs = {day: figures.cost for day, figures in report.days().items() if day and figures.cost}
    return max(costs, key=costs.__getitem__) if len(costs) > 1 else None


def _groups(report: Report, bar: FilterBar, chart: Chart | None) -> list[dict[str, Any]]:
    rows = []
    for group, figures in report.groups.items():
        narrowed = {report.by: group.key}
        links = {"link": bar.link(**narrowed), "rows": reverse("usage:sessions") + bar.filters(**narrowed)}
        colour = chart and chart.colours.get(group)
        rows.append(
            {"label": group.label, "figures": figures, "colour": colour, **(links if group.key is not None else {})}
        )
    return rows


def _classes(report: Report) -> list[dict[str, Any]]:
    tokens, estimates = report.totals.tokens or {}, report.totals.estimates or {}
    return [
        {"name": name, "label": label, "tokens": tokens.get(name), "cost": estimates.get(name)}
        for name, label in TOKEN_CLASSES.items()
    ]
