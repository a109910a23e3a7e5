"""Bringing a repository's stored commits in step with git. What goes wrong is a problem of its source."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.core.bulk import in_batches
from apps.core.locks import lock
from apps.jobs.runner import check_stop
from apps.lib import secrets
from apps.lib.hashing import digest, quick_digest
from apps.lib.paths import is_absolute
from apps.lib.remotes import remote_of
from apps.lib.text import first_line, safe_text
from apps.repositories import history, mirrors
from apps.repositories.addresses import pull_merged_by
from apps.repositories.git import GitError
from apps.repositories.models import Commit, Repository
from apps.repositories.printed import MAX_SUBJECT
from apps.sources.models import Source

VERSION = f"2.{secrets.VERSION}"  # Raise the first number when the same history would give other commits or links.
SYNCED_AT_PRECISION = timedelta(seconds=20)
FETCHING = "git:fetch"  # The units of a repository's problems.
READING = "git:read"
CONSEQUENCES = {
    FETCHING: "No new commit was read. It is tried again every few minutes.",
    READING: "No new commit was read. Those that are known stay.",
}


def read_repository(source_id: int, *, fetch: bool = True, wait: bool = True) -> None:
    """Store a repository's new commits, after fetching them if it is a mirror. The job `link_commits` links them.

    Without `wait`, raises `Busy` if another process is at it.
    """
    with lock(f"sync-{source_id}", wait=wait):
        repository = Repository.objects.select_related("source").filter(pk=source_id).first()
        if not repository:
            return
        source = repository.source
        if repository.is_mirror and fetch:
            Repository.objects.filter(pk=source_id).update(fetched_at=timezone.now())
            _attempt(source, FETCHING, lambda: mirrors.fetch(source.path, repository.folder))
        if not repository.is_mirror or mirrors.exists(repository.folder):
            _attempt(source, READING, lambda: _store_new_commits(repository))
        now = timezone.now()
        is_stale = not source.synced_at or now - source.synced_at > SYNCED_AT_PRECISION
        if is_stale and not source.problems.exists():
            Source.objects.filter(pk=source_id).update(synced_at=now)


def subject_of(text: str) -> str:
    return first_line(safe_text(text), MAX_SUBJECT)


def _attempt(source: Source, unit: str, work: Callable[[], None]) -> None:
    """Do some work with git, and open or close the problem that says why it fails."""
    try:
        work()
    except (GitError, OSError) as error:
        doing = "fetched" if unit == FETCHING else "read"
        words = {"path": source.path, "cause": f"could not be {doing}: {error}", "consequence": CONSEQUENCES[unit]}
        source.problems.update_or_create(unit=unit, defaults=words)
    else:
        for problem in source.problems.filter(unit=unit):
            problem.delete()


def _store_new_commits(repository: Repository) -> None:
    folder = repository.folder
    branches = history.tips_of(folder)
    shallow_ends = history.shallow_ends(folder)
    branches_digest = quick_digest((branches, shallow_ends, VERSION))
    if branches_digest == repository.branches_digest:
        return
    known_tips = repository.tips
    if repository.version != VERSION:
        repository.commits.all().delete()
        known_tips = []
    elif shallow_ends != repository.shallow_ends:
        repository.commits.filter(sha__in=set(repository.shallow_ends) - set(shallow_ends)).delete()
        known_tips = []
    tips = history.code_tips(folder, branches, known_tips)
    for shas in in_batches(history.shas_between(folder, known_tips, tips)):
        check_stop()
        commits = [_row_of(repository, each) for each in history.logged(folder, shas)]
        with transaction.atomic():
            repository.commits.filter(sha__in=shas, is_dropped=True).update(is_dropped=False)
            Commit.objects.bulk_create(commits, ignore_conflicts=True)
    for shas in in_batches(history.shas_between(folder, tips, known_tips)):
        repository.commits.filter(sha__in=shas).update(is_dropped=True)
    Repository.objects.filter(pk=repository.pk).update(
        remote=_remote_of(repository),
        version=VERSION,
        tips=tips,
        branches_digest=branches_digest,
        shallow_ends=shallow_ends,
    )


def _row_of(repository: Repository, logged: history.Logged) -> Commit:
    subject = subject_of(logged.subject)
    pull = pull_merged_by(logged.subject, logged.body)
    return Commit(
        repository=repository,
        sha=logged.sha,
        subject=subject,
        author=subject_of(logged.author),
        authored_at=logged.authored_at,
        committed_at=logged.committed_at,
        parents=logged.parents,
        identity=digest(f"{logged.authored_at} {subject}".encode()),
        merges_pull=pull,
        pull=pull,
    )


def _remote_of(repository: Repository) -> str:
    remote = remote_of(repository.source.path) if repository.is_mirror else history.origin_of(repository.folder)
    return "" if is_absolute(remote) else remote.lower()
