"""Bringing sources in step with their files."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from apps.configs.scan import sync_configs
from apps.core.locks import lock
from apps.core.long_writes import long_write
from apps.ingest.prepare import READER_FAILED, Prepared, version_of
from apps.ingest.problems import replace_problems
from apps.ingest.store_units import ingest
from apps.lib.hashing import digest
from apps.purge.removal import expire_sessions
from apps.sources.models import Source
from apps.stores.reading.listing import Entry
from apps.stores.records import Problem
from apps.sync import late_forks
from apps.sync.reading import read_jobs
from apps.sync.tracking import Job, plan_jobs, record_job

BATCH_WEIGHT = 5_000  # About a third of a second's writing.
UNIT_WEIGHT = 30  # What a unit costs to write, in steps.
SYNCED_AT_PRECISION = timedelta(seconds=20)
ACTIVE_FOR_S = 3600
MAX_ACTIVE_FILES = 16
LISTING = "listing:"  # The unit of problems with the listing itself.

Progress = Callable[[int, int], None]
"""Told the files done and the files to do."""


@dataclass(frozen=True, slots=True)
class Outcome:
    source: Source
    files_read: int = 0
    active_files: dict[str, str] = field(default_factory=dict)  # The stamps of those that changed lately.


def local_sources() -> list[Source]:
    return list(Source.objects.filter(machine="").order_by("pk"))


def sync_source(source: Source, progress: Progress | None = None, *, wait: bool = True, retry: bool = True) -> Outcome:
    """Bring a source in step with its files, in one process at a time.

    Without `wait`, raises `Busy` if another is at it. Without `retry`, files that a reader failed on are read only if
    they have changed.
    """
    with lock(f"sync-{source.pk}", wait=wait):
        if not (current := Source.objects.filter(pk=source.pk, machine="").first()):
            return Outcome(source)
        try:
            listing = sorted(current.format.list_files(current.root))
            reason = _offline_reason(current, listing)
        except OSError as error:
            reason = f"{error.strerror}."
        if reason:
            _note(current, offline_reason=reason, files_done=0, files_total=0)
            return Outcome(current)
        files_read = _import_changes(current, listing, progress, _failed_units(current) if retry else set())
        if files_read and late_forks.has_outdated_forks(current):
            _note(current, listing_digest=None)
            _import_changes(current, listing, None, set())
        sync_configs(current)
        expire_sessions(current)
        now = timezone.now()
        if files_read or not current.synced_at or now - current.synced_at > SYNCED_AT_PRECISION:
            _note(current, synced_at=now)
        _note(current, offline_reason="")
        return Outcome(current, files_read, _active_files(current, listing))


def sync_in_background(sources: Sequence[Source]) -> None:
    def run() -> None:
        with closing(connection):
            for source in sources:
                sync_source(source)

    threading.Thread(target=run, name="import", daemon=True).start()


def write_batch(source: Source, batch: Sequence[tuple[Job, Prepared]], **status: object) -> None:
    """Store units and note that they were read, in one transaction. The caller holds the source's sync lock."""
    with transaction.atomic():
        ingest(source, [prepared for _, prepared in batch])
        for job, prepared in batch:
            record_job(source, job, prepared)
        late_forks.outdate_forks(source, [job.unit.key for job, _ in batch if job.is_new])
        _note(source, listing_digest=None, **status)


def file_stamps(source: Source, entries: Iterable[Entry]) -> dict[str, str]:
    """The stamps of these files by full path, spelled as this system's file events spell it."""
    return {str(source.root / entry.path): entry.file_stamp for entry in entries}


def _note(source: Source, **status: object) -> None:
    """Writes only what differs, so that an idle sync leaves the database alone."""
    if changes := {name: value for name, value in status.items() if getattr(source, name) != value}:
        Source.objects.filter(pk=source.pk).update(**changes)
        vars(source).update(changes)


def _failed_units(source: Source) -> set[str]:
    """The units that a reader failed on. The cause, such as a lack of memory, may have passed."""
    return set(source.problems.filter(cause__startswith=READER_FAILED).values_list("unit", flat=True))


def _import_changes(source: Source, listing: Sequence[Entry], progress: Progress | None, again: set[str]) -> int:
    listing_digest = digest(msgspec.msgpack.encode((version_of(source.kind), listing)))
    if listing_digest == source.listing_digest and not again:
        return 0
    jobs = plan_jobs(source, listing, again)
    done, total, complete = 0, sum(len(job.stamps) for job in jobs), True
    with long_write() as give_way:
        for batch in _batches(read_jobs(source, jobs)):
            done += sum(len(job.stamps) for job, _ in batch)
            complete &= not any(prepared.retry for _, prepared in batch)
            write_batch(source, batch, files_done=done, files_total=total)
            if progress:
                progress(done, total)
            if done < total:
                give_way()
    faults = [Problem(entry.path, None, entry.fault, "It was left out.") for entry in listing if entry.fault]
    with transaction.atomic():
        replace_problems(source, LISTING, faults)
        _note(source, listing_digest=listing_digest if complete else None, files_done=0, files_total=0)
    return total


def _active_files(source: Source, listing: Sequence[Entry]) -> dict[str, str]:
    since_ns = time.time_ns() - ACTIVE_FOR_S * 10**9
    recent = [entry for entry in listing if entry.file_stamp and entry.modified_ns > since_ns]
    recent.sort(key=lambda entry: entry.modified_ns)
    return file_stamps(source, recent[-MAX_ACTIVE_FILES:])


def _offline_reason(source: Source, listing: Sequence[Entry]) -> str:
    """A root that is missing, or empty like the mount point of a disk that is away, says nothing of its sessions."""
    if any(not entry.fault for entry in listing):
        return ""
    try:
        with os.scandir(source.root) as children:
            is_empty = next(children, None) is None
    except OSError as error:
        return f"{error.strerror}."
    # A store with no folders of its own is empty when its last session is deleted.
    return "The folder is empty." if is_empty and source.format.folders and source.sessions.exists() else ""


def _batches(units: Iterable[tuple[Job, Prepared]]) -> Iterator[list[tuple[Job, Prepared]]]:
    batch, weight = [], 0
    for job, prepared in units:
        batch.append((job, prepared))
        archived_bytes = sum(len(data) for copy in prepared.copies.values() for _, data in copy.chunks)
        weight += UNIT_WEIGHT + archived_bytes // 2000 + sum(len(session.steps) for session in prepared.sessions)
        if weight >= BATCH_WEIGHT:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
