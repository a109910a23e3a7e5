"""Counting two findings as one, and undoing that. Each occurrence remembers which finding it was found as."""

from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, Min, Q, QuerySet

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.findings.changing import audit_name, lock_finding
from apps.findings.listing import occurrences_of
from apps.findings.models import Comment, Finding, Kind, Occurrence
from apps.lib.errors import Invalid, NotFound


class Part(NamedTuple):
    """A finding that was merged into another, as one person sees it."""

    id: int
    title: str
    sessions: int


@transaction.atomic
def merge(finding: Finding, into: Finding, *, by: User) -> None:
    """The second keeps its id, state and assignee. The first gets its own back if the merge is undone."""
    require_reviewer(by)
    if finding == into:
        raise Invalid("into", "Choose another finding than this one.")
    if Kind.WATCH in (finding.kind, into.kind):
        raise Invalid("into", "A watch cannot be merged. Make one whose search covers both.")
    if finding.kind != into.kind:
        raise Invalid("into", "Only findings of one kind can be merged.")
    for each in sorted([finding, into], key=lambda each: each.pk):
        lock_finding(each)
    finding.merged.update(merged_into=into)
    Finding.objects.filter(pk=finding.pk).update(merged_into=into)
    finding.occurrences.update(finding=into)
    audit(by, "finding.merge", audit_name(finding), into=into.pk)


@transaction.atomic
def unmerge(finding: Finding, part_id: int, *, by: User) -> None:
    require_reviewer(by)
    lock_finding(finding)
    if part_id not in [part.id for part in parts_of(finding, by)]:
        raise NotFound("No such finding is merged into this one.")
    Finding.objects.filter(pk=part_id).update(merged_into=None)
    Occurrence.objects.filter(found_as=part_id).update(finding=part_id)
    audit(by, "finding.unmerge", audit_name(Finding(pk=part_id)), out_of=finding.pk)


def parts_of(finding: Finding, user: User) -> list[Part]:
    merged = occurrences_of(finding, user).filter(found_as__in=finding.merged.all())
    parts = merged.values_list("found_as").annotate(Min("title"), Count("top_id", distinct=True))
    return sorted(map(Part._make, parts))


def comments_on(finding: Finding, user: User) -> QuerySet[Comment]:
    """Select its comments, with those of the merged findings that this person can see."""
    ids = [finding.pk, *(part.id for part in parts_of(finding, user))]
    return (
        Comment.objects.filter(Q(is_private=False) | Q(author=user), finding__in=ids)
        .select_related("author")
        .order_by("pk")
    )
