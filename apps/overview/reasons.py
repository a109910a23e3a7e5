"""What makes a session worth reading, and how much."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from apps.core.templatetags.formats import counted, money
from apps.findings.models import Kind
from apps.outcomes.models import Outcome
from apps.overview.movement import WeekFinding
from apps.sessions.models import SessionQuerySet
from apps.sessions.same_call import REPEATED_FAILURES

MANY_CORRECTIONS = 2
MANY_LINES = 100
COSTLY_TIMES_MEDIAN = 3
VERY_COSTLY_TIMES_MEDIAN = 10
COSTLY_MICRODOLLARS = 1_000_000
LEAST_PRICED_SESSIONS = 5

_FINDING_WEIGHTS: dict[str, float] = {Kind.SECRET: 8, Kind.RISK: 6, Kind.WASTE: 3}
_ORDINARY_WEIGHT = 2  # Any other finding.
_REFUSED_RISK_WEIGHT = 2
_CAME_BACK_WEIGHT = 6


@dataclass(frozen=True, slots=True)
class Reason:
    topic: str  # Equal for the same reason in different sessions.
    weight: float
    text: str
    url: str = ""  # Of the step that shows it.


@dataclass(frozen=True, slots=True)
class Rule:
    """A reason that a session's own figures give."""

    topic: str
    weight: float
    condition: Q
    wording: Callable[[Any], str]  # From the session, with its `corrections`.


def rules_for(sessions: SessionQuerySet) -> list[Rule]:
    """List the rules. That for cost needs enough priced sessions to tell what is usual among these."""
    costs = sessions.filter(total_cost_microdollars__gt=0).values_list("total_cost_microdollars", flat=True)
    ordered = sorted(filter(None, costs))
    if len(ordered) < LEAST_PRICED_SESSIONS:
        return list(_RULES)
    median = ordered[len(ordered) // 2]

    def wording(session: Any) -> str:
        cost = money(session.total_cost_microdollars, session.total_cost_is_estimate)
        return f"Cost {cost}, {session.total_cost_microdollars // median:,} times the median session"

    costly = Q(total_cost_microdollars__gte=max(median * COSTLY_TIMES_MEDIAN, COSTLY_MICRODOLLARS))
    very = Q(total_cost_microdollars__gte=median * VERY_COSTLY_TIMES_MEDIAN)
    return [Rule("very_costly", 6, costly & very, wording), Rule("costly", 3, costly & ~very, wording), *_RULES]


def weight_of(finding: WeekFinding, *, was_refused: bool, is_back: bool) -> float:
    kind = finding.tally.finding.kind
    if kind == Kind.RISK and was_refused:
        return _REFUSED_RISK_WEIGHT
    weight = _FINDING_WEIGHTS.get(kind, _ORDINARY_WEIGHT)
    if is_back:
        return max(weight, _CAME_BACK_WEIGHT)
    return weight


def is_ordinary(finding: WeekFinding) -> bool:
    """Whether it is one that many sessions share, so that having it says little about any of them."""
    return finding.tally.finding.kind not in _FINDING_WEIGHTS


def finding_in_words(finding: WeekFinding, title: str, *, was_refused: bool, is_back: bool) -> str:
    if is_back:
        return f"Came back: {title}"
    if finding.tally.finding.kind == Kind.RISK and was_refused:
        return f"Refused: {title}"
    if finding.tally.finding.kind == Kind.WATCH:
        return f"Watch: {title}"
    return title


def _has_outcome(**conditions: object) -> Q:
    return Q(pk__in=Outcome.objects.filter(**conditions).values("pk"))


_RULES = (
    Rule(
        "repeated_failures",
        4,
        Q(repeated_failures__gte=REPEATED_FAILURES),
        lambda session: f"The same call failed {session.repeated_failures:,} times",
    ),
    Rule(
        "corrections",
        4,
        _has_outcome(corrections__gte=MANY_CORRECTIONS),
        lambda session: f"{session.corrections:,} corrections by a person",
    ),
    Rule("checks_failing", 3, _has_outcome(checks_failing=True), lambda _: "Ended with a check failing"),
    Rule(
        "many_failures",
        2,
        Q(many_failures=True, repeated_failures__lt=REPEATED_FAILURES),
        lambda session: f"{session.tool_errors:,} of {counted(session.tool_calls, 'call')} failed",
    ),
    Rule("ended_in_error", 2, Q(ended_in_error=True), lambda _: "Ended in an error"),
    Rule(
        "unchecked",
        2,
        Q(lines_added__gte=MANY_LINES) & _has_outcome(unchecked=True),
        lambda session: f"Added {session.lines_added:,} lines and ran no check",
    ),
)
