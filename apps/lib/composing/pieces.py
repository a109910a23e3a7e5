"""The stretches of a file that its edits have shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from apps.lib.aligning import Aligner
from apps.lib.composing.operations import lines_of, text_of

CONTEXT_LINES = 3


@dataclass(frozen=True)
class Piece:
    old: list[str]  # Before the first edit.
    new: list[str]  # After the latest.
    start: int | None = None  # From 0, before the first edit. None: its place is unknown.
    is_ragged: bool = False  # It may start and end inside a line.

    @cached_property
    def old_text(self) -> str:
        return "\n".join(self.old) if self.is_ragged else text_of(self.old)

    @cached_property
    def new_text(self) -> str:
        return "\n".join(self.new) if self.is_ragged else text_of(self.new)

    @property
    def growth(self) -> int:
        return len(self.new) - len(self.old)


def diff_of(pieces: list[Piece]) -> str:
    """Return unified hunks. Those of a piece whose place is unknown start with a bare `@@`."""
    lines: list[str] = []
    growth = 0
    for piece in pieces:
        lines += _hunks(piece, growth)
        growth += piece.growth
    return "\n".join(lines)


def _hunks(piece: Piece, growth: int) -> Iterator[str]:
    old = lines_of(piece.old_text)
    new = lines_of(piece.new_text)
    if old == new:
        return
    for changes in Aligner(old, new, autojunk=False).get_grouped_opcodes(CONTEXT_LINES):
        _, old_start, _, new_start, _ = changes[0]
        _, _, old_end, _, new_end = changes[-1]
        if piece.start is None:
            yield "@@"
        else:
            old_span = _span(piece.start + old_start, old_end - old_start)
            new_span = _span(piece.start + growth + new_start, new_end - new_start)
            yield f"@@ -{old_span} +{new_span} @@"
        for tag, old_start, old_end, new_start, new_end in changes:
            if tag == "equal":
                yield from (f" {line}" for line in old[old_start:old_end])
            else:
                yield from (f"-{line}" for line in old[old_start:old_end])
                yield from (f"+{line}" for line in new[new_start:new_end])


def _span(start: int, count: int) -> str:
    return f"{start + 1},{count}" if count else f"{start},0"
