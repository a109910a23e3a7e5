"""What is measured of each session. A session for which a measure is unknown stays out of it."""

from collections import defaultdict
from statistics import fmean

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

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
    """Every request has a price, its subagents' too."""
    known, level = Q(total_cost_microdollars__isnull=False, unpriced_requests=0), Q(unpriced_requests__gt=0)
    while (parents := Session.objects.filter(level, parent__isnull=False).values("parent")).exists():
        level = Q(pk__in=parents)
        known &= ~level
    return known


def observe(sessions: SessionQuerySet, user: User) -> dict[Measure, list[Observation]]:
    rows = sessions.order_by("pk").annotate(family=Coalesce("parent", "pk", output_field=Session._meta.pk))
    families = dict(rows.values_list("pk", "family"))
    amounts = {measure: [(pk, value, 1) for pk, value in values] for measure, values in _scores(sessions, user).items()}
    calls = _judged_calls().filter(session__in=sessions).values_list("session").order_by("session")
    amounts[FAILED_CALLS] = list(calls.annotate(failed=Sum("errors"), judged=Sum(F("errors") + F("successes"))))
    for measure, known, field in ((COST, has_cost(), "total_cost_microdollars"), (TIME, HAS_TIME, "active_ms")):
        amounts[measure] = [(pk, amount, 1) for pk, amount in rows.filter(known).values_list("pk", field)]
    return {
        measure: [Observation(families.get(pk, pk), amount, whole) for pk, amount, whole in each]
        for measure, each in amounts.items()
    }


def _judged_calls() -> QuerySet[ToolUse]:
    return ToolUse.objects.filter(Q(errors__gt=0) | Q(successes__gt=0), session__tool_errors__isnull=False)


def _scores(sessions: SessionQuerySet, user: User) -> dict[Measure, list[tuple[int, float]]]:
    """A session counts once for a question, with the mean of its answers."""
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
    known = {FAILED_CALLS.key: Q(pk__in=_judged_calls().values("session")), TIME.key: HAS_TIME}
    if key in known:
        return known[key]
    scored = _scores(Session.objects.visible_to(user), user)
    return Q(pk__in=[pk for measure, values in scored.items() if measure.key == key for pk, _ in values])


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
