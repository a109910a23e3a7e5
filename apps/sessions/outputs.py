"""A call's output, a piece at a time. Offsets and sizes are in bytes of UTF-8."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import zstandard

from apps.stores.packing import ZSTD, unpack

Packed = bytes | memoryview

PIECE_BYTES = 64 * 1024
HEAD_LINES, HEAD_BYTES = 5, 1_000
TAIL_LINES, TAIL_BYTES = 15, 3_000
HIT_MARGIN_BYTES = 200
SMALLEST_GAP_BYTES = 300  # The control that offers less would take more room than the text.


@dataclass(frozen=True, slots=True)
class Gap:
    start: int
    end: int
    lines: int | None = None

    @property
    def size(self) -> int:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Piece:
    text: str
    gap: Gap | None = None  # What is left out after the text.


def size_of(packed: Packed) -> int:
    """Read from the frame's header, without decompressing."""
    view = memoryview(packed)
    return zstandard.frame_content_size(view[1:]) if view[:1] == ZSTD else len(view) - 1


def blocks_of(packed: Packed) -> Iterator[bytes]:
    stream = _stream(packed)
    while block := stream.read(PIECE_BYTES):
        yield block


def piece_of(packed: Packed, start: int = 0, end: int | None = None) -> Piece:
    """The next piece of a range, ending with a whole line where it can. Decompresses no further than that."""
    size, stream = size_of(packed), _stream(packed)
    end = size if end is None else min(end, size)
    stream.seek(min(start, size))
    data = stream.read(max(0, min(PIECE_BYTES + 1, end - start)))
    if len(data) <= PIECE_BYTES:
        return Piece(data.decode(errors="replace"))
    cut = data.rfind(b"\n", PIECE_BYTES // 2, PIECE_BYTES) + 1 or _character_start(data, PIECE_BYTES)
    return Piece(data[:cut].decode(errors="replace"), Gap(start + cut, end))


def preview_of(packed: Packed, words: re.Pattern[str] | None = None) -> list[Piece]:
    """The first and last lines, and those around the first place between them where the words occur."""
    data = unpack(packed)
    head_end = len(b"".join(data[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES]))
    tail_start = len(data) - len(b"".join(data[-TAIL_BYTES:].splitlines(keepends=True)[-TAIL_LINES:]))
    head_end, tail_start = _character_start(data, head_end), _character_start(data, tail_start)
    hit = _hit_range(data, words, head_end) if words else None
    shown = [[0, head_end]]
    for start, end in sorted([*([hit] if hit else []), (tail_start, len(data))]):
        if start - shown[-1][1] < SMALLEST_GAP_BYTES and data.count(b"\n", shown[-1][1], start) < HEAD_LINES:
            shown[-1][1] = max(end, shown[-1][1])
        else:
            shown.append([start, end])
    gaps = [Gap(end, start, data.count(b"\n", end, start)) for (_, end), (start, _) in pairwise(shown)]
    return [Piece(data[start:end].decode(), gap) for (start, end), gap in zip(shown, [*gaps, None], strict=True)]


def _hit_range(data: bytes, words: re.Pattern[str], head_end: int) -> tuple[int, int] | None:
    text = data.decode()
    hit = words.search(text, max(0, len(data[:head_end].decode()) - HIT_MARGIN_BYTES))
    while hit and len(text[: hit.end()].encode()) <= head_end:
        hit = words.search(text, hit.end())
    if not hit:
        return None
    first = len(text[: hit.start()].encode())
    last = first + len(hit[0].encode())
    start, end = max(0, first - HIT_MARGIN_BYTES), min(len(data), last + HIT_MARGIN_BYTES)
    start, end = data.find(b"\n", start, first) + 1 or start, data.rfind(b"\n", last, end) + 1 or end
    return _character_start(data, start), _character_start(data, end)


def _character_start(data: bytes, offset: int) -> int:
    while 0 < offset < len(data) and data[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset


def _stream(packed: Packed) -> IO[bytes]:
    view = memoryview(packed)
    return zstandard.ZstdDecompressor().stream_reader(view[1:]) if view[:1] == ZSTD else io.BytesIO(view[1:])
