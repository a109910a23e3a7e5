"""Compaction summaries, from the daemon's binary memory file. Its other entries are private and never leave here."""

import io
import struct
from functools import lru_cache
from pathlib import Path

from apps.lib.disk import open_regular, stamp_of
from apps.lib.errors import Forbidden
from apps.lib.writing import confine
from apps.stores.reading.files import MAX_DOCUMENT_BYTES
from apps.stores.reading.jsonl import Damaged

FILE = "memory.db"
MAGIC = b"CRMEM\0"
ARCHIVE = 1

_HEADER = struct.Struct("<6sIH4x8xI")  # Magic, version, flags and the number of entries.
_ENTRY = struct.Struct("<16xI")  # Its kind, after an id and a time.
_COUNT = struct.Struct("<I")


def summary_named(root: Path, name: str) -> bytes:
    """Read one summary. Raises Damaged, with the reason, if there is none."""
    try:
        path = confine(root, FILE)
        archives = _archives(path, stamp_of(path.stat()))
    except FileNotFoundError:
        raise Damaged(f"there is no {FILE}") from None
    except Forbidden:
        raise Damaged(f"{FILE} is a link that leads out of the store") from None
    except OSError as error:
        raise Damaged(f"{FILE} cannot be read ({error.strerror})") from None
    if name not in archives:
        raise Damaged(f"{FILE} has no archive of that name")
    return archives[name]


def decode_archives(data: bytes) -> dict[str, bytes]:
    stream = io.BytesIO(data)
    magic, version, flags, entries = _HEADER.unpack(_take(stream, _HEADER.size))
    if (magic, version, flags) != (MAGIC, 1, 0):
        raise Damaged(f"{FILE} is not a memory file of version 1")
    archives = {}
    for _ in range(entries):
        [kind] = _ENTRY.unpack(_take(stream, _ENTRY.size))
        name = _string(stream)
        content = _string(stream)
        for _alias in range(_count(stream)):
            _string(stream)
        if kind == ARCHIVE:
            archives[name.decode(errors="replace")] = content
    return archives


@lru_cache(maxsize=1)
def _archives(path: Path, stamp: str) -> dict[str, bytes]:
    """Read all summaries. The stamp is here for the cache, which lets the sessions of a sync share one reading."""
    size = path.stat().st_size
    if size > MAX_DOCUMENT_BYTES:
        raise Damaged(f"{FILE} is larger than {MAX_DOCUMENT_BYTES >> 20} MB")
    with open_regular(path) as file:
        return decode_archives(file.read(size))


def _take(stream: io.BytesIO, size: int) -> bytes:
    data = stream.read(size)
    if len(data) < size:
        raise Damaged(f"{FILE} is cut short")
    return data


def _count(stream: io.BytesIO) -> int:
    return int(_COUNT.unpack(_take(stream, _COUNT.size))[0])


def _string(stream: io.BytesIO) -> bytes:
    return _take(stream, _count(stream))
