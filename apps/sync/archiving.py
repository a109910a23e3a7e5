"""Keeping a unit's raw bytes in the archive."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import partial

from apps.core.bulk import delete_rows, insert_rows, select
from apps.sources.archive import archived_blocks
from apps.sources.models import RawChunk, RawFile, Source
from apps.stores.reading.files import TRUSTED_BYTES, Kept
from apps.sync.units import UnitReading

_NEWEST_FILES = "SELECT path, id FROM sources_rawfile WHERE source_id = %s AND unit = %s ORDER BY id DESC LIMIT %s"


def archive_of(source: Source, unit: str, *, trusting: bool = False) -> dict[str, Kept]:
    """Return a unit's current copies as a reader takes them, by path."""
    files = RawFile.objects.filter(source=source, unit=unit, superseded=False)
    return {
        path: Kept(size, checksum, partial(archived_blocks, pk), trusting and size > TRUSTED_BYTES)
        for pk, path, size, checksum in files.values_list("pk", "path", "size", "checksum")
    }


def current_files(source: Source, units: Sequence[str]) -> defaultdict[str, dict[str, int]]:
    """Return the ids of these units' current copies, by unit and path."""
    files: defaultdict[str, dict[str, int]] = defaultdict(dict)
    found = RawFile.objects.filter(source=source, unit__in=units, superseded=False)
    for unit, path, pk in found.values_list("unit", "path", "pk"):
        files[unit][path] = pk
    return files


def lost_versions(
    source: Source, files: Mapping[str, int], reading: UnitReading, leaving_out: Set[str]
) -> dict[int, str]:
    """Return the lost files' paths by id, with their older versions, into which an unchanged step still points."""
    paths = {path for path in files if _is_lost(path, reading)} - leaving_out
    if not paths:
        return {}
    versions = RawFile.objects.filter(source=source, unit=reading.unit.key).values_list("pk", "path")
    return {pk: path for pk, path in versions if path in paths}


def keep_copies(source: Source, reading: UnitReading, files: Mapping[str, int], needed: Set[int]) -> dict[str, int]:
    """Bring the archive up to date, and return each file's id. Lost files that are `needed` stay as old versions."""
    ids = {}
    for path, pk in files.items():
        copy = reading.copies.get(path)
        is_lost = _is_lost(path, reading)
        if is_lost and pk in needed:
            RawFile.objects.filter(pk=pk).update(superseded=True)
        elif is_lost and not copy:
            RawFile.objects.filter(pk=pk).delete()
        else:
            ids[path] = pk
            if is_lost:
                delete_rows(RawChunk, [pk], "file_id")
            if copy and (is_lost or copy.chunks):
                RawFile.objects.filter(pk=pk).update(size=copy.size, checksum=copy.checksum)
    new_files = []
    for path, copy in reading.copies.items():
        if path not in ids:
            new_files.append((source.pk, reading.unit.key, path, copy.size, copy.checksum, False))
    if new_files:
        insert_rows(RawFile, ("source_id", "unit", "path", "size", "checksum", "superseded"), new_files)
        ids.update(select(_NEWEST_FILES, [source.pk, reading.unit.key, len(new_files)]))
    chunks = []
    for path, copy in reading.copies.items():
        chunks += [(ids[path], offset, data) for offset, data in copy.chunks]
    insert_rows(RawChunk, ("file_id", "offset", "data"), chunks)
    return ids


def _is_lost(path: str, reading: UnitReading) -> bool:
    """Whether a reading no longer rests on a file's archived copy, because it was rewritten or went unread."""
    if path in reading.copies:
        return not reading.copies[path].extends
    return not reading.resumed
