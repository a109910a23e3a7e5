"""Reading only the end of a file that has grown, for the formats that set `Format.resumes`.

As it goes, a reader marks places from which it could start again, and hands one back with the little that it must know
of what came before. Next time it starts there. Whenever it cannot be sure that this gives what a whole reading would,
it raises `NeedsEarlierLines`, and sync has it read the whole unit.
"""

from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from apps.lib.packing import pack, unpack
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Decoder, Record, T, readable_records
from apps.stores.records import Origin, Problem, Reading, Resume, Session

MIN_STEPS = 20  # A session with fewer is as quickly read whole.

State = TypeVar("State", bound=msgspec.Struct)


class NeedsEarlierLines(Exception):
    """Something before the resume point has changed, or something after it refers back."""


class Mark(NamedTuple):
    """A line at which a reading could start, with the numbers of steps and requests made before it."""

    origin: Origin
    steps: int
    requests: int
    known: Any  # Whatever the reader needs to work out its state there.


class Tail(Generic[State]):
    """One reading of a unit: from the resume point and its stored state, or else from the start with `state`."""

    def __init__(self, resume: Resume | None, files: Files, state: State) -> None:
        self.resumed = resume
        self.files = files
        self.state = msgspec.json.decode(unpack(resume.state), type=type(state)) if resume else state
        self.marks: list[Mark] = []

    def require(self, condition: object) -> None:
        """Give up a resumed reading unless the condition holds. A whole one needs nothing."""
        if self.resumed and not condition:
            raise NeedsEarlierLines

    def records(self, path: str, problems: list[Problem], decoder: Decoder[T]) -> Iterator[Record[T]]:
        """Yield the records that are still to be read."""
        start = self.resumed or Resume(path, offset=0, line=1, steps=0)
        if self.resumed:
            self.require(path == start.path and self.files.extends(path))
        blocks = self.files.blocks(path, start.offset)
        return readable_records(blocks, path, problems, decoder, start.offset, start.line)

    def reach_back(self, step_number: int) -> None:
        """Drop the marks after a step that a later line has changed, or still may."""
        while self.marks and self.marks[-1].steps > step_number:
            self.marks.pop()

    def reading(self, session: Session, problems: list[Problem], mark: Mark | None, state: State) -> Reading:
        """Finish, with `state` as it was at the mark. Without a mark, the next reading starts where this one did."""
        reading = Reading([session], problems, resumed=self.resumed)
        if mark and (self.resumed or mark.steps >= MIN_STEPS):
            earlier_steps = self.resumed.steps if self.resumed else 0
            reading.resume = Resume(
                path=mark.origin.path,
                offset=mark.origin.offset,
                line=mark.origin.line or 1,
                steps=earlier_steps + mark.steps,
                state=pack(msgspec.json.encode(state)),
                requests=session.requests[mark.requests :],
            )
        elif self.resumed:
            reading.resume = msgspec.structs.replace(self.resumed, requests=session.requests)
        return reading
