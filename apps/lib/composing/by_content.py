"""Applying a replacement or a patch, whose place only its text tells."""

from dataclasses import replace
from os.path import commonprefix

from apps.lib.composing.operations import DoesNotCompose, Obstacle, Patch, Replace, lines_of
from apps.lib.composing.pieces import Piece

MIN_TELLING_CHARACTERS = 20  # A patch's shorter context may as well be in a part of the file that is not known.
MAX_TRIES = 200  # Of places at which two texts may overlap. Past it they are taken to.
MAX_REPLACED_CHARACTERS = 2_000_000


def with_replacement(pieces: list[Piece], change: Replace, *, is_whole: bool) -> list[Piece]:
    if change.everywhere:
        return _replaced_everywhere(pieces, change, is_whole=is_whole)
    index = _holder(pieces, change.old, lead="")
    if index is not None:
        return _replaced_in(pieces, index, change, lead="")
    fresh = Piece(change.old.split("\n"), change.new.split("\n"), is_ragged=True)
    _check_apart(pieces, fresh, is_whole=is_whole)
    return [*pieces, fresh]


def with_patch(pieces: list[Piece], patch: Patch, *, is_whole: bool) -> list[Piece]:
    """Apply each hunk. It is looked for in the file as it was, since it cannot mean what another hunk adds."""
    patched = pieces
    added = []
    for hunk in patch.hunks:
        index = _holder(pieces, hunk.old, lead="\n")
        if index is None:
            fresh = Piece(lines_of(hunk.old), lines_of(hunk.new))
            _check_apart(pieces, fresh, is_whole=is_whole)
            added.append(fresh)
            continue
        is_telling = is_whole or len("".join(hunk.old.split())) >= MIN_TELLING_CHARACTERS
        if not is_telling or _holder(patched, hunk.old, lead="\n") != index:
            raise DoesNotCompose(Obstacle.UNCLEAR)
        patched = _replaced_in(patched, index, hunk, lead="\n")
    return [*patched, *added]


def _holder(pieces: list[Piece], text: str, lead: str) -> int | None:
    """Find the one piece that holds a text once. With a newline as `lead`, the text must start a line."""
    holders = []
    for index, piece in enumerate(pieces):
        known = lead + piece.new_text
        first = known.find(lead + text)
        if first >= 0:
            holders.append(index)
            if len(holders) > 1 or known.find(lead + text, first + 1) >= 0:
                raise DoesNotCompose(Obstacle.UNCLEAR)
    return holders[0] if holders else None


def _replaced_in(pieces: list[Piece], index: int, change: Replace, lead: str) -> list[Piece]:
    piece = pieces[index]
    text = (lead + piece.new_text).replace(lead + change.old, lead + change.new).removeprefix(lead)
    if piece.is_ragged:
        new = text.split("\n")
    elif not text or text.endswith("\n"):
        new = lines_of(text)
    else:  # Its last line now runs on into one that is not known.
        raise DoesNotCompose(Obstacle.UNCLEAR)
    return [*pieces[:index], replace(piece, new=new), *pieces[index + 1 :]]


def _replaced_everywhere(pieces: list[Piece], change: Replace, *, is_whole: bool) -> list[Piece]:
    if not is_whole:
        raise DoesNotCompose(Obstacle.UNCLEAR)
    count = pieces[0].new_text.count(change.old)
    if not count:
        raise DoesNotCompose(Obstacle.CHANGED)
    if count * len(change.new) > MAX_REPLACED_CHARACTERS:
        raise DoesNotCompose(Obstacle.TOO_LARGE)
    return _replaced_in(pieces, 0, change, lead="")


def _check_apart(pieces: list[Piece], fresh: Piece, *, is_whole: bool) -> None:
    """Require that a change which is in none of the pieces can stand beside them."""
    if is_whole:
        raise DoesNotCompose(Obstacle.CHANGED)
    for piece in pieces:
        if piece.start is not None or _may_meet(piece, fresh):
            raise DoesNotCompose(Obstacle.UNCLEAR)


def _may_meet(earlier: Piece, later: Piece) -> bool:
    """Whether the text that one left and the text that the other found can overlap where either has a change."""
    lead = "" if earlier.is_ragged or later.is_ragged else "\n"
    left = lead + earlier.new_text
    found = lead + later.old_text
    if left.strip() and left in found:
        return True
    taken = lead + earlier.old_text
    put = lead + later.new_text
    # An overlap does no harm as far as both edits left their text as it was.
    below = _overlap(left, found, len(lead))
    if below and below > min(_same_at_end(left, taken), _same_at_start(found, put)):
        return True
    above = _overlap(found, left, len(lead))
    return above > 0 and above > min(_same_at_start(left, taken), _same_at_end(found, put))


def _overlap(first: str, second: str, shortest: int) -> int:
    """Return the length of the longest end of one text that starts another, if that is over `shortest`."""
    opening = second[: shortest + 1]
    start = max(0, len(first) - len(second))
    for _ in range(MAX_TRIES):
        start = first.find(opening, start)
        if start < 0 or not opening:
            return 0
        if second.startswith(first[start:]):
            break
        start += 1
    return len(first) - start


def _same_at_start(one: str, other: str) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071


def _same_at_end(one: str, other: str) -> int:
    return _same_at_start(one[::-1], other[::-1])
