"""Bringing sources in step with their files."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from django.db import transaction
from django.utils import timezone

from apps.core.locks import lock
from apps.sources.models import Source
from apps.stores.keys import digest
from apps.stores.listing import Entry
from apps.stores.records import Problem
from apps.sync.ingest import ingest
from apps.sync.prepare import Prepared, version_of
from apps.sync.problems import replace_problems
from apps.sync.reading import read_jobs
from apps.sync.tracking import Job, plan_jobs, record_job

BATCH_WEIGHT = 5_000  # About a third of a second's writing.
UNIT_WEIGHT = 30  # What a unit costs to write, in steps.
PAUSE_BETWEEN_BATCHES_S = 0.02  # Lets other writers, such as a comment, have the database.
LISTING = "listing:"  # The unit of problems with the listing itself.

Progress = Callable[[int, int], None]
"""Told the files done and the files to do."""


@dataclass(frozen=True, slots=True)
class Outcome:
    source: Source
    files_read: int = 0


def local_sources() -> list[Source]:
    return list(Source.objects.filter(machine="").order_by("pk"))


def sync_source(source: Source, progress: Progress | None = None, *, wait: bool = True) -> Outcome:
    """One process at a time syncs a source. Without `wait`, raises `Busy` if another is at it."""
    with lock(f"sync-{source.pk}", wait=wait):
        current = Source.objects.filter(pk=source.pk, machine="").first()
        return Outcome(current, _sync(current, progress)) if current else Outcome(source)


def _sync(source: Source, progress: Progress | None) -> int:
    row = Source.objects.filter(pk=source.pk)
    listing = sorted(source.format.list_files(source.root))
    if reason := _offline_reason(source, listing):
        if reason != source.offline_reason:
            source.offline_reason = reason
            row.update(offline_reason=reason)
        return 0
    listing_digest = digest(msgspec.msgpack.encode((version_of(source.kind), listing)))
    if listing_digest == source.listing_digest and not source.offline_reason:
        return 0
    jobs = plan_jobs(source, listing)
    done, total, complete = 0, sum(len(job.stamps) for job in jobs), True
    for batch in _batches(read_jobs(source, jobs)):
        done += sum(len(job.stamps) for job, _ in batch)
        complete &= not any(prepared.retry for _, prepared in batch)
        with transaction.atomic():
            ingest(source, [prepared for _, prepared in batch])
            for job, prepared in batch:
                record_job(source, job, prepared)
            row.update(listing_digest=None, files_done=done, files_total=total)
        if progress:
            progress(done, total)
        if done < total:
            time.sleep(PAUSE_BETWEEN_BATCHES_S)
    faults = [Problem(path, None, fault, "It was left out.") for path, _, fault in listing if fault]
    source.offline_reason, source.synced_at = "", timezone.now()
    with transaction.atomic():
        replace_problems(source, LISTING, faults)
        row.update(listing_digest=listing_digest if complete else None, files_done=0, files_total=0)
        row.update(offline_reason="", synced_at=source.synced_at)
    return total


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
