"""What a session shipped, together with the commits and pull requests that its subagents' transcripts print."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from apps.accounts.models import User
from apps.core.bulk import in_batches
from apps.repositories import shipped
from apps.repositories.shipped import Counts, ShippedCommit, ShippedPull
from apps.sessions.models import Session


class Shipped(NamedTuple):
    commits: list[ShippedCommit]
    pull_requests: list[ShippedPull]


def shipped_by(family: Sequence[Session], user: User) -> Shipped:
    """List each commit and pull request once, though a session may also name those of its subagents."""
    session, *subagents = family
    commits = shipped.commits_of(session, user)
    pulls = {pull.url: pull for pull in shipped.pull_requests_of(session)}
    counts = _counts([each.pk for each in subagents], user)
    for subagent in subagents:
        if counts.get(subagent.pk, Counts(0, 0)) == Counts(0, 0):
            continue
        known = {_identity(commit) for commit in commits}
        commits += [commit for commit in shipped.commits_of(subagent, user) if _identity(commit) not in known]
        for pull in shipped.pull_requests_of(subagent):
            pulls.setdefault(pull.url, pull)
    return Shipped(sorted(commits, key=lambda commit: commit.step.at_ms or 0), list(pulls.values()))


def counts_of(session_ids: Collection[int], user: User) -> dict[int, Counts]:
    """Count for a list, where a commit that both a session and its subagent name cannot be told from two.

    So a session has its own count or that of the subagents it launched, whichever is higher.
    """
    parents = dict(Session.objects.visible_to(user).filter(parent__in=session_ids).values_list("pk", "parent"))
    counts = _counts([*session_ids, *parents], user)
    delegated = dict.fromkeys(session_ids, Counts(0, 0))
    for pk in parents.keys() & counts.keys():
        so_far = delegated[parents[pk]]
        delegated[parents[pk]] = Counts(
            so_far.commits + counts[pk].commits, so_far.pull_requests + counts[pk].pull_requests
        )
    totals = {}
    for pk, theirs in delegated.items():
        own = counts.get(pk, theirs)
        totals[pk] = Counts(max(own.commits, theirs.commits), max(own.pull_requests, theirs.pull_requests))
    return totals


def committed(user: User) -> Q:
    """Select the sessions that have a commit, or launched a subagent that has."""
    subagents = Session.objects.visible_to(user).filter(shipped.committed(user), parent=OuterRef("pk"))
    return shipped.committed(user) | Q(Exists(subagents), subagent_count__gt=0)


def _counts(session_ids: Sequence[int], user: User) -> dict[int, Counts]:
    counts: dict[int, Counts] = {}
    for some in in_batches(session_ids):
        counts |= shipped.counts_of(some, user)
    return counts


def _identity(commit: ShippedCommit) -> str:
    return commit.short_sha or commit.subject
