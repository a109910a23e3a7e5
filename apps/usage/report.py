"""Tokens and cost by day and by group, from the rollups."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

from django.db.models import BigIntegerField, Case, F, Q, QuerySet, Sum, TextField, Value, When
from django.db.models.functions import Coalesce

from apps.sessions.models import Session
from apps.usage.days import QUARTERS_A_DAY, day_number, day_of
from apps.usage.figures import SUMS, Figures
from apps.usage.models import Budget, ModelUse
from apps.usage.scope import Scope, person_of
from apps.usage.tariffs import Service

By = Literal["model", "person", "project", "agent", "kind"]
MAX_DAYS_WALKED = 400  # For a longer range it is quicker to ask which days have rows.

_COLUMNS = {
    "model": ["model"],
    "person": ["session__source"],
    "kind": ["session__source"],
    "agent": ["session__source", "shown_name"],
    "project": ["session__source", "shown_name"],
}
_COST = Coalesce("recorded_cost_microdollars", 0) + Coalesce("estimated_cost_microdollars", 0)
_TOKENS = F("input_tokens") + F("cache_read_tokens") + F("cache_write_tokens") + F("output_tokens")
_NAMELESS = {"model": "Model not recorded", "person": "No owner", "project": "No project"}


class Group(NamedTuple):
    key: str | None  # What selects it as a filter. None: the projects of sources that share only totals.
    label: str


class Row(NamedTuple):
    day: date | None  # None: neither the requests nor their sessions have a time.
    group: Group
    figures: Figures


class Unpriced(NamedTuple):
    model: str
    tier: str
    requests: int
    tokens: int | None  # None: no price would help.

    @property
    def name(self) -> str:
        return str(Service(self.model, self.tier))


@dataclass(frozen=True)
class Report:
    scope: Scope
    by: By
    rows: list[Row]
    totals: Figures
    groups: dict[Group, Figures]  # The costliest first.
    unpriced: list[Unpriced]
    undated_requests: int  # In the totals of all time, and in those of no range.
    budget_microdollars: int | None

    def days(self) -> dict[date | None, Figures]:
        return _added([(row.day, row.figures) for row in self.rows])

    def as_json(self) -> dict[str, Any]:
        return {
            "from": self.scope.first,
            "to": self.scope.last,
            "time_zone": str(self.scope.zone),
            "by": self.by,
            "totals": self.totals.as_json(),
            "groups": [{**group._asdict(), **figures.as_json()} for group, figures in self.groups.items()],
            "rows": [{"day": day, **group._asdict(), **figures.as_json()} for day, group, figures in self.rows],
            "unpriced_models": [each._asdict() for each in self.unpriced],
            "undated_requests": self.undated_requests,
            "daily_budget_microdollars": self.budget_microdollars,
        }


class SessionUse(NamedTuple):
    """A session together with its subagents. Of a source that shares only totals, the figures alone."""

    session: Session | None
    person: str
    figures: Figures

    @property
    def title(self) -> str | None:
        return self.session.title if self.session else None

    @property
    def project(self) -> str | None:
        return self.session.project if self.session else None

    def as_json(self) -> dict[str, Any]:
        names = {"title": self.title, "project": self.project, "person": self.person or None}
        return {"session_id": self.session.pk if self.session else None, **names, **self.figures.as_json()}


def usage_report(scope: Scope, by: By = "model") -> Report:
    columns = _COLUMNS[by]
    uses = _with_days(scope)
    if "shown_name" in columns:
        uses = uses.annotate(shown_name=Case(When(scope.readable(), then=f"session__{by}"), output_field=TextField()))
    sums = uses.values_list("day", *columns).annotate(**SUMS).values_list("day", *columns, *SUMS)
    cut = 1 + len(columns)
    cells = _added([((row[0], _group(scope, by, *row[1:cut])), Figures.of(row[cut:])) for row in sums])
    rows = [Row(day_of(number), group, figures) for (number, group), figures in cells.items()]
    rows.sort(key=lambda row: (row.day or date.max, row.group.label))
    groups = _added([(row.group, row.figures) for row in rows])
    ranked = dict(sorted(groups.items(), key=lambda item: (-(item[1].cost or 0), -(item[1].all_tokens or 0))))
    totals = Figures.total(list(groups.values()))
    unpriced = _unpriced(scope) if totals.unpriced_requests else []
    undated = scope.between(None, None).rows(ModelUse).filter(quarter=None).aggregate(all=Sum("requests", default=0))
    return Report(scope, by, rows, totals, ranked, unpriced, undated["all"], daily_budget())


def daily_costs(scope: Scope) -> dict[date, int]:
    """Of the days with a known cost above zero, in order."""
    costs = _with_days(scope).values_list("day").annotate(cost=Sum(_COST)).order_by("day")
    return {day: int(cost) for number, cost in costs if cost and (day := day_of(number))}


def cost_since(quarter: int) -> int:
    """Add up everyone's cost, duplicates too. It ignores who may see what, so it only tells whether to look closer."""
    return int(ModelUse.objects.filter(quarter__gte=quarter).aggregate(cost=Sum(_COST, default=0))["cost"])


def daily_budget() -> int | None:
    return Budget.objects.values_list("daily_microdollars", flat=True).first()


def costliest_sessions(scope: Scope, limit: int | None = None, offset: int = 0) -> list[SessionUse]:
    families = scope.rows(ModelUse).annotate(family=_top_session()).values_list("family")
    ranked = families.annotate(**SUMS, cost=Sum(_COST), size=Sum(_TOKENS, default=0)).order_by(
        "-cost", "-size", "family"
    )
    rows = list(ranked.values_list("family", *SUMS)[offset : limit and offset + limit])
    sessions = Session.objects.only("title", "project", "source", "no_cache_reads").in_bulk([row[0] for row in rows])
    readable = Session.objects.filter(scope.readable("")).only("pk").in_bulk(list(sessions))
    uses = []
    for pk, *sums in rows:
        source_id = sessions[pk].source_id
        session = sessions[pk] if pk in readable else None
        uses.append(SessionUse(session, person_of(scope.sources[source_id]), Figures.of(sums)))
    return uses


def _top_session() -> Case:
    """SQL for the session that a row's session is a subagent of, at any depth, or else for that session itself."""
    delegating = Session.objects.filter(parent__isnull=False, subagent_count__gt=0)
    parents = dict(delegating.values_list("pk", "parent"))
    by_top = defaultdict(list)
    for pk in parents:
        top = pk
        while top in parents:
            top = parents[top]
        by_top[top].append(pk)
    nested = [When(session__parent__in=ids, then=Value(top)) for top, ids in by_top.items()]
    return Case(*nested, default=Coalesce("session__parent", "session"), output_field=BigIntegerField())


def _with_days(scope: Scope) -> QuerySet[Any]:
    rows = scope.rows(ModelUse)
    start, end = (quarter // QUARTERS_A_DAY for quarter in scope.quarters)
    utc_days: Any = range(start, end + 1)
    if len(utc_days) > MAX_DAYS_WALKED:
        dated = ModelUse.objects.exclude(quarter=None).annotate(utc_day=F("quarter") / QUARTERS_A_DAY)
        utc_days = dated.values_list("utc_day", flat=True).distinct()
    return rows.annotate(day=day_number(scope.zone, utc_days))


def _group(scope: Scope, by: By, value: Any, name: str | None = "") -> Group:
    """Name a group. `name` is None for sessions that share only their totals."""
    if by == "agent" and name:
        return Group(name, name)
    if by in ("agent", "kind"):
        return Group(scope.sources[value].kind, scope.sources[value].format.label)
    if by == "project":
        return Group(None, "Not shared") if name is None else Group(name, name or _NAMELESS[by])
    key = value if by == "model" else person_of(scope.sources[value])
    return Group(key, key or _NAMELESS[by])


def _added(items: list[tuple[Any, Figures]]) -> dict[Any, Figures]:
    parts = defaultdict(list)
    for key, figures in items:
        parts[key].append(figures)
    return {key: Figures.total(each) for key, each in parts.items()}


def _unpriced(scope: Scope) -> list[Unpriced]:
    without_cost = Q(estimated_cost_microdollars=None, recorded_cost_microdollars=None)
    rows = scope.rows(ModelUse).filter(unpriced_requests__gt=0).values_list("model", "tier")
    sums = rows.annotate(count=Sum("unpriced_requests"), size=Sum(_TOKENS, filter=without_cost))
    ranked = sums.order_by("-count", "model", "tier")
    return [Unpriced(model, tier, count, size and int(size)) for model, tier, count, size in ranked]
