"""Reading the units of one sync: in this process, or for a large import in workers."""

import logging
import multiprocessing
import os
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from apps.sources.models import Source
from apps.stores.format import SHARED
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.sync import worker
from apps.sync.archiving import archive_of
from apps.sync.late_forks import original_files
from apps.sync.storing import tail_after
from apps.sync.tracking import ChangedUnit
from apps.sync.units import UnitReading, read_unit

logger = logging.getLogger(__name__)

MIN_UNITS_FOR_WORKERS = 200
MAX_WORKERS = 4
UNITS_PER_TASK = 10
LARGE_UNIT_BYTES = 16 * 2**20
QUEUED_PER_WORKER = 60  # Enough to go on with while a very long session is written.


def read_changed(source: Source, changes: Sequence[ChangedUnit]) -> Iterator[tuple[ChangedUnit, UnitReading]]:
    """Read units one by one, the stored ones first."""
    new = {}
    for change in changes:
        if change.only_vanished or change.unit.key == SHARED:
            yield change, UnitReading(change.unit)
        elif change.is_new:
            new[change.unit.key] = change
        else:
            yield change, _read_tail(source, change) or _read_whole_again(source, change)
    workers = min(MAX_WORKERS, (os.cpu_count() or 1) - 1)  # This process needs a core to write.
    if workers and len(new) >= MIN_UNITS_FOR_WORKERS:
        for change, reading in _read_in_workers(source, list(new.values()), workers):
            del new[change.unit.key]
            yield change, reading
    for change in new.values():
        yield change, read_unit(source.kind, source.root, change.unit)


def _read_tail(source: Source, change: ChangedUnit) -> UnitReading | None:
    """Read a unit from its resume point. None if it has none, or if the result does not fit after the stored steps."""
    if not change.unit.resume:
        return None
    archive = archive_of(source, change.unit.key, trusting=change.trusting)
    try:
        reading = read_unit(source.kind, source.root, change.unit, archive)
    except NeedsEarlierLines:
        return None
    if not reading.resumed:
        return reading
    [prepared] = reading.sessions
    session = source.sessions.filter(native_id=prepared.native_id, replaced=False).first()
    if session and tail_after(reading.resumed).can_be_replaced_by(prepared, session):
        return reading
    return None


def _read_whole_again(source: Source, change: ChangedUnit) -> UnitReading:
    unit = replace(change.unit, resume=None)
    digests: set[int] = set()
    missing = set()
    for session in source.sessions.filter(unit=unit.key, replaced=False):
        digests.update(session.checkpoints.values_list("digest", flat=True))
        for key, digest in session.steps.values_list("key", "digest"):
            digests.add(digest)
            missing.add((session.native_id, key))
    # A whole reading decides which steps are gone, so it takes no file on trust.
    archive = archive_of(source, unit.key)
    reading = read_unit(source.kind, source.root, unit, archive, digests, original_files(source, unit.key))
    if source.format.reuses_ids:
        for prepared in reading.sessions:
            missing -= {(prepared.native_id, step.key) for step in prepared.steps}
        if missing:  # It may be a new session under the old id, which then needs every step prepared.
            return read_unit(source.kind, source.root, unit, archive)
    return reading


def _is_large(change: ChangedUnit) -> bool:
    return change.size >= LARGE_UNIT_BYTES


def _read_in_workers(
    source: Source, changes: Sequence[ChangedUnit], workers: int
) -> Iterator[tuple[ChangedUnit, UnitReading]]:
    """If a worker fails, this ends early and the caller reads the rest."""
    spool = settings.DATA_DIR / "spool" / str(source.pk)
    spool.mkdir(parents=True, exist_ok=True)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), worker.start)
    # The writer falls behind while it writes a large unit, and needs the rest of the import to catch up.
    waiting = deque(sorted(changes, key=_is_large, reverse=True))
    running: dict[Future[Path], list[ChangedUnit]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers * QUEUED_PER_WORKER:
                count = 1 if _is_large(waiting[0]) else min(UNITS_PER_TASK, len(waiting))
                share = [waiting.popleft() for _ in range(count)]
                units = [change.unit for change in share]
                running[pool.submit(worker.read_to_spool, source.kind, source.root, units, spool)] = share
            last = next(reversed(running))
            if not any(map(Future.done, running)) and last.cancel():
                for change in running.pop(last):  # Rather than stand idle.
                    yield change, read_unit(source.kind, source.root, change.unit)
                continue
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield from zip(running.pop(future), worker.take_from_spool(future.result()), strict=True)
    except (BrokenExecutor, MemoryError, OSError, OverflowError) as error:
        logger.warning("An import worker failed (%s), so the import goes on without workers", error)
    finally:
        pool.shutdown(cancel_futures=True)
        shutil.rmtree(spool, ignore_errors=True)
