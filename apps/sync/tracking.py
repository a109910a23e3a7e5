"""Which units need reading: the store's listing, set against what was there at the last sync."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

import msgspec
from django.db.models import QuerySet

from apps.core.bulk import IDS_PER_QUERY, insert_rows
from apps.ingest import namesakes
from apps.ingest.namesakes import Stamps
from apps.ingest.prepare import Prepared, version_of
from apps.lib.text import bounded
from apps.sources.models import Problem, Source
from apps.stores.format import SHARED, Unit
from apps.stores.reading.files import TRUSTED_BYTES
from apps.stores.reading.listing import Entry
from apps.stores.records import Resume
from apps.sync.models import TrackedFile, TrackedUnit

VANISHED = ""
UNCHECKED = "unchecked"  # Differs from every real stamp, so that the next whole sync looks at the file again.


@dataclass(frozen=True, slots=True)
class Job:
    unit: Unit
    stamps: dict[str, str]
    is_new: bool
    only_vanished: bool  # Its last files went away, so there is nothing new to read.
    size: int  # This and the time are of the files that were listed.
    modified_ns: int
    trusting: bool = False  # Very large files that have grown are not checked from their start.


def plan_jobs(source: Source, listing: Sequence[Entry], again: Set[str] = frozenset()) -> list[Job]:
    """The units that changed, the latest first, and those that are to be read `again` anyway."""
    before = _by_unit(TrackedFile.objects.filter(source=source))
    now = _group(source, listing, before)
    namesakes.separate(source, now, before)
    versions = dict(TrackedUnit.objects.filter(source=source).values_list("unit", "version"))
    if now.get(SHARED) != before.get(SHARED):
        again = {*again, *Problem.objects.filter(source=source).values_list("unit", flat=True)}
    return _jobs(source, listing, before, now, versions, again)


def plan_named_jobs(source: Source, entries: Sequence[Entry]) -> list[Job] | None:
    """For just these files, taking all others to be as they were. None if only a listing can tell their units."""
    units = {entry.path: bounded(source.format.unit_of(source.root, entry.path) or "") for entry in entries}
    if not all(units.values()):
        return None
    tracked = TrackedFile.objects.filter(source=source)
    before = _by_unit(tracked.filter(unit__in=units.values()))
    if tracked.filter(path__in=[path for path, unit in units.items() if path not in before[unit]]).exists():
        return None
    now = {unit: dict(paths) for unit, paths in before.items()}
    for entry in entries:
        now[units[entry.path]][entry.path] = entry.stamp
    if any(namesakes.may_hold_namesakes(source, paths) for paths in now.values()):
        return None
    versions = dict(TrackedUnit.objects.filter(source=source, unit__in=now).values_list("unit", "version"))
    return [replace(job, trusting=True) for job in _jobs(source, entries, before, now, versions, set())]


def _by_unit(files: QuerySet[TrackedFile]) -> Stamps:
    stamps: Stamps = defaultdict(dict)
    for unit, path, stamp in files.values_list("unit", "path", "stamp"):
        stamps[unit][path] = stamp
    return stamps


def _jobs(
    source: Source, listing: Sequence[Entry], before: Stamps, now: Stamps, versions: Mapping[str, str], again: Set[str]
) -> list[Job]:
    listed = {entry.path: entry for entry in listing}
    version = version_of(source.kind)
    outdated = {unit for unit, read_by in versions.items() if read_by != version} | again
    jobs = []
    for key, stamps in now.items():
        earlier = before.get(key, {})
        if stamps == earlier and key not in outdated:
            continue
        present = tuple(sorted(path for path in stamps if stamps[path]))
        vanished = tuple(sorted(path for path in stamps if not stamps[path]))
        changed = frozenset(path for path, _ in stamps.items() ^ earlier.items())
        # Only a whole reading keeps the steps of a file that has passed to another unit.
        can_resume = key in versions and key not in outdated and earlier.keys() <= stamps.keys()
        resume = _resume(source, key) if can_resume else None
        only_vanished = not present and (key not in outdated or not vanished)
        entries = [listed[path] for path in present if path in listed]
        jobs.append(
            Job(
                Unit(key, present, vanished, changed, resume),
                stamps,
                is_new=key not in versions,
                only_vanished=only_vanished,
                size=sum(entry.size for entry in entries),
                modified_ns=max((entry.modified_ns for entry in entries), default=0),
            )
        )
    return sorted(jobs, key=lambda job: (job.modified_ns, job.unit.key), reverse=True)


def record_job(source: Source, job: Job, prepared: Prepared) -> None:
    """Note that a unit was read, in the transaction that writes it."""
    key, stamps = job.unit.key, job.stamps
    if prepared.retry:
        stamps = {path: stamp and UNCHECKED for path, stamp in stamps.items()}
    elif prepared.sessions and not prepared.resumed:
        stamps = {path: stamp for path, stamp in stamps.items() if stamp or path in prepared.copies}
    if job.trusting:
        large = (path for path, copy in prepared.copies.items() if copy.size > TRUSTED_BYTES and stamps.get(path))
        stamps = stamps | dict.fromkeys(large, UNCHECKED)
    if not job.is_new:
        rows = TrackedFile.objects.filter(source=source, unit=key)
        touched = job.unit.changed.union(prepared.copies)
        if prepared.resumed and not prepared.retry and len(touched) <= IDS_PER_QUERY:
            rows, stamps = rows.filter(path__in=touched), {path: stamps[path] for path in touched if path in stamps}
        rows.delete()
        TrackedUnit.objects.filter(source=source, unit=key).delete()
    insert_rows(TrackedFile, ("source_id", "unit", "path", "stamp"), ((source.pk, key, *row) for row in stamps.items()))
    point = job.unit.resume if _point_still_holds(job, prepared) else prepared.resume
    resume = msgspec.msgpack.encode(point) if point else None
    row = (source.pk, key, version_of(source.kind), resume)
    insert_rows(TrackedUnit, ("source_id", "unit", "version", "resume"), [row])


def _point_still_holds(job: Job, prepared: Prepared) -> bool:
    """Nothing was imported, as from a document caught half written, and resuming checks its one file from the top."""
    is_checked_whole = len(job.stamps) == 1 and job.unit.resume is not None and job.unit.resume.line == 1
    return is_checked_whole and bool(prepared.problems) and not prepared.sessions


def _group(source: Source, listing: Sequence[Entry], before: Stamps) -> Stamps:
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
    for entry in listing:
        if entry.fault:
            continue
        path = entry.path
        unit, old_stamp = known.get(path, (None, None))
        if entry.stamp != old_stamp or not unit:
            # A file too damaged to name its unit stays in the one it had, so that a torn write loses nothing.
            unit = bounded(source.format.unit_of(source.root, path) or unit or f"file:{path}")
        now.setdefault(unit, {})[path] = entry.stamp
    # A path that now belongs to another unit cannot stand for the old unit's file.
    listed = {entry.path for entry in listing if not entry.fault}
    return {
        unit: {path: stamp for path, stamp in stamps.items() if stamp or path not in listed}
        for unit, stamps in now.items()
    }


def _resume(source: Source, unit: str) -> Resume | None:
    data = TrackedUnit.objects.values_list("resume", flat=True).get(source=source, unit=unit)
    return msgspec.msgpack.decode(data, type=Resume) if data else None
