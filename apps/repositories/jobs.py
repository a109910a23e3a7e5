from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from apps.core.locks import Busy
from apps.jobs.job import job
from apps.repositories import mirrors
from apps.repositories.linking import link_repository
from apps.repositories.models import Commit, Repository
from apps.repositories.reading import read_repository
from apps.repositories.transcripts import read_transcripts

READ_EVERY = timedelta(seconds=20)
FETCH_EVERY = timedelta(minutes=5)


@job("Linking commits to sessions")
def link_commits() -> None:
    read_transcripts()
    for source_id in list(Repository.objects.values_list("pk", flat=True)):
        link_repository(source_id)


@job("Reading repositories")
def read_repositories() -> None:
    """Look for new commits, and go on doing so while there is a repository."""
    repositories = list(Repository.objects.select_related("source"))
    for repository in repositories:
        with suppress(Busy):
            read_repository(repository.pk, fetch=_is_fetch_due(repository), wait=False)
    if Commit.objects.filter(is_linked=False).exists():
        link_commits.ask()
    if repositories:
        read_repositories.ask(within=READ_EVERY)


def read_and_link(repository: Repository) -> None:
    """Bring one repository up to date, for someone who waits."""
    read_repository(repository.pk)
    link_commits.ask()
    link_commits.drain()


def catch_up() -> None:
    """Link the commits that are on this machine already, for a command that may run with no server."""
    for source_id in list(Repository.objects.values_list("pk", flat=True)):
        with suppress(Busy):
            read_repository(source_id, fetch=False, wait=False)
    link_commits.ask()
    link_commits.drain()


def _is_fetch_due(repository: Repository) -> bool:
    if not repository.fetched_at or timezone.now() - repository.fetched_at > FETCH_EVERY:
        return True
    # Its mirror is missing although no fetch has failed, as after a restore.
    return not mirrors.exists(repository.folder) and not repository.source.problems.exists()
