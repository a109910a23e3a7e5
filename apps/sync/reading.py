"""Reading the units of one sync: in this process, or for a large import in workers."""

import logging
import multiprocessing
import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from apps.core.bulk import select_range
from apps.ingest.prepare import Prepared, read_unit
from apps.ingest.raw import Archive
from apps.ingest.store_units import continues
from apps.sessions.ids import id_range
from apps.sessions.models import Session, Step
from apps.sources.models import Source
from apps.stores.format import SHARED
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.sync import worker
from apps.sync.late_forks import original_files
from apps.sync.tracking import Job

logger = logging.getLogger(__name__)

MIN_UNITS_FOR_WORKERS = 200
MAX_WORKERS = 4
UNITS_PER_TASK = 10
LARGE_UNIT_BYTES = 16 * 2**20
QUEUED_PER_WORKER = 60  # Enough to go on with while a very long session is written.


def read_jobs(source: Source, jobs: Sequence[Job]) -> Iterator[tuple[Job, Prepared]]:
    fresh = {job.unit.key: job for job in jobs if job.is_new and job.unit.key != SHARED}
    for job in jobs:
        if job.only_vanished or job.unit.key == SHARED:
            yield job, Prepared(job.unit)
        elif not job.is_new:
            yield job, _read_again(source, job)
    workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1)  # This process needs a core to write.
    if workers and len(fresh) >= MIN_UNITS_FOR_WORKERS:
        for job, prepared in _read_in_workers(source, list(fresh.values()), workers):
            del fresh[job.unit.key]
            yield job, prepared
    for job in fresh.values():
        yield job, read_unit(source.kind, source.root, job.unit)


def _read_again(source: Source, job: Job) -> Prepared:
    if job.unit.resume:
        with suppress(NeedsEarlierLines):
            archive = Archive(source, job.unit.key, trusting=job.trusting)
            prepared = read_unit(source.kind, source.root, job.unit, archive)
            if continues(source, prepared):
                return prepared
    steps: dict[str, int] = {}
    checkpoints: set[int] = set()
    for session in source.sessions.filter(unit=job.unit.key, replaced=False):
        steps.update((f"{session.native_id} {key}", digest) for key, digest in _keys_and_digests(session))
        checkpoints.update(session.checkpoints.values_list("digest", flat=True))
    # A whole reading decides which steps are gone, so it must know for sure which files were rewritten.
    whole, archive = replace(job.unit, resume=None), Archive(source, job.unit.key, trusting=False)
    original = original_files(source, job.unit.key)
    prepared = read_unit(source.kind, source.root, whole, archive, {*steps.values(), *checkpoints}, original)
    if source.format.reuses_ids:
        read = {f"{each.record.native_id} {step.key}" for each in prepared.sessions for step in each.steps}
        if steps.keys() - read:  # It may be a new session under the old id, which then needs every step prepared.
            return read_unit(source.kind, source.root, whole, archive)
    return prepared


def _keys_and_digests(session: Session) -> list[tuple[str, int]]:
    return select_range(Step, ("key", "digest"), id_range(session.pk))


def _is_large(job: Job) -> bool:
    return job.size >= LARGE_UNIT_BYTES


def _read_in_workers(source: Source, jobs: Sequence[Job], workers: int) -> Iterator[tuple[Job, Prepared]]:
    """If a worker fails, this ends early and the caller reads the rest."""
    spool = settings.DATA_DIR / "spool" / str(source.pk)
    spool.mkdir(parents=True, exist_ok=True)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), worker.start)
    # The writer falls behind while it writes a large unit, and needs the rest of the import to catch up.
    waiting = deque(sorted(jobs, key=_is_large, reverse=True))
    running: dict[Future[Path], list[Job]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers * QUEUED_PER_WORKER:
                count = 1 if _is_large(waiting[0]) else min(UNITS_PER_TASK, len(waiting))
                share = [waiting.popleft() for _ in range(count)]
                units = [job.unit for job in share]
                running[pool.submit(worker.read_to_spool, source.kind, source.root, units, spool)] = share
            if not any(map(Future.done, running)) and (last := next(reversed(running))).cancel():
                for job in running.pop(last):  # Rather than stand idle.
                    yield job, read_unit(source.kind, source.root, job.unit)
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield from zip(running.pop(future), worker.take_from_spool(future.result()), strict=True)
    except (BrokenExecutor, MemoryError, OSError, OverflowError) as error:
        logger.warning("An import worker failed (%s), so the import goes on without workers", error)
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(spool, ignore_errors=True)
