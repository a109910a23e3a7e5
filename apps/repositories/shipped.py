"""What a session shipped, for the pages of sessions. The caller has checked that the reader may see the session."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from apps.accounts.models import User
from apps.repositories.addresses import commit_page, pull_page
from apps.repositories.models import EVIDENCE_WORDS, Evidence, Link, OpenedPull, PrintedCommit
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


class MadeCommit(NamedTuple):
    at: datetime
    sha: str  # Empty for a quiet commit.
    subject: str
    session_id: int


def commits_between(start: datetime, end: datetime, of_sessions: Q, user: User) -> list[MadeCommit]:
    """List the commits of some sessions in a period, newest first. One that several sessions have is there once."""
    printed = _printed(user).filter(of_sessions, ended_at__gte=start, ended_at__lt=end).order_by("pk")
    made = list(map(MadeCommit._make, printed.values_list("ended_at", "sha", "subject", "session")))
    linked = _others(user).filter(of_sessions, commit__committed_at__gte=start, commit__committed_at__lt=end)
    copies = _links(user).filter(of_sessions, commit__identity=OuterRef("commit__identity"))
    rows = linked.exclude(Exists(copies.exclude(printed=None))).order_by("commit__committed_at", "pk")
    fields = ("commit__identity", "commit__committed_at", "commit__sha", "commit__subject", "session")
    made += {identity: MadeCommit(*rest) for identity, *rest in rows.values_list(*fields)}.values()
    return sorted({commit.sha[:7] or commit: commit for commit in made}.values(), reverse=True)


def commits_of(session: Session, user: User) -> list[ShippedCommit]:
    """List a session's commits in the order of their steps: those that it made, and those that have its lines."""
    links_by_printed = {}
    for link in (
        _links(user)
        .filter(printed__session=session)
        .select_related("commit")
        .order_by("evidence", "commit__committed_at")
    ):
        links_by_printed[link.printed_id] = link
    commits = []
    for row in _printed(user).filter(session=session).select_related("step").order_by("pk"):
        commits.append(_printed_commit(row, links_by_printed.get(row.pk)))
    others = {}
    for link in _others(user).filter(session=session).select_related("commit", "step").order_by("commit__committed_at"):
        others[link.commit.identity] = ShippedCommit(link.commit.sha, link.commit.subject, link.step, link.in_words)
    return sorted([*commits, *others.values()], key=lambda commit: (commit.step.at_ms or 0, commit.step.pk))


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
    printed = _printed(user).filter(session=OuterRef("pk"))
    others = _others(user).filter(session=OuterRef("pk"))
    return Q(Exists(printed)) | Q(Exists(others))


def counts_of(session_ids: Collection[int], user: User) -> dict[int, Counts]:
    """Count the commits and pull requests of each of these sessions, in one query."""
    commits = _count(_printed(user), "pk") + _count(_others(user), "commit__identity")
    pulls = _count(OpenedPull.objects.own(), "url")
    rows = Session.objects.filter(pk__in=session_ids).values_list("pk", commits, pulls)
    return {session_id: Counts(commits, pulls) for session_id, commits, pulls in rows}


def _links(user: User) -> QuerySet[Link]:
    return Link.objects.in_repositories_of(user).filter(evidence__gt=Evidence.FEW_LINES)


def _printed(user: User) -> QuerySet[PrintedCommit]:
    is_proven = Exists(_links(user).filter(printed=OuterRef("pk")))
    return PrintedCommit.objects.own().filter(Q(needs_proof=False) | Q(is_proven))


def _others(user: User) -> QuerySet[Link]:
    """Select the links to commits that the session's own transcript does not show being made."""
    return _links(user).filter(Q(printed=None) | ~Q(step_session=F("session")), commit__is_dropped=False)


def _printed_commit(row: PrintedCommit, link: Link | None) -> ShippedCommit:
    """A hash stays as it was printed if the repository has only a rewritten commit, whose page it then leads to."""
    if link and link.commit.sha.startswith(row.sha):
        return ShippedCommit(link.commit.sha, link.commit.subject, row.step, link.in_words)
    evidence = EVIDENCE_WORDS[Evidence.HASH if row.sha else Evidence.MESSAGE]
    return ShippedCommit(row.sha or None, row.subject, row.step, evidence)


def _count(rows: QuerySet[Any], distinct: str) -> Subquery:
    """Count the different values of a column among the outer session's rows."""
    count = Func(F(distinct), template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Subquery(rows.filter(session=OuterRef("pk")).values(count=count))
