"""From a commit to the sessions, steps and prompts behind it, as far as one reader may see them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.db.models import Q, QuerySet, Subquery

from apps.accounts.models import User
from apps.lib.errors import Conflict, NotFound
from apps.repositories import shipped
from apps.repositories.addresses import HASH, commit_page
from apps.repositories.models import EVIDENCE_WORDS, Commit, Evidence, Link, LinkedFile, PrintedCommit, with_hash
from apps.repositories.shipped import ShippedCommit
from apps.sessions.links import session_url
from apps.sessions.models import Session, Step

SHORTEST_HASH = 7
UNKNOWN_COMMIT = "No repository or session that you can read has this commit."


@dataclass(frozen=True, slots=True)
class Behind:
    """A session that led to something, with the step that shows it."""

    session: Session
    step: Step  # It may be a subagent's.
    evidence: str

    @property
    def url(self) -> str:
        return step_url(self.step)


@dataclass(frozen=True, slots=True)
class FoundCommit:
    sha: str  # As short as it was printed, if no repository has it.
    subject: str
    sessions: list[Behind]  # The likeliest first.
    stored: Commit | None = None

    @property
    def short_sha(self) -> str:
        return self.sha[:SHORTEST_HASH]

    @property
    def url(self) -> str:
        return commit_page(self.sha) if self.sha else ""


@dataclass(frozen=True, slots=True)
class Reason:
    """Why a file changed: an edit, and what was last asked before it."""

    session: Session
    edit: Step
    prompt: Step | None
    lines: int

    @property
    def edit_url(self) -> str:
        return step_url(self.edit)

    @property
    def prompt_url(self) -> str:
        return step_url(self.prompt or self.edit)


def step_url(step: Step) -> str:
    return f"{session_url(step.session_id)}?{urlencode({'step': step.key})}"


def find_commit(user: User, start: str) -> FoundCommit:
    """Find a commit by its hash or the start of it, in a repository or else in what sessions printed."""
    start = start.lower()
    if not HASH.fullmatch(start):
        raise NotFound(f"A commit’s hash has at least {SHORTEST_HASH} of the characters 0-9 and a-f.")
    copies = list(Commit.objects.visible_to(user).filter(with_hash(start)).select_related("repository__source"))
    _require_one(start, {commit.sha for commit in copies})
    if copies:
        return with_sessions(user, [min(copies, key=lambda commit: commit.pk)])[0]
    starts = [start[:length] for length in range(SHORTEST_HASH, len(start))]
    rows = list(visible_printed(user).filter(with_hash(start) | Q(sha__in=starts)).order_by("began_at", "step"))
    if not rows:
        raise NotFound(UNKNOWN_COMMIT)
    longest = max((row.sha for row in rows), key=len)
    _require_one(start, {longest} | {row.sha for row in rows if not longest.startswith(row.sha)})
    return FoundCommit(longest, rows[0].subject, once_each(map(printer_of, rows)))


def listed_commits(user: User, source_id: int | None = None, *, only_linked: bool = False) -> QuerySet[Commit]:
    """Select the commits that are on a branch, in one repository or in all."""
    commits = Commit.objects.visible_to(user).filter(is_dropped=False).select_related("repository__source")
    if source_id is not None:
        commits = commits.filter(repository=source_id)
    if only_linked:
        commits = commits.filter(pk__in=Link.objects.visible_to(user).values("commit"))
    return commits


def visible_printed(user: User) -> QuerySet[PrintedCommit]:
    rows = PrintedCommit.objects.own().filter(session__in=Session.objects.visible_to(user), needs_proof=False)
    return rows.select_related("session__source__owner", "step")


def printer_of(row: PrintedCommit) -> Behind:
    return Behind(row.session, row.step, EVIDENCE_WORDS[Evidence.HASH if row.sha else Evidence.MESSAGE])


def with_sessions(user: User, commits: Sequence[Commit]) -> list[FoundCommit]:
    """Find the sessions behind each of some commits, in one query."""
    links_by_commit = named_links(user, commits)
    found = []
    for commit in commits:
        sessions = [Behind(link.session, link.step, link.in_words) for link in links_by_commit[commit.pk]]
        found.append(FoundCommit(commit.sha, commit.subject, sessions, commit))
    return found


def named_links(user: User, commits: Sequence[Commit]) -> dict[int, list[Link]]:
    """List each commit's links, the likeliest first. A few common lines are named only if there is nothing better."""
    named: dict[int, list[Link]] = {commit.pk: [] for commit in commits}
    links = Link.objects.visible_to(user).filter(commit__in=commits).likeliest_first()
    for link in links.select_related("session__source__owner", "step"):
        others = named[link.commit_id]
        if link.evidence != Evidence.FEW_LINES or not others or others[0].evidence < Evidence.LINES:
            others.append(link)
    return named


def reasons_by_path(user: User, commits: Sequence[Commit]) -> dict[str, list[Reason]]:
    """For each file of these commits that a session wrote, list the prompts that led to it, the main one first."""
    links = [link for of_commit in named_links(user, commits).values() for link in of_commit]
    rows = LinkedFile.objects.own().filter(link__in=links, session__in=Session.objects.visible_to(user))
    files = list(rows.select_related("link__session", "step").order_by("-lines", "step"))
    prompts = prompts_before({file.step_id for file in files})
    by_prompt: dict[tuple[str, str], Reason] = {}
    for file in files:
        reason = Reason(file.link.session, file.step, prompts.get(file.step_id), file.lines)
        key = (file.path, reason.prompt_url)
        if largest := by_prompt.get(key):
            reason = replace(largest, lines=largest.lines + file.lines)
        by_prompt[key] = reason
    reasons: dict[str, list[Reason]] = {}
    for (path, _), reason in sorted(by_prompt.items(), key=lambda item: -item[1].lines):
        reasons.setdefault(path, []).append(reason)
    return reasons


def prompts_before(step_ids: Collection[int]) -> dict[int, Step]:
    """Find what was last asked before each step, by the step's id."""
    asked = Step.objects.in_outer_session("session", before="pk").asks().order_by("-pk").values("pk")[:1]
    prompt_ids = dict(Step.objects.filter(pk__in=step_ids).with_session().values_list("pk", Subquery(asked)))
    prompts = Step.objects.in_bulk(set(prompt_ids.values()) - {None})
    return {step_id: prompts[prompt_id] for step_id, prompt_id in prompt_ids.items() if prompt_id}


def other_versions(user: User, found: FoundCommit) -> list[Commit]:
    """List what an amend, a rebase or a cherry-pick made this commit from, or made of it."""
    commits = Commit.objects.visible_to(user).exclude(sha=found.sha).order_by("committed_at", "sha")
    if found.stored:
        return list(commits.filter(repository=found.stored.repository_id, identity=found.stored.identity))
    links = Link.objects.visible_to(user).filter(printed__sha=found.sha)
    return list(commits.filter(pk__in=links.values("commit")))


def successor_of(user: User, found: FoundCommit) -> ShippedCommit | None:
    """Find the commit that has taken the place of one that no branch leads to."""
    if found.stored and not found.stored.is_dropped:
        return None
    for behind in found.sessions:
        family = {behind.session.pk, behind.step.session_id}
        if successor := shipped.successor_in(family, user, found.sha):
            return successor
    return None


def once_each(sessions: Iterable[Behind]) -> list[Behind]:
    first: dict[int, Behind] = {}
    for behind in sessions:
        first.setdefault(behind.session.pk, behind)
    return list(first.values())


def _require_one(start: str, shas: Collection[str]) -> None:
    if len(shas) > 1:
        raise Conflict(f"{len(shas)} commits begin with {start}. Give more of the hash.")
