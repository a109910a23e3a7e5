"""The steps and requests that a reading has made so far, and the line that it is at.

Whatever changes an earlier step must call `tail.reach_back`, so that no reading resumes between the two lines.
"""

import zlib
from typing import Any

from apps.stores.formats.claude_code.header import Header
from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.values import as_flag, as_text, as_time
from apps.stores.records import Kind, Origin, Request, Step


class Draft:
    """Steps are only ever appended to `steps`, so a position in it stays true until `finished_steps`."""

    def __init__(self, tail: Tail[Header], *, is_subagent: bool) -> None:
        self.tail = tail
        self.header = tail.state
        self.is_subagent = is_subagent
        self.steps: list[Step] = []
        self.requests: list[Request] = []
        self.keys = Keys()  # Nearly all are ids, so a resumed reading need not know the earlier ones.
        self.line = TranscriptLine()
        self.origin = Origin("")
        self.at: int | None = None
        self._withdrawn: set[int] = set()
        self._followers: dict[int, int] = {}  # By position, the later step that is shown right after it.

    @property
    def line_number(self) -> int:
        return self.origin.line or 0

    def move_to(self, line: TranscriptLine, origin: Origin) -> None:
        self.line = line
        self.origin = origin
        self.at = as_time(line.timestamp)

    def step(self, kind: Kind, text: str = "", native_id: str = "", **fields: Any) -> Step:
        native_id = native_id or as_text(self.line.uuid)
        key = self.keys.native(native_id) if native_id else self.keys.of(kind, text)
        step = Step(key, kind, text, at=self.at, origins=[self.origin], **fields)
        if as_flag(self.line.is_sidechain) and not self.is_subagent:
            step.depth = 1
        self.steps.append(step)
        return step

    def withdraw(self, position: int) -> None:
        self.tail.reach_back(position)
        self._withdrawn.add(position)

    def move_last_behind(self, position: int) -> None:
        self.tail.reach_back(position)
        self._followers[position] = len(self.steps) - 1

    def revise_request(self, position: int) -> Request:
        """Return a request that has no steps, and drop the marks after it."""
        while self.tail.marks and self.tail.marks[-1].requests > position:
            self.tail.marks.pop()
        return self.requests[position]

    def mark_here(self) -> None:
        self.tail.marks.append(Mark(self.origin, len(self.steps), len(self.requests), self.header.asked_at))

    def require_first_line(self, first_lines: dict[int, int], text: str) -> None:
        """Make sure that the first line with this text is in the reading, since the present one may pair with it."""
        first_line = first_lines.setdefault(zlib.crc32(text.encode(errors="replace")), self.line_number)
        if self.tail.resumed:
            self.tail.require(first_line >= self.tail.resumed.line)

    def finished_steps(self) -> list[Step]:
        elsewhere = self._withdrawn | set(self._followers.values())
        steps = []
        for position, step in enumerate(self.steps):
            if position not in elsewhere:
                steps.append(step)
            if position in self._followers:
                steps.append(self.steps[self._followers[position]])
        return steps

    def finished_mark(self, mark: Mark) -> Mark:
        """Return the mark as it stands among the finished steps."""
        return mark._replace(steps=mark.steps - sum(position < mark.steps for position in self._withdrawn))
