"""Running the jobs that fall due in a server. Each job gets a thread, so that a slow one holds up no other."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Self

from django.conf import settings
from django.db import close_old_connections, connection
from django.utils.module_loading import import_string
from django_tasks_db.models import DBTaskResult

from apps.core.locks import Busy
from apps.jobs.job import Job, job_at

logger = logging.getLogger(__name__)

POLL_S = 1
RETRY_S = 5
STOP_WAIT_S = 5

_stopping = threading.Event()


class Stopped(BaseException):
    """The server is stopping. This is no failure: the next start takes the work up again."""


class Runner:
    def __init__(self) -> None:
        self._poller = threading.Thread(target=self._poll, name="jobs", daemon=True)
        self._workers: dict[str, threading.Thread] = {}
        self._has_asked = False

    def start(self) -> None:
        self._poller.start()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        _stopping.set()
        deadline = time.monotonic() + STOP_WAIT_S
        self._poller.join(STOP_WAIT_S)
        for worker in list(self._workers.values()):
            worker.join(deadline - time.monotonic())
        _stopping.clear()

    def _poll(self) -> None:
        while not _stopping.is_set():
            pause_s: float = RETRY_S
            with surviving("Looking for jobs"):
                self._start_due_jobs()
                pause_s = POLL_S
            _stopping.wait(pause_s)
        connection.close()

    def _start_due_jobs(self) -> None:
        if not self._has_asked:
            for path in settings.JOBS_AT_START:
                import_string(path).ask()
            self._has_asked = True
        for job in _due_jobs():
            worker = self._workers.get(job.module_path)
            if not worker or not worker.is_alive():
                worker = threading.Thread(target=_work, args=[job], name=job.name, daemon=True)
                worker.start()
                self._workers[job.module_path] = worker


def run_due_jobs() -> None:
    """Run what is due in this thread, for where no server may be running. A job that fails is logged."""
    for job in _due_jobs():
        with surviving(job.label), suppress(Busy):
            job.run_due(wait=False)


def check_stop() -> None:
    """Raise `Stopped` if the server is stopping. A long job calls this between its steps."""
    if _stopping.is_set():
        raise Stopped


@contextmanager
def surviving(activity: str) -> Iterator[None]:
    """Log an exception and carry on, since a full disk or a database restart must not end a thread."""
    try:
        yield
    except Exception:
        logger.exception("%s failed, and will be tried again", activity)
        if not connection.in_atomic_block:
            close_old_connections()


def _due_jobs() -> Iterator[Job]:
    """The jobs with a run that is due, or is marked as running and so may have been cut short."""
    runs = DBTaskResult.objects.ready() | DBTaskResult.objects.running()
    for path in runs.order_by().values_list("task_path", flat=True).distinct():
        if job := job_at(path):
            yield job
        else:
            logger.warning("This version has no job %s, so it is dropped", path)
            DBTaskResult.objects.filter(task_path=path).delete()


def _work(job: Job) -> None:
    with closing(connection), suppress(Stopped):
        with surviving(job.label):
            job.run_due()
            return
        _stopping.wait(RETRY_S)  # A database that takes no writes has not recorded a pause.
