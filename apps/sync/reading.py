"""Reading the units of one sync: in this process, or for a large import in workers."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from dataclasses import replace

from apps.core.bulk import select_range
from apps.sessions.ids import id_range
from apps.sessions.models import Step
from apps.sources.models import Source
from apps.stores.format import SHARED
from apps.sync.ingest import continues
from apps.sync.prepare import Prepared, read_unit
from apps.sync.raw import as_archive, raw_files_of
from apps.sync.tracking import Job

MIN_UNITS_FOR_WORKERS = 200
MAX_WORKERS = 4
QUEUED_PER_WORKER = 24


def read_jobs(source: Source, jobs: Sequence[Job]) -> Iterator[tuple[Job, Prepared]]:
    fresh = deque(job for job in jobs if job.is_new and job.unit.key != SHARED)
    for job in jobs:
        if job.only_vanished or job.unit.key == SHARED:
            yield job, Prepared(job.unit)
        elif not job.is_new:
            yield job, _read_again(source, job)
    workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1)
    if workers and len(fresh) >= MIN_UNITS_FOR_WORKERS:
        yield from _read_in_workers(source, fresh, workers)
    for job in fresh:
        yield job, read_unit(source.kind, source.root, job.unit)


def _read_again(source: Source, job: Job) -> Prepared:
    archive = as_archive(raw_files_of(source, job.unit.key))
    if job.unit.resume:
        prepared = read_unit(source.kind, source.root, job.unit, archive)
        if continues(source, prepared):
            return prepared
    stored: set[int] = set()
    # Where an id can pass to a new session, that one needs every step prepared, whatever the old one has.
    if not source.format.reuses_ids:
        for session in source.sessions.filter(unit=job.unit.key, replaced=False):
            stored.update(row[0] for row in select_range(Step, ["digest"], id_range(session.pk)))
            stored.update(session.checkpoints.values_list("digest", flat=True))
    return read_unit(source.kind, source.root, replace(job.unit, resume=None), archive, stored)


def _read_in_workers(source: Source, jobs: deque[Job], workers: int) -> Iterator[tuple[Job, Prepared]]:
    """Takes jobs off the queue as they are done. If a worker dies, the rest stay on it for the caller."""
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, signal.signal, (signal.SIGINT, signal.SIG_IGN))
    running: deque[Future[Prepared]] = deque()
    try:
        while jobs:
            while len(running) < min(len(jobs), workers * QUEUED_PER_WORKER):
                running.append(pool.submit(read_unit, source.kind, source.root, jobs[len(running)].unit))
            prepared = running.popleft().result()
            yield jobs.popleft(), prepared
    except BrokenExecutor:
        return
    finally:
        pool.shutdown(cancel_futures=True)
