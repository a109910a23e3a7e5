"""The list of findings."""

from dataclasses import replace
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.core.date_range import date_errors
from apps.core.paging import page_of_list, paging_of
from apps.core.tables import Table
from apps.findings.filters import FindingFilters
from apps.findings.listing import Row, Selection, listed, with_trends
from apps.findings.models import Examined, Kind, State
from apps.findings.tables import finding_columns
from apps.reviews.access import all_reviewers
from apps.sessions.models import Session
from apps.usage.days import DAY
from apps.usage.scope import Scope, parsed
from apps.usage.views.filter_bar import DEFAULT_DAYS, Choice, FilterBar, Menu, wants_csv

TABS = (State.OPEN, State.CAME_BACK, State.FIXED, State.IGNORED)


class FindingsBar(FilterBar):
    def menus(self) -> list[Menu]:
        projects = Session.objects.visible_to(self.request.user).values_list("project", flat=True).distinct()
        people = all_reviewers().values_list("username", flat=True)
        options = {
            "project": {name: name or "No project" for name in sorted(projects, key=str.casefold)},
            "kind": dict(Kind.choices),
            "assignee": {name: name or "Nobody" for name in [*people, ""]},
        }
        return [self._menu(name, labels) for name, labels in options.items() if len(labels) > 1 or name in self.query]

    def _menu(self, name: str, labels: dict[str, str]) -> Menu:
        chosen = self.query.get(name)
        choices = [Choice(label, self.link(**{name: key}), key == chosen) for key, label in labels.items()]
        title = name.capitalize() if chosen is None else f"{name.capitalize()}: {labels.get(chosen, chosen)}"
        return Menu(title, chosen is not None, [Choice("All", self.link(**{name: None}), chosen is None), *choices])


@require_safe
def finding_list(request: SignedInRequest) -> HttpResponseBase:
    query: dict[str, Any] = {"state": State.OPEN.value, **request.GET.dict()}
    errors = date_errors(query)
    if errors and not wants_csv(request):
        bar = FindingsBar(request, Scope.whole(request.user), {"from": "", "to": "", **query}, errors)
        return render(request, "findings/list.html", {"bar": bar})
    asked = parsed(FindingFilters, {**query, "from": query.get("from") or None, "to": query.get("to") or None})
    selection = replace(asked.selection(request.user), state=None, with_exposed=True)
    if {"from", "to"} & query.keys():
        in_any_state = listed(selection)
    else:
        selection, in_any_state = _lately_or_ever(selection)
    rows = [row for row in in_any_state if row.state == asked.state]
    if wants_csv(request):
        return Table(finding_columns(selection), rows).download("findings")
    page = page_of_list(rows, paging_of(request))
    sessions = Session.objects.visible_to(request.user)
    context = {
        "bar": _bar(request, query, selection),
        "state": asked.state,
        "with_minor": asked.minor,
        "tabs": [(state, state.label.capitalize(), _count(in_any_state, state)) for state in TABS],
        "page": page,
        "table": Table(finding_columns(selection), with_trends(page["items"], selection)),
        "is_narrowed": any(each is not None for each in (asked.project, asked.kind, asked.assignee)),
        "unexamined": sessions.exclude(pk__in=Examined.objects.values("pk")).count(),
    }
    if not rows:
        context["has_sessions"] = sessions.exists()
        if selection.first or selection.last:
            context["in_all_time"] = _count(listed(replace(selection, first=None, last=None)), asked.state)
    return render(request, "findings/list.html", context)


def _lately_or_ever(selection: Selection) -> tuple[Selection, list[Row]]:
    today = timezone.localdate(timezone=selection.zone)
    lately = replace(selection, first=today - (DEFAULT_DAYS - 1) * DAY, last=today)
    rows = listed(lately)
    if any(row.occurrences and row.state == State.OPEN for row in rows):
        return lately, rows
    return selection, listed(selection)


def _count(rows: list[Row], state: State | None) -> int:
    return sum(row.state == state for row in rows)


def _bar(request: SignedInRequest, query: dict[str, str], selection: Selection) -> FindingsBar:
    spelled_out = {**query, "from": str(selection.first or ""), "to": str(selection.last or "")}
    if selection.project:
        spelled_out["project"] = selection.project  # The address may have a former name.
    return FindingsBar(request, Scope({}, request.user, selection.zone, selection.first, selection.last), spelled_out)
