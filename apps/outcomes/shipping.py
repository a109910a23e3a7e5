"""What a session shipped, together with the commits and pull requests that its subagents' transcripts print."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from apps.accounts.models import User
from apps.repositories import shipped
from apps.repositories.shipped import Counts, ShippedCommit, ShippedPull
from apps.sessions.models import Session


class Shipped(NamedTuple):
    commits: list[ShippedCommit]
    pull_requests: list[ShippedPull]


def shipped_by(family: Sequence[Session], user: User) -> Shipped:
    """List each commit and pull request once, though a session may also name those of its subagents."""
    session, *subagents = family
    commits = shipped.commits_of(session, user, subagents)
    pulls = {pull.url: pull for pull in shipped.pull_requests_of(session)}
    for subagent in shipped.with_pull_requests(subagents):
        for pull in shipped.pull_requests_of(subagent):
            pulls.setdefault(pull.url, pull)
    return Shipped(commits, list(pulls.values()))


def counts_of(session_ids: Collection[int], user: User) -> dict[int, Counts]:
    """Count for a list: each session together with the subagents that it launched."""
    parents = dict(Session.objects.visible_to(user).filter(parent__in=session_ids).values_list("pk", "parent"))
    return shipped.counts_of(session_ids, user, parents)


def committed(user: User) -> Q:
    """Select the sessions that have a commit, or launched a subagent that has."""
    subagents = Session.objects.visible_to(user).filter(shipped.committed(user), parent=OuterRef("pk"))
    return shipped.committed(user) | Q(Exists(subagents), subagent_count__gt=0)
