"""Whether a person can see the things that someone else's watch names, such as a project or a branch."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from apps.accounts.models import User
from apps.findings.models import Watch
from apps.search.filters import Filter, sessions_passing
from apps.search.query import parse

NAMING_FILTERS = {"agent", "branch", "file", "model", "project"}  # Their values are names from some source.


def hidden_watches(watches: Iterable[Watch], user: User) -> list[Watch]:
    """Pick those whose search names something that is in no session which this person may read."""

    @cache
    def sees(name: str, value: str) -> bool:
        return sessions_passing([Filter(name, value)], user, has_words=False).exists()

    others = [watch for watch in watches if watch.owner_id != user.pk]
    return [watch for watch in others if not all(sees(each.name, each.value) for each in _unproved(watch))]


def _unproved(watch: Watch) -> list[Filter]:
    """List the names that a match does not prove to be in sight: those left out, and alternatives."""
    naming = [each for each in parse(watch.query).filters if each.name in NAMING_FILTERS]
    uses = Counter(each.name for each in naming)
    return [each for each in naming if each.negated or uses[each.name] > 1]
