"""Marking the commits that a session's new steps may have led to, so that only those are linked again."""

from collections.abc import Sequence

from apps.core.bulk import in_batches
from apps.repositories.matching import CLOCK_SLACK, LONGEST_WAIT
from apps.repositories.models import Commit, OpenedPull, PrintedCommit, Repository, Written, with_hash


def relink_after(commits: Sequence[PrintedCommit], pulls: Sequence[OpenedPull], written: Sequence[Written]) -> None:
    linked = Commit.objects.filter(repository__in=Repository.objects.all(), is_linked=True)
    if not (commits or pulls or written) or not linked.exists():
        return
    for printed in commits:
        if printed.sha:
            Commit.objects.filter(with_hash(printed.sha)).update(is_linked=False)
        if printed.subject:
            later = linked.filter(committed_at__gte=printed.began_at - CLOCK_SLACK)
            later.filter(subject__startswith=printed.subject).update(is_linked=False)
    for pull in pulls:
        linked.filter(pull=pull.number, merges_pull=pull.number).update(is_linked=False)
    if not written:
        return
    times = [row.at for row in written]
    names = {row.name for row in written}
    near = linked.filter(committed_at__gte=min(times) - CLOCK_SLACK, authored_at__lte=max(times) + LONGEST_WAIT)
    ids = []
    for commit_id, file_names in near.values_list("pk", "file_names"):
        if file_names is None or not names.isdisjoint(file_names):
            ids.append(commit_id)
    for some in in_batches(ids):
        Commit.objects.filter(pk__in=some).update(is_linked=False)
