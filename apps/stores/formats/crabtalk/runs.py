"""One run of the agent. The daemon writes all its messages and then all its events, so they are joined here."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import msgspec

from apps.stores.formats.crabtalk.entries import Call, call_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_count, as_objects, as_text, as_time
from apps.stores.records import Kind, Origin, Status, Step

MODEL_KINDS = (Kind.THINKING, Kind.REPLY, Kind.CALL)


@dataclass(slots=True)
class Timing:
    """A call as the events tell it."""

    call: Call
    at: int | None
    origins: list[Origin]
    ended: bool = False
    duration_ms: int | None = None
    step: Step | None = None

    def apply_to(self, step: Step) -> None:
        step.at = self.at
        step.duration_ms = self.duration_ms
        step.origins += self.origins
        if self.ended:
            step.status = Status.UNKNOWN


@dataclass(slots=True)
class Run:
    marker: Step | None = None  # Written before the messages, although the compaction came in mid-run.
    steps: list[Step] = field(default_factory=list)
    calls: list[tuple[Call, Step]] = field(default_factory=list)
    prompts: dict[str, list[Step]] = field(default_factory=dict)  # By their text as stored.
    timings: list[Timing] = field(default_factory=list)
    steers: list[tuple[Object, Origin]] = field(default_factory=list)
    running: dict[str, deque[Timing]] = field(default_factory=dict)

    @property
    def has_events(self) -> bool:
        return bool(self.timings or self.steers)

    def start_calls(self, event: Object, origin: Origin) -> None:
        started = [Timing(call_of(call), as_time(event.get("ts")), [origin]) for call in as_objects(event.get("calls"))]
        self.timings += started
        self.running.update({timing.call.id: deque() for timing in started})
        for timing in started:
            self.running[timing.call.id].append(timing)

    def end_call(self, event: Object, origin: Origin) -> None:
        if waiting := self.running.get(as_text(event.get("call_id"))):
            timing = waiting.popleft()
            timing.ended = True
            timing.duration_ms = as_count(event.get("duration_ms"))
            timing.origins.append(origin)

    def match_calls(self, *, complete: bool) -> None:
        """Give each timing its step, if a message holds the call. Ids can repeat, so equal arguments go first.

        A run loses messages from its start and events from its end, so a complete one is matched backwards.
        """
        order = slice(None, None, -1 if complete else 1)
        likenesses: list[Callable[[Call], Hashable]] = [msgspec.json.encode, lambda call: call.id]
        taken = set()
        for likeness in likenesses:
            free: dict[Hashable, deque[Step]] = defaultdict(deque)
            for call, step in self.calls[order]:
                if step.key not in taken:
                    free[likeness(call)].append(step)
            for timing in self.timings[order]:
                steps = free.get(likeness(timing.call))
                if steps and not timing.step:
                    timing.step = steps.popleft()
                    taken.add(timing.step.key)

    def last_answer(self) -> list[Step]:
        """Return the model's steps since the last prompt. Any before it are from runs that wrote no events."""
        answer = []
        for step in reversed(self.steps):
            if step.kind in (Kind.PROMPT, Kind.TASK) and not step.steer:
                break
            is_of_guest = step.kind is Kind.REPLY and step.name
            if step.kind in MODEL_KINDS and not is_of_guest:
                answer.append(step)
        return answer[::-1]

    def in_order(self, only_in_events: list[Step]) -> list[Step]:
        """Return all the steps, with those whose messages were lost put back where they happened."""
        lost = deque(sorted(only_in_events, key=lambda step: step.at or 0))
        if self.marker:
            return [*lost, self.marker, *self.steps]
        ordered = []
        for step in self.steps:
            while lost and step.at and (lost[0].at or 0) < step.at:
                ordered.append(lost.popleft())
            ordered.append(step)
        return [*ordered, *lost]
