"""Splitting a file's edits into the longest runs that compose, each with its net diff."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from apps.lib.composing.by_content import with_patch, with_replacement
from apps.lib.composing.by_number import with_hunk
from apps.lib.composing.operations import Delete, DoesNotCompose, Hunk, Obstacle, Operation, Patch, Replace, Write
from apps.lib.composing.pieces import Piece, diff_of

MAX_LINES = 20_000  # Of all the pieces of a run.
MAX_PIECES = 300


@dataclass(frozen=True)
class Net:
    """What some edits did to a file, taken together."""

    pieces: list[Piece] = field(default_factory=list)
    is_whole: bool = False  # Its one piece is the whole file.
    created: bool = False
    deleted: bool = False
    lacks_original: bool = False  # It was written or deleted whole, and what it held is not recorded.

    @cached_property
    def diff(self) -> str:
        return diff_of(self.pieces)


@dataclass
class Run:
    first: int  # The index of its first edit.
    count: int
    net: Net | None  # None: one edit, which can be shown only as it was recorded.
    obstacle: Obstacle | None  # What parts it from the run before.


def runs_of(edits: Iterable[Sequence[Operation] | None]) -> list[Run]:
    """Compose edits in order. Each is its operations, or None if the record does not tell them."""
    runs: list[Run] = []
    for index, operations in enumerate(edits):
        obstacle = None
        if runs:
            try:
                runs[-1].net = _after_edit(runs[-1].net, operations)
            except DoesNotCompose as refusal:
                obstacle = refusal.obstacle
            else:
                runs[-1].count += 1
                continue
        try:
            net = _after_edit(Net(), operations)
        except DoesNotCompose:
            net = None
        runs.append(Run(index, 1, net, obstacle))
    return runs


def _after_edit(net: Net | None, operations: Sequence[Operation] | None) -> Net:
    if net is None or operations is None:
        raise DoesNotCompose(Obstacle.UNCLEAR)
    for operation in operations:
        net = _after(net, operation)
        lines = sum(max(len(piece.old), len(piece.new)) for piece in net.pieces)
        if lines > MAX_LINES or len(net.pieces) > MAX_PIECES:
            raise DoesNotCompose(Obstacle.TOO_LARGE)
    return net


def _after(net: Net, operation: Operation) -> Net:
    if net.deleted and not isinstance(operation, Write):
        raise DoesNotCompose(Obstacle.CHANGED)
    match operation:
        case Write():
            return _after_write(net, operation)
        case Delete():
            return _after_delete(net, operation)
        case Hunk():
            if net.is_whole and operation.start + len(operation.old) > len(net.pieces[0].new):
                raise DoesNotCompose(Obstacle.CHANGED)
            pieces = with_hunk(net.pieces, operation)
        case Replace():
            pieces = with_replacement(net.pieces, operation, is_whole=net.is_whole)
        case Patch():
            pieces = with_patch(net.pieces, operation, is_whole=net.is_whole)
    return replace(net, pieces=pieces)


def _after_write(net: Net, write: Write) -> Net:
    if not net.pieces:
        whole = Piece([], write.lines, start=0)
        return Net([whole], is_whole=True, created=write.creates, lacks_original=not write.creates)
    if write.creates and not net.deleted:
        raise DoesNotCompose(Obstacle.CHANGED)
    if not net.is_whole:
        raise DoesNotCompose(Obstacle.UNCLEAR)
    return replace(net, pieces=[replace(net.pieces[0], new=write.lines)], deleted=False)


def _after_delete(net: Net, delete: Delete) -> Net:
    if net.is_whole:
        if delete.lines not in (None, net.pieces[0].new):
            raise DoesNotCompose(Obstacle.CHANGED)
        return replace(net, pieces=[replace(net.pieces[0], new=[])], deleted=True)
    if delete.lines is None:
        return Net([Piece([], [], start=0)], is_whole=True, deleted=True, lacks_original=True)
    pieces = with_hunk(net.pieces, Hunk(0, delete.lines, []))
    if len(pieces) > 1 or pieces[0].new:
        raise DoesNotCompose(Obstacle.CHANGED)
    return Net(pieces, is_whole=True, deleted=True)
