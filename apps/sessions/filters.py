"""The session list's filters and sorts, defined once for the page, the API and saved filters."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from django.db.models import Q
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.accounts.models import User
from apps.core.sorting import caseless
from apps.core.times import zone_named
from apps.lib.errors import Invalid
from apps.sessions.models import Session, SessionQuerySet
from apps.sessions.same_call import REPEATED_FAILURES

Query = str | Mapping[str, Any]  # A query string, or `request.GET`.
Choices = Iterable[tuple[str, str]]  # Value and label.


class Signal(NamedTuple):
    label: str
    tone: str
    least: int = 1  # Of the session's field that has the signal's name.


RECURRING_ERRORS = 5
MAX_VALUE_LENGTH = 1_000
DEFAULT_SORT = "-recent"
SORTS = {
    "recent": "active_at",
    "started": "started_at",
    "title": "title_key",
    "person": "owner_key",
    "steps": "step_count",
    "failed": "tool_errors",
    "active": "active_ms",
    "cost": "total_cost_microdollars",
}
SIGNALS = {
    "repeated_failures": Signal("Repeated failing call", "bad", REPEATED_FAILURES),
    "recurring_error": Signal("Recurring error", "bad", RECURRING_ERRORS),
    "many_failures": Signal("Many calls failed", "bad"),
    "ended_in_error": Signal("Ended in error", "bad"),
    "interrupted": Signal("Interrupted", "warn"),
    "no_cache_reads": Signal("No cache reads", "warn"),
}
_CASELESS = {"title_key": "title", "owner_key": "source__owner__username"}
_FLAG_VALUES = {"true": True, "1": True, "on": True, "false": False, "0": False}


@dataclass(frozen=True, slots=True)
class Filter:
    name: str  # The query parameter.
    label: str
    description: str  # For the API's documentation.
    condition: Callable[[str, User], Q]  # From the value and the viewer. Raises Invalid; must not repeat rows.
    choices: Callable[[User], Choices] | None = None  # With these, the page offers it in a menu.
    flag: bool = False  # True or false, where false selects the other sessions.
    tab: bool = False  # A flag that the page offers as a tab.
    group: str = ""  # The menu in which the page offers a flag as a box to tick.
    wording: Callable[[str, User], str] | None = None  # The value in words, where there are no choices to name it.


@cache
def all_filters() -> dict[str, Filter]:
    """Return every app's filters by name, as config/parts.py lists them."""
    filters: list[Filter] = []
    for path in import_string("config.parts.LIST_FILTERS"):
        listed = import_string(path)
        filters += [listed] if isinstance(listed, Filter) else listed
    return {each.name: each for each in filters}


def chosen_filters(query: Query) -> dict[str, str]:
    """Pick the parameters that decide which sessions are listed and in what order, without blank ones."""
    given = dict(parse_qsl(query.removeprefix("?"))) if isinstance(query, str) else query
    names = [*all_filters(), "include_subagents", "tz", "sort"]
    chosen = {name: str(given[name]) for name in names if given.get(name)}
    for name, value in chosen.items():
        if "\x00" in value or len(value) > MAX_VALUE_LENGTH:
            raise Invalid(name, f"Give at most {MAX_VALUE_LENGTH:,} characters, none of them NUL.")
    return chosen


def filtered_sessions(user: User, query: Query) -> SessionQuerySet:
    """The sessions that this person may read and the query selects. Order them by `order_of(query)`."""
    chosen = chosen_filters(query)
    sessions = Session.objects.visible_to(user)
    if not is_on("include_subagents", chosen.get("include_subagents", "false")):
        sessions = sessions.listed()
    with timezone.override(zone_named(chosen.get("tz"))):
        for name, value in chosen.items():
            if each := all_filters().get(name):
                condition = each.condition(value, user)
                sessions = sessions.filter(~condition if each.flag and not is_on(name, value) else condition)
    order = order_of(chosen).removeprefix("-")
    if order in _CASELESS:
        sessions = sessions.annotate(**{order: caseless(_CASELESS[order])})
    return sessions


def order_of(query: Query) -> str:
    """The query's sort as a field, for `apps.core.paging.ordered` and `page_of`."""
    sort = chosen_filters(query).get("sort", DEFAULT_SORT)
    if (field := SORTS.get(sort.removeprefix("-"))) is None:
        raise Invalid("sort", f"Sort by one of {', '.join(SORTS)}; a leading - reverses it.")
    return f"-{field}" if sort.startswith("-") else field


def signals_of(session: Session) -> list[str]:
    return [name for name, signal in SIGNALS.items() if getattr(session, name) >= signal.least]


def has_signal(name: str) -> Q:
    return Q(**{f"{name}__gte": SIGNALS[name].least})


def is_failing() -> Q:
    """Select the sessions that went wrong: those with a signal of failure."""
    condition = Q()
    for name, signal in SIGNALS.items():
        if signal.tone == "bad":
            condition |= has_signal(name)
    return condition


def is_on(name: str, value: str) -> bool:
    if value.lower() not in _FLAG_VALUES:
        raise Invalid(name, "Give true or false.")
    return _FLAG_VALUES[value.lower()]


def whole_number(name: str, value: str, most: int = 2**63 - 1) -> int:
    if not (value.isascii() and value.isdigit() and int(value) <= most):
        raise Invalid(name, f"Give a whole number from 0 to {most:,}.")
    return int(value)


def openapi_parameters() -> list[dict[str, Any]]:
    def parameter(name: str, description: str, kind: str = "string", **rules: Any) -> dict[str, Any]:
        schema = {"type": kind, **rules}
        return {"in": "query", "name": name, "description": description, "required": False, "schema": schema}

    sorts = [sign + name for name in SORTS for sign in ("", "-")]
    filters = all_filters().values()
    return [parameter(each.name, each.description, "boolean" if each.flag else "string") for each in filters] + [
        parameter("include_subagents", "List subagents as well as their parents.", "boolean"),
        parameter("tz", "The time zone of `from` and `to`, such as Europe/Paris. UTC by default."),
        parameter("sort", "A leading `-` puts the highest first.", enum=sorts, default=DEFAULT_SORT),
    ]
