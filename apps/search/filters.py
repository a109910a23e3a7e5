"""The `name:value` parts of a query. Values of one name are alternatives, and different names must all hold."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any, TypeVar

from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.projects.names import present_name
from apps.search import providers
from apps.search.commands import calls_running
from apps.search.engines import EVERYWHERE, Span
from apps.search.words import fold
from apps.sessions.ids import id_range
from apps.sessions.models import FileEdit, Session, SessionQuerySet, Step, StepQuerySet
from apps.stores.records import Kind, Status

T = TypeVar("T")

TITLE = "title"
_STATES = {"failed": Q(status=Status.FAILED), "denied": Q(status=Status.DENIED), "correction": Q(correction=True)}
_AGO = re.compile(r"(\d{1,4})([hdw])")
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


@dataclass(frozen=True)
class Filter:
    name: str
    value: str
    negated: bool = False
    typed: str = ""


@dataclass(frozen=True)
class _Scope:
    """The sessions to choose from, and the ids of their steps."""

    sessions: SessionQuerySet
    span: Span


def is_filter(name: str, value: str) -> bool:
    match name:
        case "after" | "before":
            return _moment(value) is not None
        case "is":
            return fold(value) in _STATES
        case "kind":
            return fold(value) in {*Kind, TITLE, *providers.kinds()}
    # file:///etc/hosts is an address to find.
    return bool(value) and not value.startswith("//") and name in {*_ON_SESSIONS, *_ON_STEPS}


def sessions_passing(filters: Sequence[Filter], user: User, *, has_words: bool) -> QuerySet[Session]:
    return any_sessions_passing(filters, user, has_words=has_words).visible_to(user)


def any_sessions_passing(
    filters: Sequence[Filter], user: User, *, has_words: bool, only: int | None = None
) -> SessionQuerySet:
    """Keep also those that the person may not read. With `only`, look at no other session than that one."""
    mine = [_as_meant_by(user, each) for each in filters]
    mine += [each for each in filters if each.name == "project"]  # A former name is also part of other names.
    scope = _Scope(Session.objects.all(), EVERYWHERE)
    if only is not None:
        scope = _Scope(Session.objects.filter(pk=only), id_range(only))
    sessions = scope.sessions.filter(_combined(mine, _ON_SESSIONS, scope))
    if not has_words and all(each.negated for each in filters if each.name in _ON_STEPS):
        # With no step asked for, `-is:failed` means sessions without a failure.
        for each in (each for each in filters if each.name in _ON_STEPS):
            sessions = sessions.exclude(_with_step(_ON_STEPS[each.name](each.value, scope.span), scope.span))
    return sessions


def step_condition(filters: Sequence[Filter], span: Span, *, has_words: bool) -> Q:
    """Empty if any step will do. Beside words, `file:` picks sessions, and the words may be anywhere in them."""
    return _combined(filters, _ON_STEPS if has_words else {**_ON_STEPS, "file": _naming_file}, span)


def asks_for_steps(filters: Sequence[Filter]) -> bool:
    """Whether these filters, with no words, find steps and not only sessions."""
    return any(not each.negated and (each.name in _ON_STEPS or each.name == "file") for each in filters)


def admits(filters: Sequence[Filter], kind: str) -> bool:
    """Whether something that is not a step, such as a title or a comment, can be a hit."""
    wanted = {fold(each.value) for each in filters if each.name == "kind" and not each.negated}
    refused = {fold(each.value) for each in filters if each.name == "kind" and each.negated}
    needs_a_step = any(each.name in ("tool", "is", "command") and not each.negated for each in filters)
    return not needs_a_step and kind not in refused and (not wanted or kind in wanted)


def narrows_sessions(filters: Sequence[Filter]) -> bool:
    return any(each.name in _ON_SESSIONS and not each.negated for each in filters)


def reversed_dates(filters: Sequence[Filter]) -> tuple[Filter, Filter] | None:
    """An `after:` and a `before:` that leave no time between them, if every pair of them does."""
    moments = {each: _moment(each.value) for each in filters if each.name in ("after", "before") and not each.negated}
    known = {each: moment for each, moment in moments.items() if moment}
    after = min((each for each in known if each.name == "after"), key=known.__getitem__, default=None)
    before = max((each for each in known if each.name == "before"), key=known.__getitem__, default=None)
    if after and before and known[after] >= known[before]:
        return after, before
    return None


def _as_meant_by(user: User, typed: Filter) -> Filter:
    """Spell out `person:me`, and a project's former name."""
    if (typed.name, fold(typed.value)) == ("person", "me"):
        return Filter("person", user.username, typed.negated)
    if typed.name == "project":
        return Filter("project", present_name(typed.value, Session.objects.visible_to(user)), typed.negated)
    return typed


def _combined(filters: Sequence[Filter], conditions: Mapping[str, Callable[[str, T], Q]], within: T) -> Q:
    combined = Q()
    for name, condition in conditions.items():
        named = [each for each in filters if each.name == name]
        combined &= reduce(operator.or_, [condition(each.value, within) for each in named if not each.negated], Q())
        combined &= reduce(operator.and_, [~condition(each.value, within) for each in named if each.negated], Q())
    return combined


def _moment(value: str) -> datetime | None:
    """The start of a day in the viewer's time zone, or a time such as 7d before now."""
    value, today = value.lower(), timezone.localdate()
    if ago := _AGO.fullmatch(value):
        return timezone.now() - int(ago[1]) * _UNITS[ago[2]]
    try:
        day = {"today": today, "yesterday": today - _UNITS["d"]}.get(value) or date.fromisoformat(value)
    except ValueError:
        return None
    return timezone.make_aware(datetime.combine(day, time())) if 1900 < day.year < 9000 else None


def _named(rows: QuerySet[Any], field: str, value: str, *, partly: bool = False) -> Q:
    """Compared here, since each database folds case in its own way."""
    wanted = fold(value)
    names: Iterable[str | None] = rows.order_by().values_list(field, flat=True).distinct()
    found = [name for name in names if name and (wanted in fold(name) if partly else wanted == fold(name))]
    return Q(**{f"{field}__in": found})


def _agent(value: str, scope: _Scope) -> Q:
    return _named(scope.sessions, "agent", value) | Q(source__kind__contains=fold(value).replace(" ", "-"))


def _model(value: str, scope: _Scope) -> Q:
    wanted, used = fold(value), scope.sessions.values_list("pk", "model_names")
    return Q(pk__in=[pk for pk, names in used if any(wanted in fold(name) for name in names)])


def _branch(value: str, scope: _Scope) -> Q:
    """A branch's whole name, or whole parts of it between slashes."""
    wanted = f"*/{fold(value).strip('/')}/*"
    names = scope.sessions.exclude(branch="").order_by().values_list("branch", flat=True).distinct()
    return Q(branch__in=[name for name in names if fnmatchcase(f"/{fold(name)}/", wanted)])


def _tool(value: str, span: Span) -> Q:
    """A tool's whole name; for an MCP tool also its server's name or its own."""
    wanted = fold(value)
    names = _steps_in(span).filter(kind=Kind.CALL).values_list("name", flat=True).distinct()
    return Q(kind=Kind.CALL, name__in=[name for name in names if wanted in (fold(name), *fold(name).split("__"))])


def _naming_file(value: str, span: Span) -> Q:
    edits = FileEdit.objects.filter(Q(path__icontains=value) | Q(other_path__icontains=value))
    if span != EVERYWHERE:
        edits = edits.filter(step__gte=span[0], step__lte=span[1])
    return Q(pk__in=edits.values("step")) | Q(kind=Kind.CALL, summary__icontains=value)


def _with_step(condition: Q, span: Span) -> Q:
    return Q(pk__in=_steps_in(span).filter(condition).with_session().values("session"))


def _steps_in(span: Span) -> StepQuerySet:
    return Step.objects.all() if span == EVERYWHERE else Step.objects.filter(id__range=span)


_ON_SESSIONS: dict[str, Callable[[str, _Scope], Q]] = {
    "person": lambda value, scope: _named(scope.sessions, "source__owner__username", value),
    "project": lambda value, scope: _named(scope.sessions, "project", value, partly=True),
    "branch": _branch,
    "agent": _agent,
    "model": _model,
    "file": lambda value, scope: _with_step(_naming_file(value, scope.span), scope.span),
    "after": lambda value, scope: Q(active_at__gte=_moment(value)),
    "before": lambda value, scope: Q(started_at__lt=_moment(value)) | Q(active_at__lt=_moment(value)),
}
_ON_STEPS: dict[str, Callable[[str, Span], Q]] = {
    "tool": _tool,
    "command": calls_running,
    "kind": lambda value, span: Q(kind=fold(value)),
    "is": lambda value, span: _STATES[fold(value)],
}
