"""What a session shipped, for the pages of sessions. The caller has checked that the reader may see the session."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from apps.accounts.models import User
from apps.repositories.addresses import commit_page, pull_page
from apps.repositories.models import OpenedPull, PrintedCommit
from apps.sessions.models import Session, Step


@dataclass(frozen=True, slots=True)
class ShippedCommit:
    sha: str | None  # In full if a repository has it, else as printed. None: a quiet commit that no repository has.
    subject: str
    step: Step  # The call that made it, or the last edit that went into it. It may be a subagent's.
    evidence: str  # A sentence.

    @property
    def short_sha(self) -> str:
        return (self.sha or "")[:7]

    @property
    def page_url(self) -> str | None:
        return commit_page(self.sha) if self.sha else None


@dataclass(frozen=True, slots=True)
class ShippedPull:
    url: str  # On the git host.
    number: int
    title: str
    step: Step
    page_url: str


@dataclass(frozen=True, slots=True)
class Counts:
    commits: int
    pull_requests: int


def commits_of(session: Session, user: User) -> list[ShippedCommit]:
    """List a session's commits in the order of their steps."""
    commits = []
    for row in _printed().filter(session=session).select_related("step").order_by("step", "pk"):
        evidence = "The session printed this hash." if row.sha else "The session ran git with this message."
        commits.append(ShippedCommit(row.sha or None, row.subject, row.step, evidence))
    return commits


def pull_requests_of(session: Session) -> list[ShippedPull]:
    """List the pull requests that a session opened, in the order of their steps."""
    pulls: dict[str, ShippedPull] = {}
    for row in OpenedPull.objects.own().filter(session=session).select_related("step").order_by("step", "pk"):
        pulls.setdefault(
            row.url, ShippedPull(row.url, row.number, row.title, row.step, pull_page(row.remote, row.number))
        )
    return list(pulls.values())


def committed(user: User) -> Q:
    """Select the sessions that have a commit, as in `Session.objects.filter(committed(user))`."""
    return Q(Exists(_printed().filter(session=OuterRef("pk"))))


def counts_of(session_ids: Collection[int], user: User) -> dict[int, Counts]:
    """Count the commits and pull requests of each of these sessions, in one query."""
    rows = Session.objects.filter(pk__in=session_ids).values_list(
        "pk", _count(_printed(), "pk"), _count(OpenedPull.objects.own(), "url")
    )
    return {session_id: Counts(commits, pulls) for session_id, commits, pulls in rows}


def _printed() -> QuerySet[PrintedCommit]:
    return PrintedCommit.objects.own().filter(is_scratch=False)


def _count(rows: QuerySet[Any], distinct: str) -> Subquery:
    """Count the different values of a column among the outer session's rows."""
    count = Func(F(distinct), template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Subquery(rows.filter(session=OuterRef("pk")).values(count=count))
