"""Declaring a job, asking for it, running it, and listing those that failed.

    @job("Counting words")
    def count_words(source_id: int) -> None: ...

    count_words.ask(source.pk)  # A server starts it about a second after the commit.
    count_words.drain()         # Or run what was asked for here and now.

A job takes nothing but ids, and finds its work in the database, since it can be cut short and run again.

django-tasks keeps a row for each run that is wanted, and we delete it when the run succeeds. That library's own worker
is not used: it locks SQLite to look for work, stores exceptions' messages, and neither retries nor notices a crash.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django_tasks import TaskResultStatus
from django_tasks.base import Task
from django_tasks_db.models import DBTaskResult, DBTaskResultQuerySet

from apps.core.locks import lock
from apps.core.logs import describe_error
from apps.core.long_writes import ask_for_a_turn

FIRST_PAUSE_S = 10  # It doubles with each failure.
LONGEST_PAUSE_S = 600
CUT_SHORT = "its process ended"

Run = DBTaskResult[..., None]


@dataclass(frozen=True, kw_only=True)
class Job(Task[..., None]):
    """A function that runs in the background, in one thread of one process at a time."""

    label: str  # What it does, for the report of a failure.
    every: timedelta | None  # How long after a success it runs again.

    def __call__(self, *ids: int) -> None:
        """Call the function, as if it were not a job."""
        self.func(*ids)

    def ask(self, *ids: int, within: timedelta = timedelta()) -> None:
        """Have it run after the caller's transaction commits. A run that is waiting already serves for this too."""
        due_at = timezone.now() + within
        with transaction.atomic(savepoint=False):
            # The row stays locked until the commit, so that it cannot run before the caller's changes can be seen.
            waiting = self._waiting(ids).get_locked()
            if not waiting:
                self.using(run_after=due_at).enqueue(*ids)
            elif due_at < waiting.run_after and not waiting.exception_class_path:
                waiting.run_after = due_at
                waiting.save(update_fields=["run_after"])

    def drain(self) -> None:
        """Wait for a run that is under way, then do all that were asked for, due or not. Raises what the job does."""
        self._run_each(self._runs(), wait=True)

    def run_due(self, *, wait: bool = True) -> None:
        """Do the runs whose time has come. Without `wait`, raises `Busy` if one is under way."""
        self._run_each(self._runs().ready(), wait=wait)

    def _runs(self) -> DBTaskResultQuerySet:
        return DBTaskResult.objects.filter(task_path=self.module_path)

    def _waiting(self, ids: Iterable[int]) -> DBTaskResultQuerySet:
        return self._runs().filter(status=TaskResultStatus.READY, args_kwargs={"args": list(ids), "kwargs": {}})

    def _recover(self) -> None:
        """Queue the runs that were cut short. We hold the job's lock, so whoever began them is gone."""
        for run in self._runs().running():
            if len(run.worker_ids) > 1:
                self._retry_later(run, CUT_SHORT)  # The job itself may be what ends the process.
            else:
                run.status = TaskResultStatus.READY
                run.save(update_fields=["status"])

    def _run_each(self, runs: DBTaskResultQuerySet, *, wait: bool) -> None:
        with lock(f"job-{self.module_path}", wait=wait):
            self._recover()
            for run in runs:
                if DBTaskResult.objects.contains(run):  # If not, an earlier one with the same ids has served for it.
                    self._run(run)

    def _run(self, run: Run) -> None:
        ids = run.args_kwargs["args"]
        ask_for_a_turn()
        with transaction.atomic():
            run.claim(str(os.getpid()))
            self._waiting(ids).delete()
        try:
            self.func(*ids)
        except Exception as error:
            self._retry_later(run, describe_error(error))
            raise
        ask_for_a_turn()
        with transaction.atomic():
            run.delete()
            if self.every:
                self.ask(*ids, within=self.every)

    @transaction.atomic
    def _retry_later(self, run: Run, cause: str) -> None:
        """Queue a failed run after a pause, which also holds for whoever has asked meanwhile."""
        self._waiting(run.args_kwargs["args"]).delete()
        tries = len(run.worker_ids)
        pause_s = min(FIRST_PAUSE_S * 2 ** (tries - 1), LONGEST_PAUSE_S)
        run.status = TaskResultStatus.READY
        run.exception_class_path = cause
        run.run_after = timezone.now() + timedelta(seconds=pause_s)
        run.save()


@dataclass(frozen=True, slots=True)
class Failure:
    """It names no source and quotes no text."""

    label: str
    cause: str
    tries: int
    retry_at: datetime


def job(label: str, *, every: timedelta | None = None) -> Callable[[Callable[..., None]], Job]:
    """Declare a job. One that recurs is also listed in the setting `JOBS_AT_START`, which asks for its first run."""
    return lambda function: Job(func=function, label=label, every=every)


def job_at(path: str) -> Job | None:
    """The job with this dotted path. None if only another version has it."""
    try:
        found: Job = import_string(path)
    except ImportError:
        return None
    return found


def failures() -> list[Failure]:
    """The runs that have failed and have not succeeded since."""
    found = []
    for run in DBTaskResult.objects.exclude(exception_class_path=""):
        if failed := job_at(run.task_path):
            found.append(Failure(failed.label, run.exception_class_path, len(run.worker_ids), run.run_after))
    return found
