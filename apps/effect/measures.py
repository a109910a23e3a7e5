"""What is measured of each session. A session for which a measure is unknown stays out of it."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from django.db.models import F, Q, QuerySet, Sum

from apps.accounts.models import User
from apps.effect.comparing import Measure, Unit
from apps.effect.resampling import Observation
from apps.reviews.results import scores_by_session
from apps.sessions.filters import Filter
from apps.sessions.models import Session, SessionQuerySet
from apps.usage.models import ToolUse

FAILED_CALLS = Measure("failed_calls", "Failed-call rate", Unit.SHARE, "Of calls with a known outcome")
COST = Measure("cost", "Median cost", Unit.MICRODOLLARS, "Per session, with its subagents")
TIME = Measure("time", "Median time", Unit.MS, "Model and tool time per session")
FIGURES = (FAILED_CALLS, COST, TIME)

HAS_TIME = Q(active_ms__isnull=False)


def has_cost() -> Q:
    """Select the sessions in which every request has a price, their subagents' too."""
    known = Q(total_cost_microdollars__isnull=False, unpriced_requests=0)
    unpriced = Q(unpriced_requests__gt=0)
    while True:
        parents = Session.objects.filter(unpriced, parent__isnull=False).values("parent")
        if not parents.exists():
            return known
        unpriced = Q(pk__in=parents)
        known &= ~unpriced


def observe(sessions: SessionQuerySet, user: User) -> dict[Measure, list[Observation]]:
    rows = sessions.order_by("pk")
    families = {pk: parent or pk for pk, parent in rows.values_list("pk", "parent")}
    calls = _judged_calls().filter(session__in=sessions).values_list("session").order_by("session")
    amounts: dict[Measure, Any] = {
        **_scores(sessions, user),
        FAILED_CALLS: calls.annotate(failed=Sum("errors"), judged=Sum(F("errors") + F("successes"))),
        COST: rows.filter(has_cost()).values_list("pk", "total_cost_microdollars"),
        TIME: rows.filter(HAS_TIME).values_list("pk", "active_ms"),
    }
    observed = {}
    for measure, per_session in amounts.items():
        observed[measure] = [Observation(families.get(pk, pk), *amount) for pk, *amount in per_session]
    return observed


def _judged_calls() -> QuerySet[ToolUse]:
    return ToolUse.objects.filter(Q(errors__gt=0) | Q(successes__gt=0), session__tool_errors__isnull=False)


def _scores(sessions: SessionQuerySet, user: User) -> dict[Measure, list[tuple[int, float]]]:
    """Give each session one score for each question: the mean of its answers."""
    found = defaultdict(list)
    for pk, scores in sorted(scores_by_session(user, sessions).items()):
        values = defaultdict(list)
        for score in scores:
            if score.value is not None:
                values[score.question].append(score.value)
        for question, given in values.items():
            scale = [option for option in question.options if question.value_of(option) is not None]
            measure = Measure(question.key, question.text, Unit.SCORE, f"Score: {scale[0]} is 100, {scale[-1]} is 0")
            found[measure].append((pk, fmean(given)))
    return found


def _measured(key: str, user: User) -> Q:
    if key == COST.key:
        return has_cost()
    if key == TIME.key:
        return HAS_TIME
    if key == FAILED_CALLS.key:
        return Q(pk__in=_judged_calls().values("session"))
    scored = []
    for measure, scores in _scores(Session.objects.visible_to(user), user).items():
        if measure.key == key:
            scored += [pk for pk, _ in scores]
    return Q(pk__in=scored)


def _in_words(key: str, user: User) -> str:
    words = {FAILED_CALLS.key: "failed calls", COST.key: "cost", TIME.key: "time"}
    if key in words:
        return words[key]
    return next((each.label for each in _scores(Session.objects.visible_to(user), user) if each.key == key), key)


MEASURED_FILTER = Filter(
    "measured",
    "Measured",
    "This is known of it: `failed_calls`, `cost`, `time`, or a question's key.",
    _measured,
    wording=_in_words,
)
