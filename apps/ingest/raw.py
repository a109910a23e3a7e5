"""Keeping a unit's raw bytes in the archive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import chain

from apps.core.bulk import IDS_PER_QUERY, delete_rows, in_batches, insert_rows, select, update_object
from apps.ingest.prepare import Prepared
from apps.sessions.content import encode_spans
from apps.sources.archive import archived_blocks
from apps.sources.models import RawChunk, RawFile, Source
from apps.stores.reading.files import TRUSTED_BYTES, Kept
from apps.stores.records import Origin

_INSERT = f"INSERT INTO {RawFile._meta.db_table} (source_id, unit, path, size, checksum, superseded)"


class Archive(Mapping[str, Kept]):
    """A unit's current copies, by path. A unit can have many thousands, of which a resumed reading asks for few."""

    def __init__(self, source: Source, unit: str, *, trusting: bool) -> None:
        files = RawFile.objects.filter(source=source, unit=unit, superseded=False)
        self._rows = {row[0]: row for row in files.values_list("path", "pk", "size", "checksum")}
        self._trusting = trusting

    def __getitem__(self, path: str) -> Kept:
        _, pk, size, checksum = self._rows[path]
        return Kept(size, checksum, partial(archived_blocks, pk), self._trusting and size > TRUSTED_BYTES)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)


def affected_files(source: Source, units: Sequence[Prepared]) -> defaultdict[str, dict[str, RawFile]]:
    """The current copies that these readings can affect, by unit and path."""
    current = RawFile.objects.filter(source=source, superseded=False)
    few = {each.unit.key: each.copies for each in units if each.resumed and len(each.copies) <= IDS_PER_QUERY}
    queries = [current.filter(unit=unit, path__in=list(paths)) for unit, paths in few.items()]
    queries.append(current.filter(unit__in=[each.unit.key for each in units if each.unit.key not in few]))
    files: defaultdict[str, dict[str, RawFile]] = defaultdict(dict)
    for file in chain.from_iterable(queries):
        files[file.unit][file.path] = file
    return files


def lost_versions(source: Source, files: Mapping[str, RawFile], prepared: Prepared) -> dict[int, str]:
    """The lost files' paths by id, with their older versions, into which a step that never changed still points."""
    if not (lost := _lost_files(files, prepared)):
        return {}
    paths = {path: file.pk for path, file in files.items() if file.pk in lost}
    older = RawFile.objects.filter(source=source, unit=prepared.unit.key, superseded=True).values_list("path", "pk")
    return {pk: path for path, pk in (*paths.items(), *older) if path in paths}


def _lost_files(files: Mapping[str, RawFile], prepared: Prepared) -> set[int]:
    """The archived files that this reading no longer rests on, because they were rewritten or went unread."""
    copies, partial_reading = prepared.copies, prepared.resumed is not None
    return {
        file.pk for path, file in files.items() if not (copies[path].extends if path in copies else partial_reading)
    }


def keep_copies(source: Source, prepared: Prepared, files: Mapping[str, RawFile], needed: Set[int]) -> dict[str, int]:
    """Bring the archive up to date, and return each file's id. Lost files that are `needed` stay as old versions."""
    lost = _lost_files(files, prepared)
    current = {}
    for path, file in files.items():
        if file.pk in lost and file.pk in needed:
            RawFile.objects.filter(pk=file.pk).update(superseded=True)
        elif file.pk in lost and path not in prepared.copies:
            file.delete()
        else:
            current[path] = file
    for path, copy in prepared.copies.items():
        if (kept := current.get(path)) and (copy.chunks or not copy.extends):
            if not copy.extends:
                delete_rows(RawChunk, [kept.pk], "file_id")
            kept.size, kept.checksum = copy.size, copy.checksum
            update_object(kept, leaving=("source", "unit", "path"))
    ids = {path: file.pk for path, file in current.items()}
    ids |= _add_files(source, prepared, [path for path in prepared.copies if path not in current])
    chunks = ((ids[path], *chunk) for path, copy in prepared.copies.items() for chunk in copy.chunks)
    insert_rows(RawChunk, ("file_id", "offset", "data"), chunks)
    return ids


def _add_files(source: Source, prepared: Prepared, paths: Sequence[str]) -> dict[str, int]:
    """Many to a statement, because some stores have a file for every step."""
    ids: dict[str, int] = {}
    for some in in_batches(paths):
        copies = [(path, prepared.copies[path]) for path in some]
        rows = [(source.pk, prepared.unit.key, path, copy.size, copy.checksum) for path, copy in copies]
        marks = ", ".join(["(%s, %s, %s, %s, %s, FALSE)"] * len(rows))
        ids.update(select(f"{_INSERT} VALUES {marks} RETURNING path, id", [*chain.from_iterable(rows)]))
    return ids


def spans_of(origins: Iterable[Origin], file_ids: Mapping[str, int]) -> bytes:
    """As `RawSpan`s."""
    return encode_spans(
        [(file_ids[at.path], at.line, at.offset, at.length, at.pointer) for at in origins if at.path in file_ids]
    )
