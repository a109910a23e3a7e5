"""Applying a hunk that has line numbers."""

from collections.abc import Iterator

from apps.lib.composing.operations import DoesNotCompose, Hunk, Obstacle
from apps.lib.composing.pieces import Piece

TELLING_LINES = 4  # So many equal lines in a row are taken as a sign that two places are one.


def with_hunk(pieces: list[Piece], hunk: Hunk) -> list[Piece]:
    """Join the hunk with the pieces that it touches, which must agree with it on every line that both show."""
    end = hunk.start + len(hunk.old)
    before: list[Piece] = []
    touched: list[tuple[int, Piece]] = []
    after: list[Piece] = []
    growth = 0
    for piece in pieces:
        if piece.start is None:
            raise DoesNotCompose(Obstacle.UNCLEAR)
        start_now = piece.start + growth
        growth += piece.growth
        if start_now + len(piece.new) < hunk.start:
            before.append(piece)
        elif start_now > end:
            after.append(piece)
        else:
            touched.append((start_now, piece))
    if not touched and _seems_moved(hunk, pieces):
        raise DoesNotCompose(Obstacle.UNCLEAR)
    return [*before, _joined(hunk, touched, sum(piece.growth for piece in before)), *after]


def _joined(hunk: Hunk, touched: list[tuple[int, Piece]], growth_before: int) -> Piece:
    start = min(hunk.start, touched[0][0]) if touched else hunk.start
    old: list[str] = []
    now: list[str] = []

    def fill_up_to(line: int) -> None:
        """Take from the hunk the lines that no earlier edit showed."""
        reached = start + len(now)
        if line > reached:
            unseen = hunk.old[reached - hunk.start : line - hunk.start]
            old.extend(unseen)
            now.extend(unseen)

    for start_now, piece in touched:
        fill_up_to(start_now)
        old.extend(piece.old)
        now.extend(piece.new)
    fill_up_to(hunk.start + len(hunk.old))

    place = slice(hunk.start - start, hunk.start - start + len(hunk.old))
    if now[place] != hunk.old:
        raise DoesNotCompose(Obstacle.CHANGED)
    now[place] = hunk.new
    return Piece(old, now, start - growth_before)


def _seems_moved(hunk: Hunk, pieces: list[Piece]) -> bool:
    """Whether the hunk changes lines that an earlier edit wrote, although its numbers put it elsewhere."""
    changed = set(_stretches(hunk.old)) - set(_stretches(hunk.new))
    lines = {line for stretch in changed for line in stretch}
    for piece in pieces:
        if len(lines.intersection(piece.new)) < TELLING_LINES:
            continue
        if changed.intersection(_stretches(piece.new)).difference(_stretches(piece.old)):
            return True
    return False


def _stretches(lines: list[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(lines[offset:] for offset in range(TELLING_LINES)), strict=False)
