"""Which units need reading: the store's listing, set against what was there at the last sync."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from apps.core.bulk import insert_rows
from apps.sources.models import Problem, Source
from apps.stores.format import SHARED, Unit
from apps.stores.listing import Entry
from apps.stores.records import Resume
from apps.stores.text import bounded
from apps.sync.models import TrackedFile, TrackedUnit
from apps.sync.prepare import Prepared, version_of

VANISHED = ""


@dataclass(frozen=True, slots=True)
class Job:
    unit: Unit
    stamps: dict[str, str]
    is_new: bool
    only_vanished: bool  # Its last files went away, so there is nothing new to read.


def plan_jobs(source: Source, listing: Sequence[Entry]) -> list[Job]:
    """The most recently changed units first."""
    before: dict[str, dict[str, str]] = defaultdict(dict)
    for unit, path, stamp in TrackedFile.objects.filter(source=source).values_list("unit", "path", "stamp"):
        before[unit][path] = stamp
    now = _group(source, listing, before)
    versions = dict(TrackedUnit.objects.filter(source=source).values_list("unit", "version"))
    version = version_of(source.kind)
    outdated = {unit for unit, read_by in versions.items() if read_by != version}
    if now.get(SHARED) != before.get(SHARED):
        outdated.update(Problem.objects.filter(source=source).values_list("unit", flat=True))
    jobs = []
    for key, stamps in now.items():
        earlier = before.get(key, {})
        if stamps == earlier and key not in outdated:
            continue
        present = tuple(sorted(path for path in stamps if stamps[path]))
        vanished = tuple(sorted(path for path in stamps if not stamps[path]))
        changed = frozenset(path for path in {*stamps, *earlier} if stamps.get(path) != earlier.get(path))
        resume = _resume(source, key) if key in versions and key not in outdated else None
        only_vanished = not present and (key not in outdated or not vanished)
        jobs.append(Job(Unit(key, present, vanished, changed, resume), stamps, key not in versions, only_vanished))
    return sorted(jobs, key=lambda job: (max(job.stamps.values(), default=""), job.unit.key), reverse=True)


def record_job(source: Source, job: Job, prepared: Prepared) -> None:
    """Note that a unit was read, in the transaction that writes it."""
    key, stamps = job.unit.key, job.stamps
    if prepared.retry:
        stamps = {path: stamp and "unread" for path, stamp in stamps.items()}
    elif prepared.sessions and not prepared.resumed:
        stamps = {path: stamp for path, stamp in stamps.items() if stamp or path in prepared.copies}
    if not job.is_new:
        TrackedFile.objects.filter(source=source, unit=key).delete()
        TrackedUnit.objects.filter(source=source, unit=key).delete()
    insert_rows(TrackedFile, ("source_id", "unit", "path", "stamp"), ((source.pk, key, *row) for row in stamps.items()))
    resume = msgspec.msgpack.encode(prepared.resume) if prepared.resume else None
    row = (source.pk, key, version_of(source.kind), resume)
    insert_rows(TrackedUnit, ("source_id", "unit", "version", "resume"), [row])


def _group(source: Source, listing: Sequence[Entry], before: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Every unit's files with their stamps. What cannot be listed just now is taken to be as it was."""
    known = {path: (unit, stamp) for unit, stamps in before.items() for path, stamp in stamps.items() if stamp}
    faulty = {entry.path for entry in listing if entry.fault}
    unlisted = tuple(f"{path}{separator}" if path else "" for path in faulty for separator in "/#")
    now = {
        unit: {
            path: stamp if path.startswith(unlisted) or path in faulty else VANISHED for path, stamp in stamps.items()
        }
        for unit, stamps in before.items()
    }
    for path, stamp, fault in listing:
        if fault:
            continue
        unit, old_stamp = known.get(path, (None, None))
        if stamp != old_stamp or not unit:
            # A file too damaged to name its unit stays in the one it had, so that a torn write loses nothing.
            unit = bounded(source.format.unit_of(source.root, path) or unit or f"file:{path}")
        now.setdefault(unit, {})[path] = stamp
    # A path that now belongs to another unit cannot stand for the old unit's file.
    listed = {entry.path for entry in listing if not entry.fault}
    return {
        unit: {path: stamp for path, stamp in stamps.items() if stamp or path not in listed}
        for unit, stamps in now.items()
    }


def _resume(source: Source, unit: str) -> Resume | None:
    data = TrackedUnit.objects.values_list("resume", flat=True).get(source=source, unit=unit)
    return msgspec.msgpack.decode(data, type=Resume) if data else None
