"""Reading only the end of a session that has grown.

As it goes, a reader marks places from which it could start again, and hands one back with the little that it must know
of what came before. Next time it starts there. Whenever it cannot be sure that this gives what a whole reading would,
it raises `NeedsEarlierLines`, and sync has it read the whole unit.
"""

from collections import Counter
from collections.abc import Iterator, Sequence, Sized
from typing import Any, Generic, NamedTuple, Self, TypeVar

import msgspec

from apps.lib.hashing import digest
from apps.lib.packing import pack, unpack
from apps.stores.format import Unit
from apps.stores.reading.files import Files
from apps.stores.reading.keys import Keys
from apps.stores.records import Origin, Problem, Reading, Resume, Session

MIN_STEPS = 20  # A session with fewer is as quickly read whole.

State = TypeVar("State", bound=msgspec.Struct)
Known = TypeVar("Known")


class NeedsEarlierLines(Exception):
    """Something before the resume point has changed, or something after it refers back."""


class Mark(NamedTuple):
    """Where a reading could start, and how much the present one had produced by then."""

    origin: Origin
    steps: int
    requests: int
    keys: int


class Marks(Generic[Known]):
    """For a log whose lines may amend earlier steps: the marks that no later line has reached back across."""

    def __init__(self) -> None:
        self._marks: list[tuple[Mark, Known]] = []

    def add(self, mark: Mark, known: Known) -> None:
        self._marks.append((mark, known))

    def reach_back(self, steps_before: int) -> None:
        while self._marks and self._marks[-1][0].steps > steps_before:
            self._marks.pop()

    def last(self, back: int = 1) -> tuple[Mark, Known] | None:
        """The mark this many from the end, or the first of fewer."""
        return self._marks[-back:][0] if self._marks else None


class Prefix(msgspec.Struct, frozen=True, array_like=True):
    """The first records of something that is rewritten whole, such as the messages of a JSON document."""

    count: int = 0
    digest: int = 0

    @classmethod
    def of(cls, records: Sequence[Any], count: int, context: object) -> Self:
        return cls(count, digest(msgspec.json.encode((records[:count], context))))


class ContinuedKeys(Keys):
    """Occurrence numbers go on from those before the resume point."""

    def __init__(self, earlier: list[str]) -> None:
        super().__init__()
        self.given = earlier
        self._seen = Counter(earlier)

    def _numbered(self, key: str) -> str:
        self.given.append(key)
        return super()._numbered(key)


class Tail(Generic[State]):
    """One reading of a unit: from its resume point if it has one, else from the start with `state`."""

    def __init__(self, unit: Unit, files: Files, state: State) -> None:
        self.unit, self.files, self.resumed = unit, files, unit.resume
        self.state = msgspec.json.decode(unpack(unit.resume.state), type=type(state)) if unit.resume else state
        self.keys = ContinuedKeys(unpack(unit.resume.keys).decode().split() if unit.resume else [])

    @property
    def first_line(self) -> int:
        return self.resumed.line if self.resumed else 1

    def require(self, condition: object) -> None:
        """What must hold for a resumed reading. A whole one needs nothing."""
        if self.resumed and not condition:
            raise NeedsEarlierLines

    def require_whole(self) -> None:
        """For what only a whole reading can deal with."""
        self.require(False)

    def lines(self, path: str) -> tuple[Iterator[bytes], int, int]:
        """What is to be read of a file that only grows, with its offset and its first line's number."""
        if not self.resumed:
            return self.files.blocks(path), 0, 1
        self.require(path == self.resumed.path and self.files.extends(path))
        return self.files.blocks(path, self.resumed.offset), self.resumed.offset, self.resumed.line

    def paths(self, ordered: list[str], besides: str = "") -> list[str]:
        """What is to be read of files that are written once each, in order. `besides` may change freely."""
        if not self.resumed:
            return ordered
        self.require(self.resumed.path in ordered)
        rest, changed = ordered[ordered.index(self.resumed.path) :], self.unit.changed - {besides}
        self.require(changed <= set(rest))
        self.require(all(self.files.extends(path) for path in changed if path in self.files.archive))
        return rest

    def skip(self, prefix: Prefix, records: Sequence[Any], context: object) -> int:
        """How many of these records need no reading. `context` is whatever else their steps depend on."""
        if self.resumed:
            self.require(prefix.count <= len(records) and prefix == Prefix.of(records, prefix.count, context))
        return prefix.count

    def mark(self, origin: Origin, steps: Sized, requests: Sized = ()) -> Mark:
        return Mark(origin, len(steps), len(requests), len(self.keys.given))

    def reading(self, session: Session, problems: list[Problem], mark: Mark | None, state: State) -> Reading:
        """`state` is as of the mark. Without a mark, the next reading starts where this one did."""
        resume = self.resumed and msgspec.structs.replace(self.resumed, requests=session.requests)
        if mark and (self.resumed or mark.steps >= MIN_STEPS):
            resume = Resume(
                mark.origin.path,
                mark.origin.offset,
                mark.origin.line or 1,
                mark.steps + (self.resumed.steps if self.resumed else 0),
                pack(msgspec.json.encode(state)),
                pack(" ".join(self.keys.given[: mark.keys]).encode()),
                session.requests[mark.requests :],
            )
        return Reading([session], problems, resumed=self.resumed, resume=resume)
