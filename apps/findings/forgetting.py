"""Taking a session out of the findings when it is purged, or its text is withdrawn."""

from django.db.models import Exists, OuterRef, Q

from apps.core.bulk import in_batches
from apps.findings.models import Comment, Finding, Kind, Occurrence


def forget_session(session_id: int) -> None:
    """Delete its occurrences, and each finding that then has none, with its comments. The caller has a transaction."""
    occurrences = Occurrence.objects.filter(session=session_id)
    affected = {pk for pair in occurrences.values_list("finding", "found_as") for pk in pair}
    occurrences.delete()
    # One that lost its occurrences to a new rule may still have comments that quote this session.
    _delete_if_empty(Q(pk__in=Comment.objects.values("finding")))
    for ids in in_batches(sorted(affected)):
        _delete_if_empty(Q(pk__in=ids))


def _delete_if_empty(which: Q) -> None:
    """A watch stays, since a person made it."""
    counts_some = Exists(Occurrence.objects.filter(finding=OuterRef("pk")))
    found_some = Exists(Occurrence.objects.filter(found_as=OuterRef("pk")))
    empty = Finding.objects.filter(which, ~counts_some, ~found_some).exclude(kind=Kind.WATCH)
    if locked := list(empty.select_for_update().values_list("pk", flat=True)):
        empty.filter(pk__in=locked).delete()
