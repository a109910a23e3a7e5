"""The config changes whose effect a week may show."""

from apps.accounts.models import User
from apps.configs.models import Revision
from apps.effect.changes import changes_in
from apps.effect.report import effect_of
from apps.effect.wording import answer
from apps.overview.week import Week, days_after

SHOWN = 3
DAYS_LOOKED_BACK = 21  # An effect takes sessions to show, so a change of this very week seldom has one yet.


def recent_changes(week: Week) -> list[Revision]:
    """List the last change of each of the configs that changed most recently, newest first."""
    scope = week.all_time.between(days_after(week.first, -DAYS_LOOKED_BACK), week.last)
    latest: dict[int, Revision] = {}
    for revision in reversed(changes_in(scope)):
        latest.setdefault(revision.entry_id, revision)
    return list(latest.values())[:SHOWN]


def effect_in_words(revision: Revision, user: User) -> str:
    """Say what the Effect tab says. It resamples every session on both sides, so it is not part of `overview_of`."""
    if revision.is_removal:
        return "It was removed."
    return answer(effect_of(revision, user))
