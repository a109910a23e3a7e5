"""The session list's filters on outcomes."""

from django.db.models import Exists, OuterRef, Q

from apps.outcomes.models import Outcome
from apps.outcomes.shipping import committed
from apps.sessions.filters import Filter

GROUP = "Outcome"


def _flag(name: str, label: str, description: str, condition: Q) -> Filter:
    matches = Q(Exists(Outcome.objects.filter(condition, session=OuterRef("pk"))))
    return Filter(name, label, description, lambda value, user: matches, flag=True, group=GROUP)


LIST_FILTERS = (
    Filter("committed", "Committed", "It led to a commit.", lambda _, user: committed(user), flag=True, group=GROUP),
    _flag(
        "checks_failing", "Checks failing", "A check failed, and no later run took its place.", Q(checks_failing=True)
    ),
    _flag(
        "edited_after_check",
        "Edited after the last check",
        "It edited a file of its project after its last tests or, if it ran none, after its last check.",
        Q(edited_after_check=True),
    ),
    _flag("unchecked", "Edited with no check", "It edited a file of its project and ran no check.", Q(unchecked=True)),
    _flag("corrected", "Corrected", "A person corrected the agent.", Q(corrections__gt=0)),
)
