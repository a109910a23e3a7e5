"""Taking a session out of the findings when it is purged, or its text is withdrawn."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, QuerySet

from apps.core.bulk import in_batches
from apps.findings.models import Comment, Finding, Kind, Occurrence, Origin
from apps.sessions.models import Session


def forget_session(session: Session) -> bool:
    """Delete its occurrences, and each finding that came from it alone. The caller has a transaction.

    Returns whether findings were left for the next examination, since a fork may take over their steps.
    """
    origins = Origin.objects.filter(session=session)
    affected = list(origins.values_list("finding", flat=True))
    origins.delete()
    Occurrence.objects.filter(session=session).delete()
    if session.shares_history:
        return bool(affected)
    delete_if_without_origin(affected)
    of_its_author = Origin.objects.filter(finding=OuterRef("finding"), session__source__owner=OuterRef("author"))
    for ids in in_batches(affected):
        Comment.objects.filter(~Exists(of_its_author), finding__in=ids, is_private=True).delete()
    return False


def without_origin() -> list[int]:
    return list(_without_origin().values_list("pk", flat=True))


def delete_if_without_origin(finding_ids: Sequence[int]) -> None:
    """Delete findings with their comments, and those that they were merged into. The caller has a transaction."""
    for ids in in_batches(finding_ids):
        heads = Finding.objects.filter(pk__in=ids, merged_into__isnull=False).values_list("merged_into", flat=True)
        empty = _without_origin().filter(pk__in=[*ids, *heads])
        if locked := list(empty.select_for_update().values_list("pk", flat=True)):
            empty.filter(pk__in=locked).delete()


def _without_origin() -> QuerySet[Finding]:
    """A watch stays, since a person made it."""
    own = Origin.objects.filter(finding=OuterRef("pk"))
    of_a_part = Origin.objects.filter(finding__merged_into=OuterRef("pk"))
    return Finding.objects.filter(~Exists(own), ~Exists(of_a_part)).exclude(kind=Kind.WATCH)
