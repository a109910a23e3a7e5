"""Where a session can be cut for the next reading: after a snapshot, and after the logged turns that it holds.

The two sides of such a seam can be woven apart as long as no logged step on one side matches a step on the other.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from apps.lib.hashing import digest
from apps.stores.formats.vtcode.events import Turn
from apps.stores.formats.vtcode.snapshots import Snapshot
from apps.stores.formats.vtcode.transcript import signature
from apps.stores.reading.jsonl import Object
from apps.stores.records import Kind, Step

SEAMS_TRIED = 5


class Earlier(Struct):
    """What a resumed reading knows of the side before the seam."""

    paths: list[str] = []  # Of the snapshots, in order. The last is read again, for the next to be compared with.
    metadata: list[Object] = []  # Of the history files.
    logs: list[str] = []
    settings: list[str] = []  # Those of the session archive on which steps and requests depend.
    outcome: str = ""
    logged_requests: int = 0
    uses_log: bool = False  # For its requests.
    has_requests: bool = False
    unlogged: set[int] = set()  # The snapshots' steps that a later event could still match.
    sought: set[int] = set()  # What the log's steps looked for in vain.


class Seam(NamedTuple):
    snapshot: Snapshot
    steps: int  # Of the snapshots, before it.
    turns: int
    woven: int  # Those steps, and the ones that only these turns have.


def find_seam(cuts: Sequence[tuple[Snapshot, int]], turns: Sequence[Turn]) -> Seam | None:
    """The latest. A cut is a snapshot with the number of steps up to its end."""
    for snapshot, steps in reversed(cuts[-SEAMS_TRIED:]):
        sides = [[place < steps for place in turn.places if place is not None] for turn in turns]
        count = max((number for number, before in enumerate(sides, 1) if any(before)), default=0)
        if count < len(turns) and all(map(all, sides[:count])) and not _starts_unplaced(turns[count:]):
            return Seam(snapshot, steps, count, steps + sum(turn.places.count(None) for turn in turns[:count]))
    return None


def holds(earlier: Earlier, steps: Sequence[Step], turns: Sequence[Turn]) -> bool:
    """Whether these steps and turns, which follow a seam, leave what is before it alone."""
    keys = (_name(step.key) for turn in turns for step in turn.steps if step.key)
    return (
        not _starts_unplaced(turns)
        and earlier.unlogged.isdisjoint([*keys, *_sought(steps, turns, found_too=True)])
        and not (earlier.sought and earlier.sought.intersection(_name(step.key or signature(step)) for step in steps))
    )


def note_loose_ends(earlier: Earlier, seam: Seam, steps: Sequence[Step], turns: Sequence[Turn]) -> None:
    places = {place for turn in turns[: seam.turns] for place in turn.places if place is not None}
    prompts = (place for place in range(max(places, default=0), 0, -1) if steps[place].kind == Kind.PROMPT)
    passed = next(prompts, 0)
    earlier.sought.update(_sought(steps, turns[: seam.turns], found_too=False))
    earlier.unlogged.update(
        _name(step.key or signature(step))
        for place, step in enumerate(steps[: seam.steps])
        if place not in places
        and (step.kind in (Kind.CALL, Kind.THINKING) or (step.kind == Kind.REPLY and place >= passed))
    )


def _sought(steps: Sequence[Step], turns: Sequence[Turn], *, found_too: bool) -> Iterator[int]:
    """A logged step is looked for by its id, and failing that by its content."""
    for turn in turns:
        for logged, place in zip(turn.steps, turn.places, strict=True):
            if logged.key and place is not None and steps[place].key == logged.key:
                continue
            if logged.key:
                yield _name(logged.key)
            if place is None or found_too:
                yield _name(signature(logged))


def _starts_unplaced(turns: Sequence[Turn]) -> bool:
    """Turns that no snapshot holds follow the turn before them, once a later turn is held."""
    are_held = [turn.places.count(None) < len(turn.places) for turn in turns if turn.steps]
    return any(are_held) and not are_held[0]


def _name(identity: object) -> int:
    return digest(repr(identity).encode())
