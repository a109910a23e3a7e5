from datetime import date
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.templatetags.formats import money
from apps.effect.sides import visible_revision
from apps.overview import wording
from apps.overview.config_changes import effect_in_words
from apps.overview.report import overview_of
from apps.overview.week import Week, WeekQuery
from apps.sessions.models import Session
from apps.usage.scope import parsed

BAR_HEIGHT = 40
WHOLE_DOLLARS_FROM = 10_000_000  # With cents, such a label is wider than its bar.


class Bar(NamedTuple):
    day: date
    cost_microdollars: int
    height: int
    label: str


@require_safe
def overview(request: SignedInRequest) -> HttpResponse:
    asked = {name: value for name, value in request.GET.dict().items() if value}
    week = Week.of(request.user, parsed(WeekQuery, asked))
    report = overview_of(week)
    context = {
        "overview": report,
        "week": week,
        "days": wording.days_in_words(week),
        "before": wording.before_in_words(week),
        "findings": [(each, wording.spread(each)) for each in report.findings],
        "bars": _bars(report.cost_by_day, report.spent.is_estimate),
        "projects": _projects(request),
        "query": _query(week),
        "api_query": urlencode({**week.parameters(), "tz": week.scope.zone}),
        "earlier_query": _query(week.earlier) if week.readable().filter(active_at__lt=week.start).exists() else "",
        "later_query": _query(week.later) if week.is_over else "",
    }
    if report.last_with_sessions:
        context["last_days"] = wording.days_in_words(report.last_with_sessions)
        context["last_query"] = _query(report.last_with_sessions)
    return render(request, "overview/overview.html", context)


@require_safe
def effect(request: SignedInRequest, entry_id: int, number: int) -> HttpResponse:
    """The sentence about one config change, which the page fetches once it is shown."""
    revision = visible_revision(request.user, entry_id, number)
    return render(request, "overview/_effect.html", {"sentence": effect_in_words(revision, request.user)})


def _query(week: Week) -> str:
    return urlencode(week.parameters())


def _projects(request: SignedInRequest) -> list[str]:
    names = Session.objects.visible_to(request.user).exclude(project="").values_list("project", flat=True)
    return sorted(names.distinct(), key=str.casefold)


def _bars(costs: dict[date, int], is_estimate: bool) -> list[Bar]:
    highest = max(costs.values(), default=0)
    if not highest or len(costs) == 1:
        return []
    bars = []
    for day, cost in costs.items():
        label = money(cost, is_estimate)
        if cost >= WHOLE_DOLLARS_FROM:
            label = money(round(cost, -6), is_estimate).removesuffix(".00")
        bars.append(Bar(day, cost, max(1, round(BAR_HEIGHT * cost / highest)), label))
    return bars
