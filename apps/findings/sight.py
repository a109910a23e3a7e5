"""Which watches a person may know of. Any other finding is seen by whoever sees one of its occurrences."""

from apps.accounts.models import User
from apps.findings.models import Watch


def visible_watches(user: User) -> list[Watch]:
    return list(Watch.objects.filter(owner=user).select_related("finding__assignee", "owner").order_by("pk"))
