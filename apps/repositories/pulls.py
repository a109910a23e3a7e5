"""From a pull request to its commits and the sessions behind them. No git host is asked."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.lib.errors import NotFound
from apps.repositories import shipped
from apps.repositories.addresses import pull_page
from apps.repositories.behind import Behind, FoundCommit, once_each, visible_printed, with_sessions
from apps.repositories.models import Commit, Evidence, Link, OpenedPull, PrintedCommit, Repository
from apps.sessions.models import Session

MAX_COMMITS = 250
OPENED = "The session opened this pull request."


@dataclass(frozen=True, slots=True)
class FoundPull:
    remote: str
    number: int
    title: str
    host_url: str | None  # Known if a session opened it.
    merge: Commit | None
    commits: list[FoundCommit]
    sessions: list[Behind]

    @property
    def host(self) -> str:
        return self.remote.partition("/")[0]

    @property
    def url(self) -> str:
        return pull_page(self.remote, self.number)


def find_pull(user: User, remote: str, number: int) -> FoundPull:
    """Find a pull request that a session opened, or that a repository shows to be merged."""
    remote = remote.lower()
    openings = list(_openings(user).filter(remote=remote, number=number).order_by("step"))
    in_pull = Commit.objects.filter(repository__in=_repositories(user, remote, openings), pull=number, is_dropped=False)
    stored = list(in_pull.order_by("-committed_at", "pk")[:MAX_COMMITS])[::-1]
    if not openings and not stored:
        raise NotFound("No repository or session that you can read has this pull request.")
    merge = next((commit for commit in stored if commit.merges_pull), None)
    members = {commit.sha: commit for commit in stored if commit.parents < 2}
    commits = with_sessions(user, list(members.values()))
    if openings and not commits:
        commits = _made_for(user, openings[0])
    sessions = [Behind(opening.session, opening.step, OPENED) for opening in openings] + _authors_of(commits)
    titles = [opening.title for opening in openings] + [commit.subject for commit in commits]
    title = next(filter(None, titles), "")
    return FoundPull(remote, number, title, openings[0].url if openings else None, merge, commits, once_each(sessions))


def pull_of(user: User, found: FoundCommit) -> tuple[int, str] | None:
    """Return the number and the page of the pull request that a commit is in, if that is known."""
    stored = found.stored
    if stored and stored.pull and stored.repository.remote:
        return stored.pull, pull_page(stored.repository.remote, stored.pull)
    openings = _openings(user).filter(session__in=[behind.session for behind in found.sessions]).order_by("step")
    for opening in openings:
        if stored and stored.pull:
            is_in_it = opening.number == stored.pull
        else:
            is_in_it = any(each.sha and found.sha.startswith(each.sha) for each in _printed_for(user, opening))
        if is_in_it:
            return opening.number, pull_page(opening.remote, opening.number)
    return None


def _openings(user: User) -> QuerySet[OpenedPull]:
    rows = OpenedPull.objects.own().filter(session__in=Session.objects.visible_to(user))
    return rows.select_related("session__source__owner", "step")


def _repositories(user: User, remote: str, openings: Sequence[OpenedPull]) -> QuerySet[Repository]:
    """Select those with this remote. One with no remote counts if it has a commit that the opening session made."""
    made = Link.objects.filter(session__in=[opening.session_id for opening in openings], evidence__gte=Evidence.MESSAGE)
    has_its_commits = Q(remote="", pk__in=made.values("commit__repository"))
    return Repository.objects.visible_to(user).filter(Q(remote=remote) | has_its_commits)


def _made_for(user: User, opening: OpenedPull) -> list[FoundCommit]:
    """List the commits that a session made for a pull request, each in its last version."""
    rows = set(_printed_for(user, opening))
    made = [shipped.shown(work) for work in shipped.works_in([opening.session_id], user) if rows & set(work.rows)]
    commits = []
    for commit in sorted(made, key=lambda commit: commit.step.pk):
        behind = Behind(opening.session, commit.step, commit.evidence)
        commits.append(FoundCommit(commit.sha or "", commit.subject, [behind], commit.stored))
    return commits


def _printed_for(user: User, opening: OpenedPull) -> list[PrintedCommit]:
    """List the commits that a session made on the branch of its last commit before it opened the pull request."""
    rows = list(visible_printed(user).filter(session=opening.session_id).order_by("step", "pk"))
    earlier_openings = OpenedPull.objects.filter(session=opening.session_id, step__lt=opening.step_id)
    start = max(earlier_openings.values_list("step", flat=True), default=0)
    since_then = [row for row in rows if start < row.step_id <= opening.step_id]
    if since_then and (branch := since_then[-1].branch):
        return [row for row in rows if row.branch == branch]
    return since_then


def _authors_of(commits: Sequence[FoundCommit]) -> list[Behind]:
    """List the sessions behind some commits, with the evidence for the first commit of each."""
    authors = []
    for commit in commits:
        for behind in commit.sessions:
            authors.append(Behind(behind.session, behind.step, f"In {commit.short_sha}: {behind.evidence}"))
    return authors
