"""A prompt's own time: it starts at the prompt, and stands still while the agent is waiting or idle."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from apps.core.times import to_ms
from apps.lib.intervals import Period, merged
from apps.sessions.models import Session
from apps.traces.timeline import IDLE_MS, gaps_between
from apps.traces.turns import Turn


class Pause(NamedTuple):
    start: int
    end: int
    kind: Literal["waiting", "idle"]

    @property
    def length_ms(self) -> int:
        return self.end - self.start


class Clock:
    """Turns moments into readings: the milliseconds since `start`, without the pauses."""

    def __init__(self, start: int, end: int, pauses: Iterable[Pause] = ()) -> None:
        self.start = start
        self.end = end
        self.pauses = sorted(pauses)
        self._skipped = [0]  # The length of the first so many pauses.
        for pause in self.pauses:
            self._skipped.append(self._skipped[-1] + pause.length_ms)
        self.length_ms = max(1, self.reading(end))

    def pauses_before(self, moment: int) -> int:
        """Count the pauses that are over at this moment."""
        return bisect_right(self.pauses, moment, key=lambda pause: pause.end)

    def reading(self, moment: int) -> int:
        passed = self.pauses_before(moment)
        if passed < len(self.pauses):
            moment = min(moment, self.pauses[passed].start)
        return moment - self.start - self._skipped[passed]


def clock_of(turn: Turn) -> Clock | None:
    """Make a turn's clock, if it has times. It runs on while anything works: a call beside a wait, or a subagent."""
    subagents = list(filter(None, map(working_period, turn.subagents)))
    waits = []
    work = list(subagents)
    for span in turn.spans:
        if span.start_ms is not None:
            work_start = span.start_ms + (span.waiting_ms or 0)
            waits.append((span.start_ms, work_start))
            work.append((work_start, work_start + (span.duration_ms or 0)))
    if not waits:
        return None
    idle = []
    for gap in gaps_between(turn.spans):
        if gap.is_idle and gap.before.start_ms:
            idle.append((gap.before.start_ms - gap.length_ms, gap.before.start_ms))
    pauses = [Pause(start, end, "waiting") for start, end in _without(waits, work)]
    pauses += [Pause(start, end, "idle") for start, end in _without(idle, subagents)]
    moments = [moment for period in waits + work for moment in period]
    return Clock(min(moments), max(moments), pauses)


def working_period(subagent: Session) -> Period | None:
    """Return when a subagent worked, unless it mostly stood still itself, as one does that is resumed much later."""
    if not (subagent.started_at and subagent.ended_at):
        return None
    start = to_ms(subagent.started_at)
    end = to_ms(subagent.ended_at)
    if end - start > 2 * (subagent.active_ms or 0) + IDLE_MS:
        return None
    return start, end


def _without(periods: Sequence[Period], holes: Sequence[Period]) -> list[Period]:
    """Return the stretches that some period covers and no hole does, in order."""
    holes = merged(holes)
    rest = []
    for start, end in merged(periods):
        at = bisect_right(holes, start, key=lambda hole: hole[1])
        while at < len(holes) and holes[at][0] < end:
            rest.append((start, holes[at][0]))
            start = holes[at][1]
            at += 1
        rest.append((start, end))
    return [(start, end) for start, end in rest if start < end]
