"""A revision's effect, as one person may see it."""

from dataclasses import dataclass, field

from apps.accounts.models import User
from apps.configs.models import Revision
from apps.effect.changes import Drift, drifts, other_revisions
from apps.effect.comparing import Comparison, compare
from apps.effect.measures import FIGURES, has_cost, observe
from apps.effect.sides import Period, period_of, revision_before
from apps.reviews.models import Review, State
from apps.reviews.results import shown_reviews


@dataclass(frozen=True, slots=True)
class Effect:
    after: Period
    after_count: int
    before: Period | None = None  # None for the first revision.
    before_count: int = 0
    comparisons: list[Comparison] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)
    other_revisions: list[Revision] = field(default_factory=list)
    hidden_reviews: int = 0  # Of sessions that this person has yet to score.
    cost_is_estimate: bool = False


def effect_of(revision: Revision, user: User) -> Effect:
    after = period_of(revision, user)
    previous = revision_before(revision)
    if not previous:
        return Effect(after, after.sessions.count())
    before = period_of(previous, user)
    earlier = observe(before.sessions, user)
    later = observe(after.sessions, user)
    questions = sorted({*earlier, *later} - {*FIGURES}, key=lambda measure: measure.key)
    both = before.sessions | after.sessions
    submitted = Review.objects.filter(state=State.SUBMITTED, item__session__in=both)
    return Effect(
        after=after,
        after_count=after.sessions.count(),
        before=before,
        before_count=before.sessions.count(),
        comparisons=compare({each: (earlier.get(each, []), later.get(each, [])) for each in (*questions, *FIGURES)}),
        drifts=drifts(before, after),
        other_revisions=other_revisions(before, after, user),
        hidden_reviews=submitted.exclude(pk__in=shown_reviews(user).values("pk")).count(),
        cost_is_estimate=both.filter(has_cost(), total_cost_is_estimate=True).exists(),
    )
