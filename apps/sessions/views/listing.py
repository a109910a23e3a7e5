"""The session list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.core.date_range import date_errors
from apps.core.paging import ordered
from apps.core.tables import Column, Sorting
from apps.core.templatetags.formats import fill, shorten
from apps.sessions.access import with_sources
from apps.sessions.filters import (
    DEFAULT_SORT,
    FILTERS,
    Filter,
    chosen_filters,
    filtered_sessions,
    is_on,
    order_of,
    whole_number,
)
from apps.sessions.list_columns import list_columns, list_csv
from apps.sessions.models import Session
from apps.sessions.rows import row_version, session_cells
from apps.sessions.views.parameters import number_in

ROWS_PER_PAGE = 50
MAIN_MENUS = ("person", "project", "agent", "days")
PERIOD = ("days", "from", "to")


@dataclass(frozen=True, slots=True)
class Menu:
    filter: Filter
    value: str
    choices: dict[str, str]

    @property
    def options(self) -> SafeString:
        options = (
            fill('<option value="{}"{}>{}</option>', value, " selected" * (value == self.value), shorten(label, 48))
            for value, label in self.choices.items()
        )
        return mark_safe("".join(options))


def sessions(request: SignedInRequest) -> HttpResponse:
    user, chosen = request.user, chosen_filters(request.GET)
    if errors := date_errors(chosen):
        context = {
            "chosen": chosen,
            "date_errors": errors,
            "tabs": _tabs(chosen),
            **_controls(user, chosen, all_menus=True),
        }
        return render(request, "sessions/list.html", context)
    newest_id = Session.objects.aggregate(newest=Max("pk", default=0))["newest"]
    rows = ordered(filtered_sessions(user, chosen), order_of(chosen))
    page = Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))
    listed, sort = with_sources(user, list(page)), chosen.get("sort", DEFAULT_SORT)
    if not listed and not Session.objects.visible_to(user).exists():
        newest_id = 0
    has_people = any(session.source.owner_id for session in listed)
    zone = {"tz": timezone.get_current_timezone_name()} if {"from", "to"} & chosen.keys() else {}
    context = {
        "page": page,
        "sessions": listed,
        "groups": _groups(listed, with_person=has_people, by_day=sort.removeprefix("-") == "recent"),
        "has_people": has_people,
        "chosen": chosen,
        "filter_query": urlencode(chosen),
        "api_query": urlencode(zone | chosen),
        "newest_id": newest_id,
        "is_first_run": not newest_id,
        "tabs": _tabs(chosen),
        "columns": _columns(chosen, sort, with_person=has_people),
        "widenings": [] if listed or not newest_id else _widenings(user, chosen),
        **_controls(user, chosen, all_menus="menus" in request.GET),
    }
    return render(request, "sessions/list.html", context)


@require_safe
def sessions_csv(request: SignedInRequest) -> StreamingHttpResponse:
    """Takes the list's own filters, and gives all its pages."""
    rows = ordered(filtered_sessions(request.user, request.GET), order_of(request.GET))
    return list_csv(rows, timezone.get_current_timezone())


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
    newest_id = number_in(request, "newest", 2**63 - 1) or 0
    matching = ordered(filtered_sessions(user, chosen), order_of(chosen))
    count = matching.filter(pk__gt=newest_id).count()
    if count and not newest_id:
        return HttpResponse(headers={"HX-Refresh": "true"})
    shown = _shown_versions(request)
    page = Paginator(matching.values_list("pk", flat=True), ROWS_PER_PAGE).get_page(request.GET.get("page"))
    readable = with_sources(user, list(Session.objects.visible_to(user).filter(pk__in=shown)))
    changed = [session for session in readable if row_version(session) != shown[session.pk]]
    context = {
        "count": count,
        "is_outdated": list(page) != list(shown),
        "url": _link(chosen) if count or page.number == 1 else _link(chosen, page=str(page.number)),
        "gone": shown.keys() - {session.pk for session in readable},
        # A row stays under the day that it had, so its time is given in a way that does not lean on that heading.
        "rows": _rows(changed, with_person="with_person" in request.GET, by_day=False),
    }
    return render(request, "sessions/_list_news.html", context)


def _shown_versions(request: SignedInRequest) -> dict[int, int]:
    pairs = [each.partition(".") for each in request.GET.get("shown", "").split()[:ROWS_PER_PAGE]]
    return {whole_number("shown", pk): whole_number("shown", version) for pk, _, version in pairs}


def _link(chosen: dict[str, str], *without: str, **changes: str) -> str:
    query = urlencode({name: value for name, value in chosen.items() if name not in without} | changes)
    return reverse("sessions:list") + (f"?{query}" if query else "")


def _rows(listed: list[Session], *, with_person: bool, by_day: bool) -> list[tuple[Session, str, int]]:
    return [(session, session_cells(session, with_person, by_day), row_version(session)) for session in listed]


def _groups(listed: list[Session], *, with_person: bool, by_day: bool) -> list[tuple[str, list[Any]]]:
    zone = timezone.get_current_timezone()
    rows = _rows(listed, with_person=with_person, by_day=by_day)
    days = groupby(rows, lambda row: row[0].active_at.astimezone(zone).date())
    return [(_day_label(day), list(group)) for day, group in days] if by_day else [("", rows)]


def _day_label(day: date) -> str:
    today = timezone.localdate()
    named = {today: "Today", today - timedelta(days=1): "Yesterday"}
    return named.get(day) or format_date(day, "l j F" if day.year == today.year else "l j F Y")


def _is_tab(chosen: dict[str, str], name: str) -> bool:
    return name in FILTERS and FILTERS[name].tab and name in chosen and is_on(name, chosen[name])


def _tabs(chosen: dict[str, str]) -> list[dict[str, Any]]:
    names = [name for name, each in FILTERS.items() if each.tab]
    tabs = [
        {"label": FILTERS[name].label, "url": _link(chosen, *names, **{name: "true"}), "current": _is_tab(chosen, name)}
        for name in names
    ]
    return [{"label": "All", "url": _link(chosen, *names), "current": not any(tab["current"] for tab in tabs)}, *tabs]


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
    for name, each in FILTERS.items():
        value = chosen.get(name, "")
        if not each.choices or not (all_menus or value or name in MAIN_MENUS):
            continue
        if (choices := dict(each.choices(user))) or value:
            menus[name] = Menu(each, value, choices if not value or value in choices else {value: value, **choices})
    chips = [
        {"label": _chip_label(user, name, value, menus), "url": _link(chosen, name)}
        for name, value in chosen.items()
        if name not in (*MAIN_MENUS, "sort", "tz") and not _is_tab(chosen, name)
    ]
    in_form = {*menus, "from", "to", *(n for n in ("archived", "include_subagents") if chosen.get(n) == "true")}
    return {
        "main_menus": [menus[name] for name in MAIN_MENUS if name in menus],
        "more_menus": [menu for name, menu in menus.items() if name not in MAIN_MENUS],
        "kept": {name: value for name, value in chosen.items() if name not in in_form},
        "chips": chips,
        "has_all_menus": all_menus,
    }


def _chip_label(user: User, name: str, value: str, menus: dict[str, Menu]) -> str:
    if name not in FILTERS:
        return "With subagents" if is_on(name, value) else "Without subagents"
    label = FILTERS[name].label
    if FILTERS[name].flag:
        return label if is_on(name, value) else f"Not {label.lower()}"
    if wording := FILTERS[name].wording:
        return f"{label}: {wording(value, user)}"
    return f"{label}: {menus[name].choices[value] if name in menus else value}"


def _widenings(user: User, chosen: dict[str, str]) -> list[dict[str, Any]]:
    """The ways out of an empty list: all time, one filter fewer, or none."""
    names = [name for name in chosen if name in FILTERS]
    options: list[tuple[str, Sequence[str]]] = [("in all time", PERIOD)] if set(PERIOD) & set(names) else []
    options += [(f"without the {FILTERS[n].label} filter", (n,)) for n in names if n not in PERIOD]
    found: list[dict[str, Any]] = []
    for label, dropped in [*options, ("with no filter", names)]:
        count = filtered_sessions(user, {name: value for name, value in chosen.items() if name not in dropped}).count()
        if count and (url := _link(chosen, *dropped)) not in [each["url"] for each in found]:
            found.append({"label": label, "count": count, "url": url})
    return found
