"""What a session shipped, for the pages of sessions. The caller has checked that the reader may see the session."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from apps.accounts.models import User
from apps.core.bulk import in_batches
from apps.repositories.addresses import commit_page, pull_page
from apps.repositories.models import EVIDENCE_WORDS, Commit, Evidence, Link, LinkedFile, OpenedPull, PrintedCommit
from apps.repositories.versions import Moment, Work, may_have_squashes, without_squashed, works_of
from apps.sessions.models import Session, Step


@dataclass(frozen=True, slots=True)
class ShippedCommit:
    sha: str | None  # In full if a repository has it, else as printed. None: a quiet commit that no repository has.
    subject: str
    step: Step  # The call that made it, or the last edit that went into it. It may be a subagent's.
    evidence: str  # A sentence.
    stored: Commit | None = None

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
    """List the commits that some sessions began in a period, newest first. One that several have is there once."""
    printed = PrintedCommit.objects.own().filter(of_sessions, ended_at__gte=start, ended_at__lt=end)
    linked = _links(user).filter(of_sessions, commit__committed_at__gte=start, commit__committed_at__lt=end)
    families = {*printed.values_list("session", "session__parent"), *linked.values_list("session", "session__parent")}
    made: dict[object, MadeCommit] = {}
    for head, works in _works_by_head({pk: parent or pk for pk, parent in families}, user).items():
        for work in works:
            commit = shown(work)
            at = work.rows[0].ended_at if work.rows else min(link.commit.committed_at for link in work.links)
            this = MadeCommit(at, commit.sha or "", commit.subject, head)
            key = this.sha[:7] or this
            made[key] = min(this, made.get(key, this))
    return sorted((commit for commit in made.values() if start <= commit.at < end), reverse=True)


def commits_of(session: Session, user: User, subagents: Iterable[Session] = ()) -> list[ShippedCommit]:
    """List the commits that a session made or wrote lines of, in the order of their steps.

    One that was amended, rebased or squashed is listed once, as the version that lives.
    """
    family = [session.pk, *(each.pk for each in subagents)]
    commits = map(shown, works_in(family, user))
    return sorted(commits, key=lambda commit: (commit.step.at_ms or 0, commit.step.pk))


def works_in(family: Collection[int], user: User) -> list[Work]:
    return _works_by_head(dict.fromkeys(family, 0), user).get(0, [])


def successor_in(family: Collection[int], user: User, sha: str) -> ShippedCommit | None:
    """Return what these sessions show in place of a commit, if that is another."""
    for work in works_in(family, user):
        versions = [row.sha for row in work.rows] + [link.commit.sha for link in [*work.links, *work.superseded]]
        if any(_is_same_hash(version, sha) for version in versions):
            commit = shown(work)
            return commit if commit.sha and not _is_same_hash(commit.sha, sha) else None
    return None


def shown(work: Work) -> ShippedCommit:
    """Choose the version that a branch leads to, or else the last that was printed."""
    link = work.living
    if link:
        made = [row for row in work.rows if row.step_id == link.step_id] or work.rows
        step = made[-1].step if made else link.step
        return ShippedCommit(link.commit.sha, link.commit.subject, step, link.in_words, link.commit)
    row = work.rows[-1]
    for link in work.links:
        if link.printed_id == row.pk and link.commit.sha.startswith(row.sha):
            return ShippedCommit(link.commit.sha, link.commit.subject, row.step, link.in_words, link.commit)
    evidence = EVIDENCE_WORDS[Evidence.HASH if row.sha else Evidence.MESSAGE]
    return ShippedCommit(row.sha or None, row.subject, row.step, evidence)


def pull_requests_of(session: Session) -> list[ShippedPull]:
    """List the pull requests that a session opened, in the order of their steps."""
    pulls: dict[str, ShippedPull] = {}
    for row in OpenedPull.objects.own().filter(session=session).select_related("step").order_by("step", "pk"):
        pulls.setdefault(
            row.url, ShippedPull(row.url, row.number, row.title, row.step, pull_page(row.remote, row.number))
        )
    return list(pulls.values())


def with_pull_requests(sessions: Sequence[Session]) -> list[Session]:
    """Keep the sessions that opened a pull request."""
    ids: set[int] = set()
    for some in in_batches(sessions):
        ids.update(OpenedPull.objects.own().filter(session__in=some).values_list("session", flat=True))
    return [session for session in sessions if session.pk in ids]


def committed(user: User) -> Q:
    """Select the sessions that have a commit, as in `Session.objects.filter(committed(user))`."""
    printed = _printed(user).filter(session=OuterRef("pk"))
    others = _others(user).filter(session=OuterRef("pk"))
    return Q(Exists(printed)) | Q(Exists(others))


def counts_of(session_ids: Collection[int], user: User, parents: Mapping[int, int] | None = None) -> dict[int, Counts]:
    """Count each session's commits and pull requests, with those of the subagents that `parents` gives it."""
    heads = {pk: pk for pk in session_ids}
    totals = _counts_by_head({**heads, **(parents or {})}, user)
    # A subagent that is listed beside its parent has counts of its own as well.
    totals |= _counts_by_head({pk: pk for pk in parents or () if pk in heads}, user)
    return {pk: totals.get(pk, Counts(0, 0)) for pk in session_ids}


def _counts_by_head(heads: Mapping[int, int], user: User) -> dict[int, Counts]:
    urls = defaultdict(set)
    for some in in_batches(list(heads)):
        for session_id, url in OpenedPull.objects.own().filter(session__in=some).values_list("session", "url"):
            urls[heads[session_id]].add(url)
    works = _works_by_head(heads, user)
    return {head: Counts(len(works.get(head, [])), len(urls[head])) for head in heads.values()}


def _works_by_head(heads: Mapping[int, int], user: User) -> dict[int, list[Work]]:
    """Group the commits of several families of sessions. `heads` gives each session's family."""
    rows = defaultdict(list)
    links: dict[int, dict[int, Link]] = defaultdict(dict)
    for some in in_batches(list(heads)):
        for row in PrintedCommit.objects.own().filter(session__in=some).select_related("step"):
            rows[heads[row.session_id]].append(row)
        of_these = Q(session__in=some) | Q(step_session__in=some, printed__isnull=False)
        for link in _links(user).filter(of_these).select_related("commit", "step"):
            for head in {heads[pk] for pk in (link.session_id, link.step_session_id) if pk in heads}:
                links[head][link.pk] = link
    works = {head: works_of(rows[head], list(links[head].values())) for head in rows.keys() | links.keys()}
    unsettled = [head for head in works if may_have_squashes(works[head])]
    edits = _edits_of([pk for head in unsettled for pk in links[head]])
    return works | {head: without_squashed(works[head], edits) for head in unsettled}


def _edits_of(link_ids: list[int]) -> dict[int, set[Moment]]:
    edits = defaultdict(set)
    for some in in_batches(link_ids):
        files = LinkedFile.objects.own().filter(link__in=some)
        for link_id, at_ms, step_id in files.values_list("link", "step__at_ms", "step"):
            edits[link_id].add((at_ms or 0, step_id))
    return edits


def _links(user: User) -> QuerySet[Link]:
    return Link.objects.in_repositories_of(user).filter(evidence__gt=Evidence.FEW_LINES)


def _printed(user: User) -> QuerySet[PrintedCommit]:
    is_proven = Exists(_links(user).filter(printed=OuterRef("pk")))
    return PrintedCommit.objects.own().filter(Q(needs_proof=False) | Q(is_proven))


def _others(user: User) -> QuerySet[Link]:
    """Select the links to commits that the session's own transcript does not show being made."""
    return _links(user).filter(Q(printed=None) | ~Q(step_session=F("session")), commit__is_dropped=False)


def _is_same_hash(one: str, other: str) -> bool:
    return bool(one and other) and (one.startswith(other) or other.startswith(one))
