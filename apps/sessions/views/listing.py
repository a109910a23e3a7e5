"""The session list."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import date as format_date
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from apps.accounts.access import SignedInRequest
from apps.accounts.models import User
from apps.core.paging import ordered
from apps.core.templatetags.formats import fill, shorten
from apps.sessions.access import with_sources
from apps.sessions.filters import DEFAULT_SORT, FILTERS, Filter, chosen_filters, filtered_sessions, is_on, order_of
from apps.sessions.models import Session
from apps.sessions.rows import session_cells
from apps.sessions.views.parameters import number_in

ROWS_PER_PAGE = 50
MAIN_MENUS = ("person", "project", "agent", "days")
PERIOD = ("days", "from", "to")
COLUMNS = {
    "title": "title",
    "person": "person",
    **{n: f"-{n}" for n in ("recent", "steps", "failed", "active", "cost")},
}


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
        "columns": {name: _column(chosen, sort, first) for name, first in COLUMNS.items()},
        "widenings": [] if listed or not newest_id else _widenings(user, chosen),
        **_controls(user, chosen, all_menus="menus" in request.GET),
    }
    return render(request, "sessions/list.html", context)


def menus(request: SignedInRequest) -> HttpResponse:
    """The menus under More. Their choices take a pass over every session, so they wait until it is opened."""
    controls = _controls(request.user, chosen_filters(request.GET), all_menus=True)
    return render(request, "sessions/_more_menus.html", controls)


def arrivals(request: SignedInRequest) -> HttpResponse:
    """Announces the sessions that came after the list was drawn. An empty list has nothing to move, and reloads."""
    newest_id = number_in(request, "newest", 2**63 - 1) or 0
    chosen = chosen_filters(request.GET)
    count = filtered_sessions(request.user, chosen).filter(pk__gt=newest_id).count()
    if not count:
        return HttpResponse(status=204)
    if not newest_id:
        return HttpResponse(headers={"HX-Refresh": "true"})
    return render(request, "sessions/_arrivals.html", {"count": count, "url": _link(chosen)})


def _link(chosen: dict[str, str], *without: str, **changes: str) -> str:
    query = urlencode({name: value for name, value in chosen.items() if name not in without} | changes)
    return reverse("sessions:list") + (f"?{query}" if query else "")


def _groups(listed: list[Session], *, with_person: bool, by_day: bool) -> list[tuple[str, list[Any]]]:
    zone = timezone.get_current_timezone()
    rows = [(each, session_cells(each, with_person, by_day)) for each in listed]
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


def _column(chosen: dict[str, str], sort: str, first: str) -> dict[str, str]:
    """A click sorts in the column's natural direction, and a second one reverses it."""
    if sort.removeprefix("-") != first.removeprefix("-"):
        return {"url": _link(chosen, sort=first), "order": ""}
    if sort.startswith("-"):
        return {"url": _link(chosen, sort=sort[1:]), "order": "descending"}
    return {"url": _link(chosen, sort=f"-{sort}"), "order": "ascending"}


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
