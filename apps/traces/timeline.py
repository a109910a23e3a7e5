"""Where a session's time went. This reads every step and request, so it reads only numbers and keeps plain tuples."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from apps.core.bulk import select
from apps.lib.errors import Invalid
from apps.sessions.ids import MAX_NUMBER, id_range
from apps.sessions.models import Session, Step
from apps.stores.records import Kind
from apps.usage.models import Request

IDLE_MS = 60_000  # A longer pause with nothing running is taken for waiting, as is any pause before a prompt.
SORTS = ("order", "slowest")

# What a row is to the trace. The first four are spans.
OPENS_TURN, MODEL, CALL, OTHER, NO_SPAN, LEFT_OUT = range(6)
PROMPT_KINDS = (Kind.PROMPT, Kind.TASK, Kind.COMMAND)

# A span's role, start, duration, step and request, the last two by id. A request's step is the first that it produced.
Mark = tuple[int, int | None, int | None, int | None, int | None]
_StepRow = tuple[int, int | None, int | None, int, int | None]  # Likewise, but ending in the request's number.

_PROMPTS = ", ".join(f"'{kind}'" for kind in PROMPT_KINDS)
_STEPS = f"""
    SELECT CASE
        WHEN inherited OR gone THEN {LEFT_OUT}
        WHEN kind = '{Kind.CALL}' THEN {CALL}
        WHEN kind IN ({_PROMPTS}) AND NOT steer AND depth = 0 THEN {OPENS_TURN}
        WHEN kind IN ({_PROMPTS}, '{Kind.COMPACTION}', '{Kind.NOTICE}') OR duration_ms IS NOT NULL THEN {OTHER}
        ELSE {NO_SPAN}
    END, at_ms, duration_ms, id, request_number
    FROM {Step._meta.db_table} WHERE id BETWEEN %s AND %s ORDER BY id
"""
_REQUESTS = f"""
    SELECT id, at_ms - COALESCE(duration_ms, 0), duration_ms
    FROM {Request._meta.db_table} WHERE id BETWEEN %s AND %s AND NOT inherited ORDER BY id
"""


class Timing(StrEnum):
    TIMELINE = "timeline"  # Spans have their place in time.
    DURATIONS = "durations"  # How long they took is known, but not when.
    ORDER = "order"


@dataclass(slots=True)
class Timeline:
    marks: list[Mark]
    turn_starts: list[int]  # Where in `marks` each prompt is.
    left_out: int  # Steps that are inherited or gone, and so in none of the session's figures.
    timing: Timing = Timing.ORDER
    active_ms: int | None = None
    model_ms: int | None = None  # While no call was running, so that it and tool_ms add up to active_ms.
    tool_ms: int | None = None
    idle_ms: int | None = None
    unknown_ms: int | None = None  # Short pauses that no span accounts for.
    stop_reason: str | None = None
    idle_periods: dict[int, tuple[int, int]] = field(
        default_factory=dict
    )  # By the mark that ended each, in time order.

    def turn_at(self, index: int) -> int:
        """0 before the first prompt."""
        return bisect_right(self.turn_starts, index)

    def extent_of(self, turn: int) -> slice:
        start = self.turn_starts[turn - 1] if turn else 0
        return slice(start, self.turn_starts[turn] if turn < len(self.turn_starts) else len(self.marks))

    def indexes(self, sort: str) -> Sequence[int]:
        """`slowest` leaves out the spans whose duration is unknown."""
        if sort not in SORTS:
            raise Invalid("sort", f"Give one of {', '.join(SORTS)}.")
        if sort == "order":
            return range(len(self.marks))
        durations = {index: mark[2] for index, mark in enumerate(self.marks) if mark[2] is not None}
        return sorted(durations, key=durations.__getitem__, reverse=True)


def timeline_of(session: Session) -> Timeline:
    steps = select(_STEPS, id_range(session.pk))
    own = [step for step in steps if step[0] != LEFT_OUT]
    marks = _marks(own, select(_REQUESTS, id_range(session.pk)))
    turn_starts = [index for index, mark in enumerate(marks) if mark[0] == OPENS_TURN]
    timeline = Timeline(marks, turn_starts, left_out=len(steps) - len(own))
    if last := next((mark[4] for mark in reversed(marks) if mark[0] == MODEL), None):
        timeline.stop_reason = Request.objects.filter(pk=last).values_list("stop_reason", flat=True).first() or None
    _measure(timeline)
    return timeline


def elapsed_ms(marks: Sequence[Mark]) -> int | None:
    """Overlapping spans count once. Those with no start are taken not to overlap."""
    unplaced = [duration for _, start, duration, _, _ in marks if start is None and duration is not None]
    placed = [(start, duration) for _, start, duration, _, _ in marks if start is not None and duration is not None]
    total, reached = sum(unplaced), 0
    for start, duration in sorted(placed):
        if (end := start + duration) > reached:
            total, reached = total + end - (start if start > reached else reached), end
    return total if placed or unplaced else None


def _marks(steps: Sequence[_StepRow], requests: Sequence[tuple[int, int | None, int | None]]) -> list[Mark]:
    """A request comes before its first step. One that produced no step goes by its time, or else last."""
    waiting = {request[0] & MAX_NUMBER: request for request in requests}
    unlinked = [waiting[number] for number in sorted(waiting.keys() - {step[4] for step in steps})]
    unlinked.sort(key=lambda request: (request[1] is None, request[1] or 0))
    loose: list[Mark] = [(MODEL, start, duration, None, pk) for pk, start, duration in reversed(unlinked)]
    marks: list[Mark] = []
    for role, at_ms, duration_ms, pk, number in steps:
        while loose and at_ms and (loose[-1][1] or at_ms) < at_ms:
            marks.append(loose.pop())
        if number is not None and (request := waiting.pop(number, None)):
            marks.append((MODEL, request[1], request[2], pk, request[0]))
        if role != NO_SPAN:
            marks.append((role, at_ms, duration_ms, pk, None))
    return marks + loose[::-1]


def _measure(timeline: Timeline) -> None:
    marks = timeline.marks
    timeline.active_ms = elapsed_ms(marks)
    timeline.tool_ms = elapsed_ms([mark for mark in marks if mark[0] == CALL])
    if any(mark[0] == MODEL and mark[2] is not None for mark in marks):
        timeline.model_ms = (timeline.active_ms or 0) - (timeline.tool_ms or 0)
    # Of spans that start together, a prompt comes first, and takes the pause before them.
    placed = sorted(
        [
            (start, role != OPENS_TURN, index, duration)
            for index, (role, start, duration, _, _) in enumerate(marks)
            if start is not None
        ]
    )
    if timeline.active_ms is not None and all(duration is None for *_, duration in placed):
        timeline.timing = Timing.DURATIONS
    elif any(duration or start != placed[0][0] for start, *_, duration in placed):
        timeline.timing = Timing.TIMELINE
        _find_pauses(timeline, placed)


def _find_pauses(timeline: Timeline, placed: Sequence[tuple[int, bool, int, int | None]]) -> None:
    reached, idle_ms, unknown_ms = placed[0][0], 0, 0
    for start, is_mid_turn, index, duration in placed:
        pause = start - reached
        if pause > (IDLE_MS if is_mid_turn else 0):
            timeline.idle_periods[index] = (reached, start)
            idle_ms += pause
        elif pause > 0:
            unknown_ms += pause
        if (end := start + (duration or 0)) > reached:
            reached = end
    timeline.idle_ms, timeline.unknown_ms = idle_ms, unknown_ms
