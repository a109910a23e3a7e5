"""A reader's only way to a store's bytes. Whatever it reads is copied for the archive on the way."""

import errno
import io
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

import zstandard

from apps.lib.decoding import as_utf8, is_utf16, text_of, utf16_as_utf8, without_mark
from apps.lib.disk import open_regular
from apps.lib.packing import pack
from apps.stores.reading.jsonl import OBJECT, Damaged, Object, Record, decode_object, readable_records
from apps.stores.records import NOT_READ, Problem

CHUNK_BYTES = 1024 * 1024
MAX_DOCUMENT_BYTES = 512 * 1024 * 1024
MAX_DECOMPRESSED_BYTES = 4 * 1024**3
TRUSTED_BYTES = 32 * 1024 * 1024  # A checksum of less takes under 20 ms.


class Kept(NamedTuple):
    """The archive's copy of a file."""

    size: int
    checksum: int
    blocks: Callable[[int], Iterator[bytes]]  # From an offset on.
    trusted: bool = False  # Only its end is compared with a file that has grown. The caller checks the rest later.


@dataclass(slots=True)
class Copy:
    """What the archive lacks of a file that was read."""

    size: int
    checksum: int
    extends: bool  # The file starts with the archive's copy, and the chunks follow that.
    chunks: list[tuple[int, bytes]] = field(default_factory=list)  # Offset and packed bytes.


def read_document(path: Path) -> bytes:
    """Read a whole text file as UTF-8, without a copy for the archive. Raises Damaged, unread, if it is too large."""
    with open_regular(path) as file:
        return as_utf8(file.read(_document_size(file)))


def _document_size(file: BinaryIO) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    if size > MAX_DOCUMENT_BYTES:
        raise Damaged(f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MB")
    return size


def _spooled(blocks: Iterable[bytes]) -> BinaryIO:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        file.writelines(blocks)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return file


def _starts_with(file: BinaryIO, kept: Kept) -> bool:
    if kept.trusted and file.seek(0, os.SEEK_END) > kept.size:
        start = file.seek(max(0, kept.size - CHUNK_BYTES))
        return file.read(kept.size - start) == b"".join(kept.blocks(start))
    file.seek(0)
    checksum = 0
    for start in range(0, kept.size, CHUNK_BYTES):
        checksum = zlib.crc32(file.read(min(kept.size - start, CHUNK_BYTES)), checksum)
    return file.tell() == kept.size and checksum == kept.checksum


class Files:
    """Reads from disk, and from the archive where the file is gone. Raises OSError if neither has it."""

    def __init__(
        self, root: Path, archive: Mapping[str, Kept] | None = None, original: Mapping[str, Kept] | None = None
    ) -> None:
        self.root = root
        self.archive = archive or {}
        self.original = original or {}  # The archived files of the session that this one was forked or copied from.
        self.copies: dict[str, Copy] = {}
        self.missed: set[str] = set()  # Not on disk, so read from the archive.
        self._extends: dict[str, bool] = {}
        self._damage: dict[str, Damaged] = {}

    def objects(self, path: str, problems: list[Problem]) -> Iterator[Record[Object]]:
        """Yield the records of a JSON Lines file, and add its damaged lines to `problems`."""
        return readable_records(self.blocks(path), path, problems, OBJECT)

    def document(self, path: str, problems: list[Problem], consequence: str = NOT_READ) -> Object | None:
        """Read a file that is one JSON object. If it is damaged, add that to `problems` and return None."""
        try:
            return decode_object(self.read(path))
        except Damaged as damage:
            problems.append(Problem(path, damage.line, str(damage), consequence))
            return None

    def read(self, path: str) -> bytes:
        """Read a whole file, as UTF-8 without a byte-order mark if it is text. Raises Damaged if it is too large."""
        return without_mark(b"".join(self.blocks(path, as_document=True)))

    def read_named(self, path: str) -> bytes | None:
        """Read a file that a transcript names, if it is there and inside the store."""
        try:
            inside = Path(os.path.realpath(self.root / path)).is_relative_to(os.path.realpath(self.root))
            return self.read(path) if inside else None
        except (OSError, ValueError):
            return None

    def named_text(self, path: str) -> str | None:
        data = self.read_named(path)
        return None if data is None else text_of(data)

    def extract(self, path: str, make: Callable[[], bytes | None]) -> bytes | None:
        """Archive and return what `make` takes from something that must not be archived whole, such as a database.

        When `make` finds nothing, the answer is what it found last time.
        """
        data = make()
        if data is None:
            return b"".join(self._archived(path, 0)) if path in self.archive else None
        for _ in self._copy(path, io.BytesIO(data), 0):
            pass
        return data

    def extends(self, path: str) -> bool:
        """Whether the file has at most been appended to since it was archived."""
        try:
            with self._open(path) as file:
                return self._starts_with_archive(path, file)
        except FileNotFoundError:
            return False

    def blocks(self, path: str, start: int = 0, *, as_document: bool = False) -> Iterator[bytes]:
        """Stream a file. A `start` above 0 is only for a file that `extends` its archived copy."""
        try:
            file = self._open(path)
        except (FileNotFoundError, NotADirectoryError):
            if path not in self.archive:
                raise
            self.missed.add(path)
            yield from self._archived(path, start)
            return
        with file:
            if as_document:
                _document_size(file)
            yield from self._copy(path, file, start)
        if damage := self._damage.get(path):
            raise damage

    def _open(self, path: str) -> BinaryIO:
        """Open a file as readers see it: decompressed, and in UTF-8. Steps' origins point into these bytes."""
        file = open_regular(f"{self.root}/{path}")
        if path.endswith(".jsonl.zst"):
            with file:
                return _spooled(self._decompressed(path, file))
        start = file.read(2)
        file.seek(0)
        if is_utf16(start):
            with file:
                return _spooled(utf16_as_utf8(iter(partial(file.read, CHUNK_BYTES), b"")))
        return file

    def _decompressed(self, path: str, file: BinaryIO) -> Iterator[bytes]:
        """Decompress up to any damage, which `blocks` raises afterwards. It is measured first, to fill no disk."""

        def blocks() -> Iterator[bytes]:
            file.seek(0)
            stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
            try:
                yield from iter(partial(stream.read, CHUNK_BYTES), b"")
            except zstandard.ZstdError:
                self._damage[path] = Damaged("the compressed data is damaged")

        if any(size > MAX_DECOMPRESSED_BYTES for size in accumulate(map(len, blocks()))):
            raise OSError(errno.EFBIG, f"larger than {MAX_DECOMPRESSED_BYTES >> 30} GB when decompressed", path)
        return blocks()

    def _archived(self, path: str, start: int) -> Iterator[bytes]:
        kept = self.archive[path]
        self.copies[path] = Copy(kept.size, kept.checksum, extends=True)
        yield from kept.blocks(start)

    def _starts_with_archive(self, path: str, file: BinaryIO) -> bool:
        if path not in self._extends and path in self.archive:
            self._extends[path] = _starts_with(file, self.archive[path])
        return self._extends.get(path, False)

    def _copy(self, path: str, file: BinaryIO, start: int) -> Iterator[bytes]:
        if self._starts_with_archive(path, file):
            copy = Copy(self.archive[path].size, self.archive[path].checksum, extends=True)
        else:
            copy = Copy(0, 0, extends=False)
        offset = file.seek(start)
        while block := file.read(CHUNK_BYTES):
            if fresh := block[max(0, copy.size - offset) :]:
                copy.chunks.append((copy.size, pack(fresh)))
                copy.size += len(fresh)
                copy.checksum = zlib.crc32(fresh, copy.checksum)
            offset += len(block)
            yield block
        self.copies[path] = copy
