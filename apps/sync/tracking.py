"""Finding the units that need reading, by setting the store's listing against what was there at the last sync."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace

import msgspec
from django.db.models import QuerySet

from apps.core.bulk import IDS_PER_QUERY, insert_rows
from apps.ingest.prepare import version_of
from apps.lib.text import bounded
from apps.sources.models import Problem, Source
from apps.stores.format import SHARED, Unit
from apps.stores.reading.files import TRUSTED_BYTES
from apps.stores.reading.listing import Entry
from apps.stores.records import Resume
from apps.sync import duplicate_ids
from apps.sync.duplicate_ids import Stamps
from apps.sync.models import TrackedFile, TrackedUnit
from apps.sync.units import UnitReading

VANISHED = ""
UNCHECKED = "unchecked"  # Differs from every real stamp, so that the next whole sync looks at the file again.


@dataclass(frozen=True, slots=True)
class ChangedUnit:
    unit: Unit
    stamps: dict[str, str]
    is_new: bool
    only_vanished: bool  # Its last files went away, so there is nothing new to read.
    size: int  # This and the time are of the files that were listed.
    modified_ns: int
    trusting: bool = False  # Very large files that have grown are not checked from their start.


def changed_units(source: Source, listing: Sequence[Entry], again: Set[str] = frozenset()) -> list[ChangedUnit]:
    """Return the units that changed, the latest first, and those that are to be read `again` anyway."""
    before = _by_unit(TrackedFile.objects.filter(source=source))
    now = _group(source, listing, before)
    duplicate_ids.separate(source, now, before)
    versions = dict(TrackedUnit.objects.filter(source=source).values_list("unit", "version"))
    if now.get(SHARED) != before.get(SHARED):
        again = {*again, *Problem.objects.filter(source=source).values_list("unit", flat=True)}
    return _compare(source, listing, before, now, versions, again)


def changed_units_of(source: Source, entries: Sequence[Entry]) -> list[ChangedUnit] | None:
    """Return the units of just these files, taking all others to be as they were. None if that needs a listing."""
    units = {entry.path: bounded(source.format.unit_of(source.root, entry.path) or "") for entry in entries}
    if not all(units.values()):
        return None
    tracked = TrackedFile.objects.filter(source=source)
    before = _by_unit(tracked.filter(unit__in=units.values()))
    new_to_their_units = [path for path, unit in units.items() if path not in before[unit]]
    if tracked.filter(path__in=new_to_their_units).exists():
        return None
    now = {unit: dict(paths) for unit, paths in before.items()}
    for entry in entries:
        now[units[entry.path]][entry.path] = entry.stamp
    if any(duplicate_ids.may_hold_namesakes(source, paths) for paths in now.values()):
        return None
    versions = dict(TrackedUnit.objects.filter(source=source, unit__in=now).values_list("unit", "version"))
    return [replace(change, trusting=True) for change in _compare(source, entries, before, now, versions, set())]


def _by_unit(files: QuerySet[TrackedFile]) -> Stamps:
    stamps: Stamps = defaultdict(dict)
    for unit, path, stamp in files.values_list("unit", "path", "stamp"):
        stamps[unit][path] = stamp
    return stamps


def _compare(
    source: Source, listing: Sequence[Entry], before: Stamps, now: Stamps, versions: Mapping[str, str], again: Set[str]
) -> list[ChangedUnit]:
    listed = {entry.path: entry for entry in listing}
    version = version_of(source.kind)
    outdated = {unit for unit, read_by in versions.items() if read_by != version} | again
    changes = []
    for key, stamps in now.items():
        earlier = before.get(key, {})
        if stamps == earlier and key not in outdated:
            continue
        present = tuple(sorted(filter(stamps.get, stamps)))
        vanished = tuple(sorted(stamps.keys() - present))
        changed = frozenset(path for path, _ in stamps.items() ^ earlier.items())
        resume = None
        # Only a whole reading keeps the steps of a file that has passed to another unit.
        if key in versions and key not in outdated and earlier.keys() <= stamps.keys():
            resume = _resume_point(source, key)
        entries = [listed[path] for path in present if path in listed]
        change = ChangedUnit(
            Unit(key, present, vanished, changed, resume),
            stamps,
            is_new=key not in versions,
            only_vanished=not present and (key not in outdated or not vanished),
            size=sum(entry.size for entry in entries),
            modified_ns=max((entry.modified_ns for entry in entries), default=0),
        )
        changes.append(change)
    return sorted(changes, key=lambda change: (change.modified_ns, change.unit.key), reverse=True)


def note_as_read(source: Source, change: ChangedUnit, reading: UnitReading) -> None:
    """Remember a unit's stamps and resume point, in the transaction that stores it."""
    key = change.unit.key
    stamps = _stamps_to_keep(change, reading)
    if not change.is_new:
        rows = TrackedFile.objects.filter(source=source, unit=key)
        touched = change.unit.changed.union(path for path, _ in change.stamps.items() - stamps.items())
        if len(touched) <= IDS_PER_QUERY:  # A unit can have many thousands of files.
            rows = rows.filter(path__in=touched)
            stamps = {path: stamps[path] for path in touched & stamps.keys()}
        rows.delete()
        TrackedUnit.objects.filter(source=source, unit=key).delete()
    insert_rows(TrackedFile, ("source_id", "unit", "path", "stamp"), ((source.pk, key, *row) for row in stamps.items()))
    row = (source.pk, key, version_of(source.kind), msgspec.msgpack.encode(reading.resume) if reading.resume else None)
    insert_rows(TrackedUnit, ("source_id", "unit", "version", "resume"), [row])


def _stamps_to_keep(change: ChangedUnit, reading: UnitReading) -> dict[str, str]:
    stamps = dict(change.stamps)
    if reading.retry:
        return stamps | dict.fromkeys(change.unit.present, UNCHECKED)
    if reading.sessions and not reading.resumed:
        for path in change.unit.vanished - reading.copies.keys():
            del stamps[path]
    for path, copy in reading.copies.items():
        if change.trusting and copy.size > TRUSTED_BYTES and stamps.get(path):
            stamps[path] = UNCHECKED
    return stamps


def _group(source: Source, listing: Sequence[Entry], before: Stamps) -> Stamps:
    """Return every unit's files with their stamps. What cannot be listed just now is taken to be as it was."""
    listed = {entry.path: entry.stamp for entry in listing if not entry.fault}
    faulty = {entry.path for entry in listing if entry.fault}
    inside_faulty = tuple(path + separator for path in faulty for separator in "/#")
    now: Stamps = {unit: {} for unit in before}
    known = {}
    for unit, stamps in before.items():
        for path, stamp in stamps.items():
            if stamp:
                known[path] = (unit, stamp)
            if stamp and ("" in faulty or path in faulty or path.startswith(inside_faulty)):
                now[unit][path] = stamp
            elif path not in listed:  # A listed path may now belong to another unit.
                now[unit][path] = VANISHED
    for path, stamp in listed.items():
        unit, old_stamp = known.get(path, ("", None))
        if stamp != old_stamp:
            # A file too damaged to name its unit stays in the one it had, so that a torn write loses nothing.
            unit = bounded(source.format.unit_of(source.root, path) or unit or f"file:{path}")
        now.setdefault(unit, {})[path] = stamp
    return now


def _resume_point(source: Source, unit: str) -> Resume | None:
    data = TrackedUnit.objects.values_list("resume", flat=True).get(source=source, unit=unit)
    return msgspec.msgpack.decode(data, type=Resume) if data else None
