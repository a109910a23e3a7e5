"""The session list's filters and sorts, defined once for the page, the API and saved filters.

A higher app adds a filter by calling `register` from its `AppConfig.ready`.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from urllib.parse import parse_qsl
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.db.models import F, Q, TextField, Value
from django.db.models.functions import Cast, StrIndex
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from apps.accounts.models import User
from apps.sessions.models import Session, SessionQuerySet
from apps.sources.models import Source
from apps.stores.errors import Invalid
from apps.stores.registry import FORMATS

Query = str | Mapping[str, Any]  # A query string, or `request.GET`.
Choices = Iterable[tuple[str, str]]  # Value and label.

REPEATED_FAILURES = 3
MAX_VALUE_LENGTH = 1_000
MAX_DAYS = 36_500
DEFAULT_SORT = "-recent"
SORTS = {
    "recent": "active_at",
    "started": "started_at",
    "title": "title",
    "person": "owner_name",
    "steps": "step_count",
    "failed": "tool_errors",
    "active": "active_ms",
    "cost": "total_cost_microdollars",
}
SIGNALS = {
    "repeated_failures": ("Repeated failing call", Q(repeated_failures__gte=REPEATED_FAILURES)),
    "ended_in_error": ("Ended in error", Q(ended_in_error=True)),
    "interrupted": ("Interrupted", Q(interrupted=True)),
    "no_cache_reads": ("No cache reads", Q(no_cache_reads=True)),
}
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
    wording: Callable[[str, User], str] | None = None  # The value in words, where there are no choices to name it.


FILTERS: dict[str, Filter] = {}


def register(*filters: Filter) -> None:
    FILTERS.update({each.name: each for each in filters})


def chosen_filters(query: Query) -> dict[str, str]:
    """The parameters that decide which sessions are listed and in what order, without blanks or strangers."""
    given = dict(parse_qsl(query.removeprefix("?"))) if isinstance(query, str) else query
    chosen = {name: str(given[name]) for name in (*FILTERS, "include_subagents", "tz", "sort") if given.get(name)}
    for name, value in chosen.items():
        if "\x00" in value or len(value) > MAX_VALUE_LENGTH:
            raise Invalid(name, f"Give at most {MAX_VALUE_LENGTH:,} characters, none of them NUL.")
    return chosen


def filtered_sessions(user: User, query: Query) -> SessionQuerySet:
    """The sessions that this person may read and the query selects. Order them by `order_of(query)`."""
    chosen = chosen_filters(query)
    sessions = Session.objects.visible_to(user)
    if not is_on("include_subagents", chosen.get("include_subagents", "false")):
        sessions = sessions.top_level()
    with timezone.override(_zone(chosen.get("tz"))):
        for name, value in chosen.items():
            if each := FILTERS.get(name):
                condition = each.condition(value, user)
                sessions = sessions.filter(~condition if each.flag and not is_on(name, value) else condition)
    if order_of(chosen).removeprefix("-") == SORTS["person"]:
        sessions = sessions.annotate(owner_name=F("source__owner__username"))
    return sessions


def order_of(query: Query) -> str:
    """The query's sort as a field, for `apps.core.paging.ordered` and `page_of`."""
    sort = chosen_filters(query).get("sort", DEFAULT_SORT)
    if (field := SORTS.get(sort.removeprefix("-"))) is None:
        raise Invalid("sort", f"Sort by one of {', '.join(SORTS)}; a leading - reverses it.")
    return f"-{field}" if sort.startswith("-") else field


def signals_of(session: Session) -> list[str]:
    """Each signal is named after the session's field for it."""
    least = {"repeated_failures": REPEATED_FAILURES}
    return [name for name in SIGNALS if getattr(session, name) >= least.get(name, 1)]


def is_on(name: str, value: str) -> bool:
    if value.lower() not in _FLAG_VALUES:
        raise Invalid(name, "Give true or false.")
    return _FLAG_VALUES[value.lower()]


def whole_number(name: str, value: str, most: int = 2**63 - 1) -> int:
    if not (value.isascii() and value.isdigit() and int(value) <= most):
        raise Invalid(name, f"Give a whole number from 0 to {most:,}.")
    return int(value)


def openapi_parameters() -> list[dict[str, Any]]:
    text, sorts = {"type": "string"}, [sign + name for name in SORTS for sign in ("", "-")]
    parameters = [(f.name, f.description, {"type": "boolean"} if f.flag else text) for f in FILTERS.values()] + [
        ("include_subagents", "List subagents as well as their parents.", {"type": "boolean"}),
        ("tz", "The time zone of `from` and `to`, such as Europe/Paris. UTC by default.", text),
        ("sort", "A leading `-` puts the highest first.", {**text, "enum": sorts, "default": DEFAULT_SORT}),
    ]
    return [
        {"in": "query", "name": name, "description": description, "required": False, "schema": schema}
        for name, description, schema in parameters
    ]


def _zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else timezone.get_current_timezone()
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise Invalid("tz", "Give a time zone's name, such as Europe/Paris.") from None


def _midnight(name: str, value: str, days_later: int = 0) -> datetime:
    try:
        day = date.fromisoformat(value) + timedelta(days=days_later)
        return datetime.combine(day, time(), timezone.get_current_timezone()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid(name, "Give a date as YYYY-MM-DD.") from None


def _until(value: str, user: User) -> Q:
    end = _midnight("to", value, days_later=1)
    return Q(started_at__lt=end) | Q(active_at__lt=end)


def _last_days(value: str, user: User) -> Q:
    return Q(active_at__gte=timezone.now() - timedelta(days=whole_number("days", value, MAX_DAYS)))


def _signal(value: str, user: User) -> Q:
    if value not in SIGNALS:
        raise Invalid("signal", f"Give one of {', '.join(SIGNALS)}.")
    return SIGNALS[value][1]


def _model(value: str, user: User) -> Q:
    # SQLite has no JSON containment. It stores other scripts escaped, and PostgreSQL prints them as they are.
    names = Cast("model_names", TextField())
    spellings = {json.dumps(value), json.dumps(value, ensure_ascii=False)}
    return Q(*(GreaterThan(StrIndex(names, Value(spelling)), 0) for spelling in spellings), _connector=Q.OR)


def _costly(value: str, user: User) -> Q:
    priced = Session.objects.visible_to(user).top_level().filter(total_cost_microdollars__gt=0)
    costs = priced.order_by("-total_cost_microdollars").values_list("total_cost_microdollars", flat=True)
    last = max(0, priced.count() - 1) // 10
    return Q(total_cost_microdollars__gte=next(iter(costs[last : last + 1]), None) or 1)


def _distinct(user: User, field: str) -> list[Any]:
    return list(Session.objects.visible_to(user).values_list(field, flat=True).distinct())


def _alphabetical(values: Iterable[str | None]) -> Choices:
    return [(value, value) for value in sorted(set(filter(None, values)), key=str.casefold)]


def _column(name: str, description: str) -> Filter:
    def choices(user: User) -> Choices:
        return _alphabetical(_distinct(user, name))

    return Filter(name, name.capitalize(), description, lambda value, user: Q(**{name: value}), choices)


def _flag(name: str, description: str, condition: Callable[[str, User], Q], *, tab: bool = True) -> Filter:
    return Filter(name, name.capitalize(), description, condition, flag=True, tab=tab)


def _people(user: User) -> Choices:
    return _alphabetical(Source.objects.visible_to(user).values_list("owner__username", flat=True))


def _kinds(user: User) -> Choices:
    kinds = set(Source.objects.visible_to(user).values_list("kind", flat=True))
    return [(kind, each.label) for kind, each in FORMATS.items() if kind in kinds]


def _sources(user: User) -> Choices:
    return [(str(source.pk), source.name) for source in Source.objects.visible_to(user).order_by("name")]


def _models(user: User) -> Choices:
    return _alphabetical(name for names in _distinct(user, "model_names") for name in names)


register(
    _flag("mine", "From a source that you own.", lambda value, user: Q(source__owner=user)),
    _flag("failing", "A call failed, or it ended in error.", lambda *_: Q(tool_errors__gt=0) | Q(ended_in_error=True)),
    _flag("costly", "In the costliest tenth of the priced sessions that you can read, with its subagents.", _costly),
    _flag("archived", "Its files are gone from the store.", lambda *_: Q(archived=True), tab=False),
    Filter("person", "Person", "The source's owner.", lambda name, _: Q(source__owner__username__iexact=name), _people),
    _column("project", "The name of the working folder."),
    _column("agent", "The configured agent's name."),
    Filter("kind", "Store", "The kind of store, such as claude-code.", lambda kind, _: Q(source__kind=kind), _kinds),
    Filter("source", "Source", "A source's id.", lambda value, _: Q(source=whole_number("source", value)), _sources),
    Filter("model", "Model", "A model that answered in it.", _model, _models),
    _column("folder", "The folder or topic under which the store files it."),
    _column("branch", "The git branch."),
    Filter(
        "signal",
        "Signal",
        f"One of {', '.join(SIGNALS)}.",
        _signal,
        lambda user: [(name, label) for name, (label, _) in SIGNALS.items()],
    ),
    Filter(
        "days",
        "When",
        "Active in the last so many days.",
        _last_days,
        lambda user: [("1", "Last 24 hours"), *((str(days), f"Last {days} days") for days in (7, 30, 90))],
    ),
    Filter("from", "From", "Active on or after this date.", lambda day, _: Q(active_at__gte=_midnight("from", day))),
    Filter("to", "To", "Started on or before this date.", _until),
)
