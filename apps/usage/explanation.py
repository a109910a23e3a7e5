"""Why a day cost what it did, and whether it deserves a notice. The same rows always give the same words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median
from typing import Any, NamedTuple

from django.db.models import Count, Min, Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.core.templatetags.formats import compact, counted, money
from apps.sessions.models import Step
from apps.sessions.same_call import REPEATED_FAILURES
from apps.sessions.subagents import subagents_below
from apps.usage.days import DAY, first_quarter
from apps.usage.figures import SUMS, Figures
from apps.usage.models import COST_CLASSES, ModelUse, ToolError
from apps.usage.report import SessionUse, cost_since, costliest_sessions, daily_budget, daily_costs
from apps.usage.scope import Scope

USUAL_DAYS = 7
LOOK_BACK = timedelta(days=60)
DAYS_TO_KNOW_USUAL = 3
UNUSUAL_FACTOR = 3
UNUSUAL_EXCESS_MICRODOLLARS = 5_000_000
SESSIONS_NAMED = 5
LONG_CONTEXT_TOKENS = 100_000
LONG_CONTEXT_REQUESTS = 10


class Reason(NamedTuple):
    text: str
    session_id: int
    step_key: str | None = None


class Cause(NamedTuple):
    use: SessionUse
    share: float | None  # Of the day's cost.
    reasons: list[Reason]


class Part(NamedTuple):
    name: str
    label: str
    cost: int


@dataclass(frozen=True)
class Explanation:
    day: date
    figures: Figures
    usual: int | None  # The median cost of the active days before.
    usual_days: int
    budget: int | None
    causes: list[Cause]

    @property
    def excess(self) -> int | None:
        return None if self.usual is None or self.figures.cost is None else self.figures.cost - self.usual

    @property
    def distance(self) -> int:
        return abs(self.excess or 0)

    @property
    def factor(self) -> float | None:
        return (self.figures.cost or 0) / self.usual if self.usual else None

    @property
    def is_unusual(self) -> bool:
        return _is_unusual(self.figures.cost or 0, self.usual, self.usual_days)

    @property
    def over_budget(self) -> int:
        return 0 if self.budget is None else max(0, (self.figures.cost or 0) - self.budget)

    @property
    def parts(self) -> list[Part]:
        """The cost by token class and of web searches, largest first. A recorded cost cannot be split."""
        parts = [Part(name, COST_CLASSES[name], cost) for name, cost in (self.figures.estimates or {}).items()]
        parts.append(Part("recorded", "Recorded, not split", self.figures.recorded_cost_microdollars or 0))
        return sorted((part for part in parts if part.cost), key=lambda part: -part.cost)

    def as_json(self) -> dict[str, Any]:
        sessions = [
            {**use.as_json(), "share": share, "reasons": [reason._asdict() for reason in reasons]}
            for use, share, reasons in self.causes
        ]
        return {
            "day": self.day,
            "totals": self.figures.as_json(),
            "usual_cost_microdollars": self.usual,
            "usual_days": self.usual_days,
            "unusual": self.is_unusual,
            "over_budget_microdollars": None if self.budget is None else self.over_budget,
            "sessions": sessions,
        }


def explain(scope: Scope, day: date, sessions_named: int = SESSIONS_NAMED) -> Explanation:
    that_day = scope.between(day, day)
    sums = that_day.rows(ModelUse).aggregate(**SUMS)
    figures = Figures.of(sums.values()) if sums["sum_requests"] else Figures()
    usual, usual_days = _usual(daily_costs(scope.between(day - LOOK_BACK, day - DAY)), day)
    causes = [
        Cause(use, _share(use.figures.cost, figures.cost), _reasons(that_day, use))
        for use in costliest_sessions(that_day, sessions_named)
    ]
    budget = None if scope.is_narrowed else daily_budget()
    return Explanation(day, figures, usual, usual_days, budget, causes)


def notable_day(user: User) -> Explanation | None:
    """Today or else yesterday, if it is unusual or over the budget. The session list asks, so most days end early."""
    today = timezone.localdate()
    budget = daily_budget()
    anyones = cost_since(first_quarter(today - DAY, timezone.get_current_timezone()))
    if anyones < UNUSUAL_EXCESS_MICRODOLLARS and (budget is None or anyones <= budget):
        return None
    scope = Scope.whole(user)
    costs = daily_costs(scope.between(today - DAY - LOOK_BACK, today))
    for day in (today, today - DAY):
        cost = costs.get(day, 0)
        if _is_unusual(cost, *_usual(costs, day)) or (budget is not None and cost > budget):
            return explain(scope, day, sessions_named=1)
    return None


def _share(cost: int | None, whole: int | None) -> float | None:
    if cost is None or not whole:
        return None
    return cost / whole


def _usual(costs: dict[date, int], day: date) -> tuple[int | None, int]:
    """The median cost of the last active days before this one, and how many they are."""
    before = [cost for each, cost in costs.items() if day - LOOK_BACK <= each < day][-USUAL_DAYS:]
    return round(median(before)) if before else None, len(before)


def _is_unusual(cost: int, usual: int | None, usual_days: int) -> bool:
    if not usual or usual_days < DAYS_TO_KNOW_USUAL:
        return False
    return cost >= max(usual + UNUSUAL_EXCESS_MICRODOLLARS, usual * UNUSUAL_FACTOR)


def _reasons(scope: Scope, use: SessionUse) -> list[Reason]:
    if not use.session:
        return []
    pk, figures, reasons = use.session.pk, use.figures, []
    requests, context = counted(figures.requests, "request"), figures.context_tokens // figures.requests
    if use.session.no_cache_reads and not figures.cache_read_tokens:
        reasons.append(Reason(f"no cache reads in {requests}", pk))
    if context >= LONG_CONTEXT_TOKENS and figures.requests >= LONG_CONTEXT_REQUESTS:
        reasons.append(Reason(f"{requests} with {compact(context)} tokens of context on average", pk))
    family = Q(session=pk) | Q(session__in=subagents_below(use.session))
    reasons += [Reason(text, pk) for text in _surcharges(scope.rows(ModelUse).filter(family), figures)]
    failed = scope.rows(ToolError).filter(family).exclude(call_digest=None)
    calls = failed.values("session", "call_digest").annotate(times=Count("pk"), first=Min("pk"))
    loop = calls.order_by("-times", "first").first()
    if loop and loop["times"] >= REPEATED_FAILURES:
        step = Step.objects.get(pk=loop["first"])
        reasons.append(Reason(f"same {step.name} call failed {loop['times']:,}×", step.session_id, step.key))
    return reasons


def _surcharges(uses: QuerySet[ModelUse], figures: Figures) -> Iterator[str]:
    """Say what was not billed at the standard price of tokens: requests at other service tiers, and web searches."""
    for tier, *sums in uses.exclude(tier="").values_list("tier").annotate(**SUMS).order_by("tier"):
        served = Figures.of(sums)
        how = "in fast mode" if tier == "fast" else f"at the {tier} tier"
        cost = "unpriced" if served.cost is None else money(served.cost, served.is_estimate)
        yield f"{counted(served.requests, 'request')} {how}, {cost}"
    if figures.web_search_cost_microdollars:
        searches = counted(figures.web_searches - figures.unpriced_web_searches, "web search,web searches")
        yield f"{searches}, {money(figures.web_search_cost_microdollars, estimated=True)}"
