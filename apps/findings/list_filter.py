"""The session list's filter by finding. A review queue is filled from a finding through it."""

from django.db.models import Q

from apps.accounts.models import User
from apps.findings.listing import Selection, visible_finding
from apps.lib.errors import NotFound
from apps.sessions.filters import Filter, whole_number


def _condition(value: str, user: User) -> Q:
    finding_id = whole_number("finding", value)
    occurrences = Selection(user).all_visible.filter(Q(finding=finding_id) | Q(found_as=finding_id))
    return Q(pk__in=occurrences.values("top_id"))


def _wording(value: str, user: User) -> str:
    try:
        return visible_finding(user, whole_number("finding", value)).title.replace("`", "")
    except NotFound:
        return value


FINDING_FILTER = Filter(
    "finding", "Finding", "The id of a finding that it or one of its subagents has.", _condition, wording=_wording
)
