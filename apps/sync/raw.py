"""Keeping a unit's raw bytes in the archive."""

from collections.abc import Iterable, Mapping, Set
from functools import partial

from apps.core.bulk import insert_rows
from apps.sessions.content import RawSpan, encode_spans
from apps.sources.archive import archived_blocks
from apps.sources.models import RawChunk, RawFile, Source
from apps.stores.files import Kept
from apps.stores.records import Origin
from apps.sync.prepare import Prepared


def raw_files_of(source: Source, unit: str) -> dict[str, RawFile]:
    return {file.path: file for file in RawFile.objects.filter(source=source, unit=unit, superseded=False)}


def as_archive(files: Mapping[str, RawFile]) -> dict[str, Kept]:
    return {path: Kept(file.size, file.checksum, partial(archived_blocks, file.pk)) for path, file in files.items()}


def lost_files(files: Mapping[str, RawFile], prepared: Prepared) -> set[int]:
    """The archived files that this reading no longer rests on, because they were rewritten or went unread."""
    copies, partial_reading = prepared.copies, prepared.resumed is not None
    return {
        file.pk for path, file in files.items() if not (copies[path].extends if path in copies else partial_reading)
    }


def keep_copies(source: Source, prepared: Prepared, files: Mapping[str, RawFile], needed: Set[int]) -> dict[str, int]:
    """Bring the archive up to date, and return each file's id. Lost files that are `needed` stay as old versions."""
    lost = lost_files(files, prepared)
    current = {}
    for path, file in files.items():
        if file.pk in lost and file.pk in needed:
            RawFile.objects.filter(pk=file.pk).update(superseded=True)
        elif file.pk in lost and path not in prepared.copies:
            file.delete()
        else:
            current[path] = file
    fresh = []
    for path, copy in prepared.copies.items():
        if (kept := current.get(path)) is None:
            fresh.append(
                RawFile(source=source, unit=prepared.unit.key, path=path, size=copy.size, checksum=copy.checksum)
            )
        elif copy.chunks or not copy.extends:
            if not copy.extends:
                RawChunk.objects.filter(file=kept).delete()
            RawFile.objects.filter(pk=kept.pk).update(size=copy.size, checksum=copy.checksum)
    ids = {file.path: file.pk for file in [*current.values(), *RawFile.objects.bulk_create(fresh)]}
    chunks = ((ids[path], *chunk) for path, copy in prepared.copies.items() for chunk in copy.chunks)
    insert_rows(RawChunk, ("file_id", "offset", "data"), chunks)
    return ids


def spans_of(origins: Iterable[Origin], file_ids: Mapping[str, int]) -> bytes:
    kept = (origin for origin in origins if origin.path in file_ids)
    return encode_spans([RawSpan(file_ids[at.path], at.line, at.offset, at.length, at.pointer) for at in kept])
