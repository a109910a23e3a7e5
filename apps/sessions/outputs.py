"""A call's output, a piece at a time. Offsets and sizes are in bytes of UTF-8."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO, NamedTuple

import zstandard

from apps.stores.packing import ZSTD, unpack

Packed = bytes | memoryview

PIECE_BYTES = 64 * 1024
HEAD_LINES, HEAD_BYTES = 5, 1_000
TAIL_LINES, TAIL_BYTES = 15, 3_000
HIT_MARGIN_BYTES = 200
MAX_UNPACKED_BYTES = 256 * 1024  # A larger output is never in memory all at once.
SMALLEST_GAP_BYTES = 300  # The control that offers less would take more room than the text.
ERROR_OPENS, ERROR_CLOSES = "<tool_use_error>", "</tool_use_error>"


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


class _Excerpt(NamedTuple):
    start: int
    data: bytes
    lines_before: int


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
    if size_of(packed) > MAX_UNPACKED_BYTES:
        return list(_pieces(_excerpts(packed, words)))
    data = unpack(packed)
    head_end, tail_start = _head_end(data), _tail_start(data)
    hit = _hit_range(data, words, head_end) if words else None
    shown = [[0, head_end]]
    for start, end in sorted([*([hit] if hit else []), (tail_start, len(data))]):
        if start - shown[-1][1] < SMALLEST_GAP_BYTES and data.count(b"\n", shown[-1][1], start) < HEAD_LINES:
            shown[-1][1] = max(end, shown[-1][1])
        else:
            shown.append([start, end])
    gaps = [Gap(end, start, data.count(b"\n", end, start)) for (_, end), (start, _) in pairwise(shown)]
    return [Piece(data[start:end].decode(), gap) for (start, end), gap in zip(shown, [*gaps, None], strict=True)]


def unwrapped(pieces: list[Piece]) -> list[Piece]:
    """A preview without the tags that Claude Code puts around an error for the model's sake."""
    if not pieces[0].text.startswith(ERROR_OPENS):
        return pieces
    bare = [replace(piece, text=piece.text.replace(ERROR_CLOSES, "", 1)) for piece in pieces]
    return [replace(bare[0], text=bare[0].text.removeprefix(ERROR_OPENS)), *bare[1:]]


def unwrapped_text(output: str) -> str:
    return unwrapped([Piece(output)])[0].text


def _excerpts(packed: Packed, words: re.Pattern[str] | None) -> Iterator[_Excerpt]:
    """The head, the first hit and the tail, in one pass. A zstd frame cannot be read from its end."""
    data, offset, lines, head_end = b"", 0, 0, None

    def excerpt(start: int, end: int) -> _Excerpt:
        return _Excerpt(offset + start, data[start:end], lines + data.count(b"\n", 0, start))

    for block in blocks_of(packed):
        passed = _character_start(data, max(0, len(data) - TAIL_BYTES))
        data, offset, lines = data[passed:] + block, offset + passed, lines + data.count(b"\n", 0, passed)
        if head_end is None:
            yield excerpt(0, head_end := _head_end(data))
        whole_characters = data[: _character_start(data, len(data) - 1)]
        if words and (hit := _hit_range(whole_characters, words, max(0, head_end - offset))):
            yield excerpt(*hit)
            words = None
    yield excerpt(_tail_start(data), len(data))


def _pieces(excerpts: Iterator[_Excerpt]) -> Iterator[Piece]:
    held, *others = sorted(excerpts)
    for following in others:
        end = held.start + len(held.data)
        if following.start <= end:
            held = held._replace(data=held.data + following.data[end - following.start :])
        else:
            lines = following.lines_before - held.lines_before - held.data.count(b"\n")
            yield Piece(held.data.decode(), Gap(end, following.start, lines))
            held = following
    yield Piece(held.data.decode())


def _head_end(data: bytes) -> int:
    return _character_start(data, len(b"".join(data[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES])))


def _tail_start(data: bytes) -> int:
    tail = b"".join(data[-TAIL_BYTES:].splitlines(keepends=True)[-TAIL_LINES:])
    return _character_start(data, len(data) - len(tail))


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
    if view[:1] == ZSTD and size_of(view) > PIECE_BYTES:
        return zstandard.ZstdDecompressor().stream_reader(view[1:])
    return io.BytesIO(unpack(view))
