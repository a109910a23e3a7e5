"""Bringing sources in step with their files."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.configs.scan import sync_configs
from apps.core.locks import lock
from apps.core.long_writes import long_write
from apps.ingest.prepare import version_of
from apps.ingest.run import recount
from apps.jobs.job import job
from apps.jobs.runner import check_stop
from apps.lib.hashing import digest
from apps.projects.regrouping import regroup_sessions
from apps.repositories.reading import read_repository
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.reading.listing import Entry
from apps.stores.records import Problem
from apps.stores.registry import REPOSITORY
from apps.sync import late_forks
from apps.sync.problems import replace_problems
from apps.sync.reading import read_changed
from apps.sync.storing import store_readings
from apps.sync.tracking import ChangedUnit, changed_units, note_as_read
from apps.sync.units import READER_FAILED, UnitReading

BATCH_WEIGHT = 5_000  # About a third of a second's writing.
UNIT_WEIGHT = 30  # What a unit costs to write, in steps.
BYTES_PER_STEP = 2000  # Archiving so many costs as much as writing a step.
SYNCED_AT_PRECISION = timedelta(seconds=20)
FEW_SESSIONS = 50
JOBS_FOLLOW_WITHIN = timedelta(seconds=2)  # One run then serves several lines of a live session.
ACTIVE_FOR_S = 3600
MAX_ACTIVE_FILES = 16
LISTING = "listing:"  # The unit of problems with the listing itself.

Progress = Callable[[int, int], None]
"""Told the files done and the files to do."""


@dataclass(frozen=True, slots=True)
class SyncResult:
    source: Source
    files_read: int = 0
    active_files: dict[str, str] = field(default_factory=dict)  # The stamps of those that changed lately.


def local_sources() -> list[Source]:
    """List the stores on this machine."""
    return [source for source in sources_to_sync() if source.kind != REPOSITORY]


def sources_to_sync() -> list[Source]:
    """List those and the repositories, which no watcher follows and no push sends."""
    return list(Source.objects.filter(machine="").order_by("pk"))


def sync_source(
    source: Source, progress: Progress | None = None, *, wait: bool = True, retry: bool = True
) -> SyncResult:
    """Bring a source in step with its files, in one process at a time.

    Without `wait`, raises `Busy` if another is at it. Without `retry`, files that a reader failed on are read only if
    they have changed.
    """
    if source.kind == REPOSITORY:
        read_repository(source.pk, wait=wait)
        return SyncResult(source)
    with lock(f"sync-{source.pk}", wait=wait):
        current = Source.objects.filter(pk=source.pk, machine="").first()
        if not current:
            return SyncResult(source)
        try:
            listing = sorted(current.format.list_files(current.root))
            offline_reason = _offline_reason(current, listing)
        except OSError as error:
            offline_reason = f"{error.strerror}."
        if offline_reason:
            _save_status(current, offline_reason=offline_reason, files_done=0, files_total=0)
            return SyncResult(current)
        files_read = _import_changes(current, listing, progress, retry=retry)
        if files_read and late_forks.has_outdated_forks(current):
            _save_status(current, listing_digest=None)
            _import_changes(current, listing, None, retry=False)
        sync_configs(current)
        now = timezone.now()
        if files_read or not current.synced_at or now - current.synced_at > SYNCED_AT_PRECISION:
            _save_status(current, synced_at=now)
        _save_status(current, offline_reason="")
    if files_read:
        regroup_sessions.drain()
        recount.drain()
    return SyncResult(current, files_read, _active_files(current, listing))


def ask_for_jobs_after_sync() -> None:
    for path in [*settings.JOBS_AFTER_SYNC, *settings.JOBS_IN_THE_BACKGROUND]:
        import_string(path).ask(within=JOBS_FOLLOW_WITHIN)


def is_small(sources: Sequence[Source]) -> bool:
    """Whether the jobs that follow their import are over in a moment, so that it may as well wait for them."""
    return Session.objects.filter(source__in=sources).count() <= FEW_SESSIONS


def run_jobs_after_sync(*, background_too: bool = True) -> None:
    """Run the jobs that follow a sync, for someone who waits for it. The caller holds no sync lock."""
    for path in settings.JOBS_AFTER_SYNC:
        follower = import_string(path)
        follower.ask()
        follower.drain()
    regroup_sessions.drain()  # Only if a change has asked for it.
    for path in settings.JOBS_IN_THE_BACKGROUND:
        follower = import_string(path)
        follower.ask()
        if background_too:
            follower.drain()


@job("Importing a new source")
def import_source(source_id: int) -> None:
    """Sync a source for the first time, unless a watcher has."""
    source = Source.objects.filter(pk=source_id, synced_at=None, offline_reason="").first()
    if source:
        source.root.stat()  # A server that cannot see the folder must leave it to another, and not call it offline.
        sync_source(source, lambda done, total: check_stop())


def write_batch(
    source: Source, batch: Sequence[tuple[ChangedUnit, UnitReading]], files_done: int = 0, files_total: int = 0
) -> None:
    """Store units and note that they were read, in one transaction. The caller holds the source's sync lock."""
    with transaction.atomic():
        store_readings(source, [reading for _, reading in batch])
        new_units = []
        for change, reading in batch:
            note_as_read(source, change, reading)
            if change.is_new:
                new_units.append(change.unit.key)
        late_forks.outdate_forks(source, new_units)
        _save_status(source, listing_digest=None, files_done=files_done, files_total=files_total)
        if files_done == files_total:
            ask_for_jobs_after_sync()


def file_stamps(source: Source, entries: Iterable[Entry]) -> dict[str, str]:
    """The stamps of these files by full path, spelled as this system's file events spell it."""
    return {str(source.root / entry.path): entry.file_stamp for entry in entries}


def _save_status(source: Source, **status: object) -> None:
    """Save the fields that differ, so that an idle sync leaves the database alone."""
    changes = {}
    for name, value in status.items():
        if getattr(source, name) != value:
            setattr(source, name, value)
            changes[name] = value
    if changes:
        Source.objects.filter(pk=source.pk).update(**changes)


def _failed_units(source: Source) -> set[str]:
    """The units that a reader failed on. The cause, such as a lack of memory, may have passed."""
    return set(source.problems.filter(cause__startswith=READER_FAILED).values_list("unit", flat=True))


def _import_changes(source: Source, listing: Sequence[Entry], progress: Progress | None, *, retry: bool) -> int:
    """Import the units whose files have changed, and return the number of those files."""
    failed_units = _failed_units(source) if retry else set()
    listing_digest = digest(msgspec.msgpack.encode((version_of(source.kind), listing)))
    if listing_digest == source.listing_digest and not failed_units:
        return 0
    changes = changed_units(source, listing, failed_units)
    files_total = sum(len(change.stamps) for change in changes)
    files_done = 0
    is_complete = True
    with long_write() as give_way:
        for batch in _batches(read_changed(source, changes)):
            for change, reading in batch:
                files_done += len(change.stamps)
                if reading.retry:
                    is_complete = False
            write_batch(source, batch, files_done, files_total)
            if progress:
                progress(files_done, files_total)
            if files_done < files_total:
                give_way()
    faults = [Problem(entry.path, None, entry.fault, "It was left out.") for entry in listing if entry.fault]
    with transaction.atomic():
        replace_problems(source, LISTING, faults)
        _save_status(source, listing_digest=listing_digest if is_complete else None, files_done=0, files_total=0)
    return files_total


def _active_files(source: Source, listing: Sequence[Entry]) -> dict[str, str]:
    """The stamps of the files that changed last, which are the likeliest to change next."""
    since_ns = time.time_ns() - ACTIVE_FOR_S * 10**9
    recent = [entry for entry in listing if entry.file_stamp and entry.modified_ns > since_ns]
    recent.sort(key=lambda entry: entry.modified_ns)
    return file_stamps(source, recent[-MAX_ACTIVE_FILES:])


def _offline_reason(source: Source, listing: Sequence[Entry]) -> str:
    """Why the listing says nothing of the source's sessions, or "". Raises `OSError` if the root is missing."""
    if any(not entry.fault for entry in listing):
        return ""
    # The mount point of a disk that is away is empty. So is a store with no folders when its last session is deleted.
    if not os.listdir(source.root) and source.format.folders and source.sessions.exists():
        return "The folder is empty."
    return ""


def _batches(units: Iterable[tuple[ChangedUnit, UnitReading]]) -> Iterator[list[tuple[ChangedUnit, UnitReading]]]:
    batch = []
    weight = 0
    for change, reading in units:
        batch.append((change, reading))
        weight += _weight_of(reading)
        if weight >= BATCH_WEIGHT:
            yield batch
            batch = []
            weight = 0
    if batch:
        yield batch


def _weight_of(reading: UnitReading) -> int:
    archived_bytes = 0
    for copy in reading.copies.values():
        archived_bytes += sum(len(data) for _, data in copy.chunks)
    steps = sum(len(session.steps) for session in reading.sessions)
    return UNIT_WEIGHT + archived_bytes // BYTES_PER_STEP + steps
