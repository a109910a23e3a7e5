"""Syncing from a command: progress on standard error, results on standard output."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from apps.core.commands import TracedeskCommand
from apps.core.templatetags.formats import counted
from apps.core.terminal import harmless
from apps.repositories.models import Commit
from apps.sources.models import Source
from apps.stores.registry import REPOSITORY
from apps.sync.run import Progress, is_small, run_jobs_after_sync, sync_source
from apps.usage.repricing import adopt_price_list

LISTED_PROBLEMS = 20
SECONDS_BETWEEN_LOG_LINES = 2


def sync_and_report(command: TracedeskCommand, sources: Sequence[Source], *, is_import: bool = False) -> None:
    adopt_price_list()
    synced = []
    for source in sources:
        with show_progress(source) as progress:
            synced.append(sync_source(source, progress).source)
    run_jobs_after_sync(background_too=not is_import or is_small(sources))
    for source in synced:
        _report(command, source)
        if is_import:
            command.stdout.write(f"  {source.who_reads}")


def _report(command: TracedeskCommand, source: Source) -> None:
    problems = source.problems.open().order_by("path", "line")
    count = problems.count()
    for problem in problems[:LISTED_PROBLEMS]:
        command.tell(f"warning: {problem.message}")
    if count > LISTED_PROBLEMS:
        command.tell(f"warning: {count - LISTED_PROBLEMS:,} more problems are listed on the Sources page.")
    if source.offline_reason:
        command.tell(f"warning: {source.path} is offline, and its sessions stay as they were: {source.offline_reason}")
    if source.kind == REPOSITORY:
        commits = counted(Commit.objects.filter(repository=source.pk).count(), "commit")
        command.stdout.write(f"{source.format.label} at {source.path}: {commits}, {counted(count, 'problem')}")
        return
    figures = f"{counted(source.sessions.count(), 'session')}, {counted(count, 'problem')}"
    command.stdout.write(f"{source.format.label} store at {source.path}: {figures}")


@contextmanager
def show_progress(source: Source, doing: str = "Importing", things: str = "files") -> Iterator[Progress]:
    """Show progress as a bar in a terminal, and elsewhere as a line now and then. A quick sync shows neither."""
    if sys.stderr.isatty():
        from rich import console, progress

        columns = ("{task.description}", progress.BarColumn(), "{task.completed:,.0f} of {task.total:,.0f} " + things)
        with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task(f"{doing} {source.format.label}", total=0, visible=False)
            yield lambda done, total: bar.update(task, completed=done, total=total, visible=done < total)
        return
    last_line = time.monotonic()

    def log(done: int, total: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > SECONDS_BETWEEN_LOG_LINES:
            last_line = time.monotonic()
            print(harmless(f"{doing} {source.path}: {done:,} of {total:,} {things}"), file=sys.stderr, flush=True)

    yield log
