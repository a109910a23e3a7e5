"""Pairing a thread's calls with their outputs and events, and finding the time in which they waited for a person."""

from dataclasses import dataclass

from apps.stores.formats.codex import tools
from apps.stores.formats.codex.outputs import Output, as_exit_code
from apps.stores.formats.codex.processes import Process
from apps.stores.formats.codex.state import ResumeState, Seen
from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import as_text, as_time, dig, elapsed
from apps.stores.records import Origin, Status, Step


@dataclass(slots=True, eq=False)
class Call:
    step: Step
    position: int  # Among the steps.
    ended_at: int | None = None  # The time of the first line that says so.
    work_ms: int = 0  # How long it had worked by then.
    event: Object | None = None  # One that ended it before its output was written.
    process: Process | None = None
    is_answered: bool = False


class Calls:
    def __init__(self, tail: Tail[ResumeState], seen: Seen, steps: list[Step]) -> None:
        self.tail = tail
        self.state = tail.state.state
        self.seen = seen
        self.steps = steps
        self._calls: dict[str, Call] = {}
        self._processes: dict[str, Process] = {}
        self._turn: list[Call] = []
        self._batch: list[Call] = []  # Made together. Their outputs are written when the last has ended.

    def start_turn(self) -> None:
        self._turn = []

    def start_batch(self) -> None:
        self._batch = []

    def first_open(self) -> int:
        """Return the position of this turn's first call that later lines are likely to change."""
        for call in self._turn:
            if not call.is_answered or (call.process and not call.process.was_awaited):
                return call.position
        return len(self.steps)

    def add_last(self, call_id: str) -> None:
        """Take in the call that is the last step."""
        call = Call(self.steps[-1], len(self.steps) - 1)
        self.seen.add("call", call_id)
        self._calls[call_id] = call
        if call.step.status is not Status.UNANSWERED:
            return
        if all(each.is_answered for each in self._batch):
            self.start_batch()
        self._batch.append(call)
        self._turn.append(call)

    def add_output(self, item: Object, origin: Origin, at: int | None) -> bool:
        """Give an output to its call, and return whether there is one."""
        call = self._find(as_text(item.get("call_id")), origin)
        if not call:
            return False
        at = None if call.step.inherited else at
        output = tools.apply_output(call.step, item, at, can_ask=self._can_have_asked(call))
        self._note_end(call, at)
        call.is_answered = True
        if call.step.name == "write_stdin":
            self._add_poll(call.step, output)
        elif output.process:
            self._start_process(call, output)
        if self.state.can_ask and call in self._batch and all(each.is_answered for each in self._batch):
            _set_waiting(self._batch)
        return True

    def add_event(self, call_id: str, event: Object, origin: Origin, at: int | None) -> bool:
        """Give an event to the call that it ends, and return whether there is one."""
        call = self._find(call_id, origin)
        if not call:
            return False
        if call.process:
            _end_process(call.process, event)
            return True
        tools.apply_event(call.step, event)
        if not call.is_answered:
            call.event = event
            self._note_end(call, None if call.step.inherited else at)
        return True

    def add_scripted(self, step: Step, event: Object) -> None:
        """Fill in a call that a script made. One that was started by an earlier script ran in the background."""
        step.at = as_time(event.get("started_at_ms")) or step.at
        tools.describe_scripted(step, tools.ended_item(event))
        tools.apply_event(step, event)
        if not self._batch or (elapsed(step.at, self._batch[0].step.at) or 0) > tools.OVERHEAD_MS:
            step.duration_ms = None

    def _find(self, call_id: str, origin: Origin) -> Call | None:
        """Find the call that a line adds to, and make the line one of its origins."""
        call = self._calls.get(call_id)
        if not call:
            self.tail.require(not self.seen.has("call", call_id))
            return None
        self.tail.reach_back(call.position)
        call.step.origins.append(origin)
        return call

    def _can_have_asked(self, call: Call) -> bool:
        """Whether a call may have been before a person. One behind an interrupted call may only have been queued."""
        is_behind = any(each.step.status in (Status.INTERRUPTED, Status.DENIED) for each in self._batch)
        return self.state.can_ask and (tools.asks_approval(call.step) or not is_behind)

    def _note_end(self, call: Call, at: int | None) -> None:
        call.ended_at = call.ended_at or at
        call.work_ms = call.step.duration_ms or 0

    def _start_process(self, call: Call, output: Output) -> None:
        call.process = Process(call.step, call.position, self.state.turn, output.text)
        call.step.facts["Process"] = output.process
        self._processes[output.process] = call.process
        self.seen.add("process", output.process)
        if call.event:
            call.process.was_awaited = True
            _end_process(call.process, call.event)
        else:
            call.process.settle()

    def _add_poll(self, poll: Step, output: Output) -> None:
        process_id = str(dig(poll.arguments, "session_id"))
        process = self._processes.get(process_id)
        if not process:
            self.tail.require(not self.seen.has("process", process_id))
            return
        self.tail.reach_back(process.position)
        process.add_poll(poll, output, self.state.turn)
        process.settle()


def _end_process(process: Process, event: Object) -> None:
    item = tools.ended_item(event)
    process.recorded_ms = tools.recorded_ms(event)
    process.printed = as_text(item.get("aggregated_output"))
    if process.exit_code is None:
        process.exit_code = as_exit_code(item.get("exit_code"))
    process.settle()


def _set_waiting(batch: list[Call]) -> None:
    """Count as waiting the time before a call's end that neither its own work nor that beside it explains."""
    work_ms = sum(call.work_ms for call in batch)
    asking = [call for call in batch if call.step.status is Status.DENIED or tools.asks_approval(call.step)]
    for call in batch:
        if asking and call not in asking and not call.event:
            continue  # Only its output was held up.
        unexplained_ms = (elapsed(call.step.at, call.ended_at) or 0) - work_ms
        if unexplained_ms > tools.OVERHEAD_MS and call.step.status is not Status.DENIED:
            call.step.waiting_ms = unexplained_ms
