"""The session list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby
from typing import Any
from urllib.parse import urlencode, urlsplit

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.core.date_range import date_errors
from apps.core.paging import ordered
from apps.core.tables import Column, Sorting
from apps.sessions.filters import (
    DEFAULT_SORT,
    Filter,
    all_filters,
    chosen_filters,
    filtered_sessions,
    is_on,
    order_of,
    whole_number,
)
from apps.sessions.list_columns import list_columns, list_csv
from apps.sessions.models import Session
from apps.sessions.rows import Row, rows_of
from apps.sessions.views.parameters import number_in

ROWS_PER_PAGE = 50
MAIN_MENUS = ("person", "project", "agent", "days")
PERIOD = ("days", "from", "to")


@dataclass(frozen=True, slots=True)
class Menu:
    filter: Filter
    value: str
    choices: dict[str, str]


def sessions(request: SignedInRequest) -> HttpResponse:
    user = request.user
    chosen = chosen_filters(request.GET)
    if errors := date_errors(chosen):
        return render(request, "sessions/list.html", {"date_errors": errors, **_controls(user, chosen, all_menus=True)})
    newest_id = Session.objects.aggregate(newest=Max("pk", default=0))["newest"]
    matching = ordered(filtered_sessions(user, chosen).with_sources(), order_of(chosen))
    page = Paginator(matching, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    listed = list(page)
    sort = chosen.get("sort", DEFAULT_SORT)
    if not listed and not Session.objects.visible_to(user).exists():
        newest_id = 0
    has_people = any(session.source.owner_id for session in listed)
    zone = {"tz": timezone.get_current_timezone_name()} if {"from", "to"} & chosen.keys() else {}
    context = {
        "page": page,
        "sessions": listed,
        "groups": _groups(rows_of(listed, user), sort),
        "has_people": has_people,
        "filter_query": urlencode(chosen),
        "api_query": urlencode(zone | chosen),
        "newest_id": newest_id,
        "is_first_run": not newest_id,
        "columns": _columns(chosen, sort, with_person=has_people),
        "widenings": [] if listed or not newest_id else _widenings(user, chosen),
        **_controls(user, chosen, all_menus="menus" in request.GET),
    }
    return render(request, "sessions/list.html", context)


@require_safe
def sessions_csv(request: SignedInRequest) -> StreamingHttpResponse:
    """Takes the list's own filters, and gives all its pages."""
    rows = ordered(filtered_sessions(request.user, request.GET), order_of(request.GET))
    return list_csv(rows, request.user, timezone.get_current_timezone())


def menus(request: SignedInRequest) -> HttpResponse:
    """The menus under More. Their choices take a pass over every session, so they wait until it is opened."""
    controls = _controls(request.user, chosen_filters(request.GET), all_menus=True)
    return render(request, "sessions/_more_menus.html", controls)


def arrivals(request: SignedInRequest) -> HttpResponse:
    """News for an open list: its rows that changed, and a link if a reload would give other rows or another order.

    `shown` has an `ID.VERSION` for each row. The page of a first run has nothing to move, and reloads.
    """
    user = request.user
    chosen = chosen_filters(request.GET)
    newest_id = number_in(request, "newest", 2**63 - 1)
    matching = ordered(filtered_sessions(user, chosen), order_of(chosen))
    count = matching.filter(pk__gt=newest_id).count()
    if count and not newest_id:
        return HttpResponse(headers={"HX-Refresh": "true"})
    shown = _shown_versions(request)
    page = Paginator(matching.values_list("pk", flat=True), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    readable = Session.objects.visible_to(user).filter(pk__in=shown).with_sources()
    context = {
        "count": count,
        "is_outdated": list(page) != list(shown),
        "url": _link(chosen) if count or page.number == 1 else _link(chosen, page=str(page.number)),
        "gone": shown.keys() - {session.pk for session in readable},
        "rows": [row for row in rows_of(list(readable), user) if row.version != shown[row.session.pk]],
        "has_people": "with_person" in request.GET,
    }
    return render(request, "sessions/_list_news.html", context)


def _shown_versions(request: SignedInRequest) -> dict[int, int]:
    pairs = [each.partition(".") for each in request.GET.get("shown", "").split()[:ROWS_PER_PAGE]]
    return {whole_number("shown", pk): whole_number("shown", version) for pk, _, version in pairs}


def _link(chosen: dict[str, str], *without: str, **changes: str) -> str:
    query = urlencode({name: value for name, value in chosen.items() if name not in without} | changes)
    return reverse("sessions:list") + (f"?{query}" if query else "")


def _groups(rows: list[Row], sort: str) -> list[tuple[str, list[Row]]]:
    """Put the rows under their days' headings, if they are in order of time."""
    if sort.removeprefix("-") != "recent":
        return [("", rows)]
    days = groupby(rows, lambda row: timezone.localdate(row.session.active_at))
    return [(_day_label(day), list(group)) for day, group in days]


def _day_label(day: date) -> str:
    today = timezone.localdate()
    named = {today: "Today", today - timedelta(days=1): "Yesterday"}
    return named.get(day) or format_date(day, "l j F" if day.year == today.year else "l j F Y")


def _is_tab(chosen: dict[str, str], name: str) -> bool:
    """Whether this filter is chosen, and shows as a tab."""
    definition = all_filters().get(name)
    return bool(definition and definition.tab and is_on(name, chosen.get(name, "false")))


def _tabs(chosen: dict[str, str]) -> list[dict[str, Any]]:
    labels = {name: each.label for name, each in all_filters().items() if each.tab}
    tabs = [{"label": "All", "url": _link(chosen, *labels), "current": not any(_is_tab(chosen, n) for n in labels)}]
    for name, label in labels.items():
        tabs.append({"label": label, "url": _link(chosen, *labels, **{name: "true"}), "current": _is_tab(chosen, name)})
    return tabs


def _columns(chosen: dict[str, str], sort: str, *, with_person: bool) -> list[Column]:
    columns = list_columns(timezone.get_current_timezone())
    if not with_person:
        del columns["person"]
    return [replace(column, sorting=_sorting(chosen, sort, first)) for first, column in columns.items()]


def _sorting(chosen: dict[str, str], sort: str, first: str) -> Sorting:
    """A click sorts in the column's natural direction, and a second one reverses it."""
    if sort.removeprefix("-") != first.removeprefix("-"):
        return Sorting(_link(chosen, sort=first), "")
    if sort.startswith("-"):
        return Sorting(_link(chosen, sort=sort[1:]), "descending")
    return Sorting(_link(chosen, sort=f"-{sort}"), "ascending")


def _controls(user: User, chosen: dict[str, str], *, all_menus: bool) -> dict[str, Any]:
    """Every chosen filter shows as a tab, a main menu or a chip, and is in the form so that it stays chosen."""
    menus = {}
    for name, each in all_filters().items():
        value = chosen.get(name, "")
        is_wanted = all_menus or value or name in MAIN_MENUS
        if not each.choices or not is_wanted:
            continue
        choices = dict(each.choices(user))
        if value and value not in choices:
            choices = {value: value, **choices}
        if choices:
            menus[name] = Menu(each, value, choices)
    chips = [
        {"label": _chip_label(user, name, value, menus), "url": _link(chosen, name)}
        for name, value in chosen.items()
        if name not in (*MAIN_MENUS, "sort", "tz") and not _is_tab(chosen, name)
    ]
    groups: dict[str, list[tuple[Filter, bool]]] = {}
    for name, each in all_filters().items():
        if each.group:
            groups.setdefault(each.group, []).append((each, chosen.get(name) == "true"))
    boxes = ["archived", "include_subagents", *(name for name, each in all_filters().items() if each.group)]
    ticked = [name for name in boxes if chosen.get(name) == "true"]
    in_form = {*menus, "from", "to", *ticked}
    return {
        "chosen": chosen,
        "tabs": _tabs(chosen),
        "main_menus": [menus[name] for name in MAIN_MENUS if name in menus],
        "flag_groups": groups,
        "more_menus": [menu for name, menu in menus.items() if name not in MAIN_MENUS],
        "kept": {name: value for name, value in chosen.items() if name not in in_form},
        "chips": chips,
        "has_all_menus": all_menus,
    }


def _chip_label(user: User, name: str, value: str, menus: dict[str, Menu]) -> str:
    definition = all_filters().get(name)
    if not definition:
        return "With subagents" if is_on(name, value) else "Without subagents"
    if definition.flag:
        return definition.label if is_on(name, value) else f"Not {definition.label.lower()}"
    if definition.wording:
        value = definition.wording(value, user)
    elif name in menus:
        value = menus[name].choices[value]
    return f"{definition.label}: {value}"


def _widenings(user: User, chosen: dict[str, str]) -> list[dict[str, Any]]:
    """List the ways out of an empty list: all time, one filter fewer, or none."""
    filters = all_filters()
    names = [name for name in chosen if name in filters]
    options: list[tuple[str, Sequence[str]]] = [("in all time", PERIOD)]
    options += [(f"without the {filters[name].label} filter", [name]) for name in names if name not in PERIOD]
    options.append(("with no filter", names))
    by_url: dict[str, dict[str, Any]] = {}
    for label, dropped in options:
        url = _link(chosen, *dropped)
        if count := filtered_sessions(user, urlsplit(url).query).count():
            by_url.setdefault(url, {"label": label, "count": count, "url": url})
    return list(by_url.values())
