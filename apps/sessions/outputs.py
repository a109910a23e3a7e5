"""A call's output, a piece at a time. Offsets and sizes are in bytes of UTF-8."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import IO, NamedTuple

import zstandard

from apps.lib.packing import ZSTD, unpack
from apps.sessions.marking import Term, Terms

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


def preview_of(packed: Packed, terms: Terms = ()) -> list[Piece]:
    """The first and last lines, and those around the first place between them where each term occurs."""
    if size_of(packed) > MAX_UNPACKED_BYTES:
        return list(_pieces(_excerpts(packed, terms)))
    data = unpack(packed)
    head_end, tail_start = _head_end(data), _tail_start(data)
    hits = [_hit_range(data, term, head_end) for term in terms]
    shown = [[0, head_end]]
    for start, end in sorted([*filter(None, hits), (tail_start, len(data))]):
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


def _excerpts(packed: Packed, terms: Terms) -> Iterator[_Excerpt]:
    """The head, each term's first hit and the tail, in one pass. A zstd frame cannot be read from its end."""
    data, offset, lines, head_end = b"", 0, 0, None
    missing = list(terms)

    def excerpt(start: int, end: int) -> _Excerpt:
        return _Excerpt(offset + start, data[start:end], lines + data.count(b"\n", 0, start))

    for block in blocks_of(packed):
        passed = _character_start(data, max(0, len(data) - TAIL_BYTES))
        data, offset, lines = data[passed:] + block, offset + passed, lines + data.count(b"\n", 0, passed)
        if head_end is None:
            yield excerpt(0, head_end := _head_end(data))
        whole_characters = data[: _character_start(data, len(data) - 1)]
        for term in list(missing):
            if hit := _hit_range(whole_characters, term, max(0, head_end - offset)):
                yield excerpt(*hit)
                missing.remove(term)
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


def _hit_range(data: bytes, term: Term, head_end: int) -> tuple[int, int] | None:
    text = data.decode()
    head_length = len(data[:head_end].decode())
    hit = next((span for span in term.spans_in(text) if span[1] > head_length), None)
    if not hit:
        return None
    first, last = (len(text[:offset].encode()) for offset in hit)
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
