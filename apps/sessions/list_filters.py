"""The filters on what a session itself records."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from django.db.models import Q, TextField, Value
from django.db.models.functions import Cast, StrIndex
from django.db.models.lookups import GreaterThan
from django.utils import timezone

from apps.accounts.models import User
from apps.lib.errors import Invalid
from apps.sessions.filters import SIGNALS, Choices, Filter, has_signal, is_failing, whole_number
from apps.sessions.models import Session
from apps.sources.access import visible_sources
from apps.stores.registry import FORMATS

MAX_DAYS = 36_500
_DAY_CHOICES = [("1", "Last 24 hours"), ("7", "Last 7 days"), ("30", "Last 30 days"), ("90", "Last 90 days")]
_SIGNAL_CHOICES = [(name, signal.label) for name, signal in SIGNALS.items()]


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
    return has_signal(value)


def _model(value: str, user: User) -> Q:
    # SQLite has no JSON containment. It stores other scripts escaped, and PostgreSQL prints them as they are.
    names = Cast("model_names", TextField())
    spellings = {json.dumps(value), json.dumps(value, ensure_ascii=False)}
    return Q(*(GreaterThan(StrIndex(names, Value(spelling)), 0) for spelling in spellings), _connector=Q.OR)


def _costly(value: str, user: User) -> Q:
    priced = Session.objects.visible_to(user).listed().filter(total_cost_microdollars__gt=0)
    costs = priced.order_by("-total_cost_microdollars").values_list("total_cost_microdollars", flat=True)
    last = max(0, priced.count() - 1) // 10
    return Q(total_cost_microdollars__gte=costs[last:].first() or 1)


def _distinct(field: str, user: User) -> list[Any]:
    return list(Session.objects.visible_to(user).values_list(field, flat=True).distinct())


def _alphabetical(values: Iterable[str | None]) -> Choices:
    return [(value, value) for value in sorted(set(filter(None, values)), key=str.casefold)]


def _column(name: str, description: str) -> Filter:
    def choices(user: User) -> Choices:
        return _alphabetical(_distinct(name, user))

    return Filter(name, name.capitalize(), description, lambda value, user: Q(**{name: value}), choices)


def _flag(name: str, description: str, condition: Callable[[str, User], Q], *, tab: bool = True) -> Filter:
    return Filter(name, name.capitalize(), description, condition, flag=True, tab=tab)


def _people(user: User) -> Choices:
    return _alphabetical(source.owner.username for source in visible_sources(user) if source.owner)


def _kinds(user: User) -> Choices:
    kinds = {source.kind for source in visible_sources(user)}
    return [(kind, each.label) for kind, each in FORMATS.items() if kind in kinds]


def _sources(user: User) -> Choices:
    return [(str(source.pk), source.name) for source in visible_sources(user)]


def _models(user: User) -> Choices:
    return _alphabetical(name for names in _distinct("model_names", user) for name in names)


LIST_FILTERS = (
    _flag("mine", "From a source that you own.", lambda value, user: Q(source__owner=user)),
    _flag("failing", "It has any `signal` but `interrupted` and `no_cache_reads`.", lambda *_: is_failing()),
    _flag("failed_calls", "At least one of its calls failed.", lambda *_: Q(tool_errors__gt=0), tab=False),
    _flag("costly", "In the costliest tenth of the priced sessions that you can read, with its subagents.", _costly),
    _flag("archived", "Its files are gone from the store.", lambda *_: Q(archived=True), tab=False),
    Filter("person", "Person", "The source's owner.", lambda name, _: Q(source__owner__username__iexact=name), _people),
    _column("agent", "The configured agent's name."),
    Filter("kind", "Store", "The `kind` of its source.", lambda kind, _: Q(source__kind=kind), _kinds),
    Filter("source", "Source", "A source's id.", lambda value, _: Q(source=whole_number("source", value)), _sources),
    Filter("model", "Model", "A model that answered in it.", _model, _models),
    _column("folder", "The folder or topic under which the store files it."),
    _column("branch", "The git branch."),
    Filter("signal", "Signal", f"One of {', '.join(SIGNALS)}.", _signal, lambda user: _SIGNAL_CHOICES),
    Filter("days", "When", "Active in the last so many days.", _last_days, lambda user: _DAY_CHOICES),
    Filter("from", "From", "Active on or after this date.", lambda day, _: Q(active_at__gte=_midnight("from", day))),
    Filter("to", "To", "Started on or before this date.", _until),
)
