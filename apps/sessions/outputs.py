"""A call's output, a piece at a time. Offsets and sizes are in bytes of UTF-8."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import IO, NamedTuple

import zstandard

from apps.lib.packing import ZSTD, unpack
from apps.sessions.marking import Term, Terms

Packed = bytes | memoryview

PIECE_BYTES = 64 * 1024
HEAD_LINES = 5
HEAD_BYTES = 1_000
TAIL_LINES = 15
TAIL_BYTES = 3_000
HIT_MARGIN_BYTES = 200
SMALLEST_GAP_BYTES = 300  # The control that offers less would take more room than the text.
ERROR_OPENS = "<tool_use_error>"
ERROR_CLOSES = "</tool_use_error>"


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

    @property
    def end(self) -> int:
        return self.start + len(self.data)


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
    size = size_of(packed)
    stream = _stream(packed)
    end = size if end is None else min(end, size)
    stream.seek(min(start, size))
    data = stream.read(max(0, min(PIECE_BYTES + 1, end - start)))
    if len(data) <= PIECE_BYTES:
        return Piece(data.decode(errors="replace"))
    cut = data.rfind(b"\n", PIECE_BYTES // 2, PIECE_BYTES) + 1 or _character_start(data, PIECE_BYTES)
    return Piece(data[:cut].decode(errors="replace"), Gap(start + cut, end))


def preview_of(packed: Packed, terms: Terms = ()) -> list[Piece]:
    """Pick the first and last lines, and those around the first place between them where each term occurs."""
    held, *others = sorted(_excerpts(packed, terms))
    pieces = []
    for following in others:
        lines = following.lines_before - held.lines_before - held.data.count(b"\n")
        gap = Gap(held.end, following.start, lines)
        if gap.size <= 0:
            held = held._replace(data=held.data + following.data[-gap.size :])
        elif gap.size < SMALLEST_GAP_BYTES and lines < HEAD_LINES:
            between = piece_of(packed, gap.start, gap.end).text.encode()
            held = held._replace(data=held.data + between + following.data)
        else:
            pieces.append(Piece(held.data.decode(), gap))
            held = following
    return [*pieces, Piece(held.data.decode())]


def unwrapped(pieces: list[Piece]) -> list[Piece]:
    """Remove from a preview the tags that an agent puts around an error for the model's sake."""
    if not pieces[0].text.startswith(ERROR_OPENS):
        return pieces
    bare = [replace(piece, text=piece.text.replace(ERROR_CLOSES, "", 1)) for piece in pieces]
    return [replace(bare[0], text=bare[0].text.removeprefix(ERROR_OPENS)), *bare[1:]]


def unwrapped_text(output: str) -> str:
    return unwrapped([Piece(output)])[0].text


def _excerpts(packed: Packed, terms: Terms) -> Iterator[_Excerpt]:
    """Find the head, each term's first hit and the tail in one pass, so that no output is in memory whole."""
    data = b""  # The latest block, after the end of the one before it.
    offset = 0  # Of `data` in the output, in bytes and in lines.
    lines = 0
    head_end = 0
    missing = list(terms)

    def excerpt(start: int, end: int) -> _Excerpt:
        return _Excerpt(offset + start, data[start:end], lines + data.count(b"\n", 0, start))

    for number, block in enumerate(blocks_of(packed)):
        passed = _character_start(data, max(0, len(data) - TAIL_BYTES))
        offset += passed
        lines += data.count(b"\n", 0, passed)
        data = data[passed:] + block
        if number == 0:
            head_end = _head_end(data)
            yield excerpt(0, head_end)
        for term in list(missing):
            if hit := _hit_range(data, term, max(0, head_end - offset)):
                yield excerpt(*hit)
                missing.remove(term)
    yield excerpt(_tail_start(data), len(data))


def _head_end(data: bytes) -> int:
    return _character_start(data, len(b"".join(data[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES])))


def _tail_start(data: bytes) -> int:
    tail = b"".join(data[-TAIL_BYTES:].splitlines(keepends=True)[-TAIL_LINES:])
    return _character_start(data, len(data) - len(tail))


def _hit_range(data: bytes, term: Term, head_end: int) -> tuple[int, int] | None:
    text = data.decode(errors="ignore")  # A block may end inside a character.
    head_length = len(data[:head_end].decode())
    hit = next((span for span in term.spans_in(text) if span[1] > head_length), None)
    if not hit:
        return None
    first, last = (len(text[:offset].encode()) for offset in hit)
    start = max(0, first - HIT_MARGIN_BYTES)
    end = min(len(text.encode()), last + HIT_MARGIN_BYTES)
    # With whole lines, where the margins hold a line's end.
    start = data.find(b"\n", start, first) + 1 or start
    end = data.rfind(b"\n", last, end) + 1 or end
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
