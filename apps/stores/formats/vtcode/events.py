"""The event log: tokens, cost and tool timings, and the agent's side of turns that no snapshot holds."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from apps.stores.formats.vtcode.messages import UNNAMED_TOOL, compact
from apps.stores.formats.vtcode.results import answer
from apps.stores.formats.vtcode.transcript import signature
from apps.stores.reading.jsonl import Object, read_objects, value_or_text
from apps.stores.reading.resuming import Tail
from apps.stores.reading.values import as_count, as_object, as_text, as_tokens
from apps.stores.records import Kind, Origin, Problem, Request, Status, Step, Tokens

SPOKEN = {"agent_message": Kind.REPLY, "reasoning": Kind.THINKING}


@dataclass(slots=True)
class Turn:
    after: Origin | None = None  # The line that ended the turn before.
    requests: int = 0  # How many were read before it.
    steps: list[Step] = field(default_factory=list)
    calls: dict[str, Step] = field(default_factory=dict)  # By item id.
    latencies: dict[str, deque[int]] = field(default_factory=lambda: defaultdict(deque))  # By tool.
    places: list[int | None] = field(default_factory=list)  # Of its steps among the snapshots', once woven.


class Events:
    def __init__(self, tail: Tail[Any], outcome: str, earlier_requests: int) -> None:
        self.turns = [Turn()]
        self.requests: list[Request] = []
        self.outcome = outcome
        self._tail, self._earlier_requests = tail, earlier_requests
        self._totalled = 0  # Requests that an earlier end of the thread covered.

    def read(self, path: str, problems: list[Problem]) -> None:
        blocks, offset, line = self._tail.lines(path)
        for record in read_objects(blocks, path, offset, line):
            if isinstance(record, Problem):
                self._tail.require(record.line != line)
                problems.append(record)
            elif offset and record.origin.offset == offset:
                self.turns[0].after = record.origin
            else:
                self._add(as_object(record.value.get("event")), record.origin)
        for turn in self.turns:
            for step in turn.steps:
                if step.kind == Kind.CALL and turn.latencies[step.name]:
                    step.duration_ms = turn.latencies[step.name].popleft()

    def _add(self, event: Object, origin: Origin) -> None:
        match event.get("type"):
            case "item.completed":
                self._add_item(as_object(event.get("item")), origin)
            case "turn.started":
                self.turns.append(Turn(origin, len(self.requests)))
            case "turn.completed":
                self._end_turn(event, origin)
            case "turn.failed":
                text = as_text(event.get("message")) or as_text(as_object(event.get("error")).get("message"))
                notice = Step("", Kind.NOTICE, text or "The turn failed.", status=Status.FAILED, origins=[origin])
                self.turns[-1].steps.append(notice)
                self._end_turn(event, origin)
            case "thread.completed":
                self._end_thread(event)

    def _add_item(self, item: Object, origin: Origin) -> None:
        turn, kind = self.turns[-1], as_text(item.get("type"))
        if kind in SPOKEN and as_text(item.get("text")).strip():
            turn.steps.append(Step("", SPOKEN[kind], item["text"], origins=[origin]))
        elif kind == "tool_invocation":
            arguments = item.get("arguments")
            call = Step(as_text(item.get("tool_call_id")), Kind.CALL, origins=[origin])
            call.name = as_text(item.get("tool_name")) or UNNAMED_TOOL
            call.arguments = value_or_text(arguments) if isinstance(arguments, str) else arguments
            call.status = {"failed": Status.FAILED, "completed": Status.OK}.get(
                as_text(item.get("status")), Status.UNANSWERED
            )
            turn.steps.append(call)
            turn.calls[as_text(item.get("id"))] = call
        elif kind == "tool_output" and as_text(item.get("call_id")) in turn.calls:
            self._add_output(turn.calls[as_text(item.get("call_id"))], item, origin)
        elif item.get("event") == "tool_latency_recorded" and (took := as_count(item.get("duration_ms"))) is not None:
            turn.latencies[as_text(item.get("message")).partition(" ")[0]].append(took)

    def _add_output(self, call: Step, item: Object, origin: Origin) -> None:
        output, exit_code = item.get("output") or "", item.get("exit_code")
        failed = call.status == Status.FAILED or item.get("status") == "failed" or exit_code not in (None, 0, "0")
        answer(call, output if isinstance(output, str) else compact(output), self._tail.files)
        call.origins.append(origin)
        if failed:
            call.status = Status.FAILED
        if exit_code is not None:
            call.facts["Exit code"] = exit_code

    def _end_turn(self, event: Object, origin: Origin) -> None:
        if tokens := tokens_of(event.get("usage")):
            key = self._add_request(tokens)
            for step in self.turns[-1].steps:
                step.request = key
        self.turns.append(Turn(origin, len(self.requests)))

    def _end_thread(self, event: Object) -> None:
        """Its usage is the total of the turns, so it counts only where they gave none."""
        self._tail.require_whole()
        self.outcome = as_text(event.get("subtype"))
        tokens, cost = tokens_of(event.get("usage")), as_count(event.get("total_cost_usd"), 1_000_000)
        if not self.requests and (tokens or cost is not None):
            self._add_request(tokens)
        if cost is not None and (covered := self.requests[self._totalled :]):
            for request in covered[:-1]:
                request.cost_included = True
            covered[-1].cost_microdollars = cost
        self._totalled = len(self.requests)

    def _add_request(self, tokens: Tokens | None) -> str:
        number = self._earlier_requests + len(self.requests) + 1
        self.requests.append(Request(f"turn-{number}", tokens=tokens, summed=True))
        return self.requests[-1].key


def tokens_of(usage: Any) -> Tokens | None:
    return as_tokens(usage, cache_read="cached_input_tokens")


def weave(steps: list[Step], turns: list[Turn]) -> list[Step]:
    """The snapshots' steps with what the log knows of them, and the steps that only the log has, in their place."""
    finder = _Finder(steps)
    before: dict[int, list[Step]] = defaultdict(list)
    unplaced: list[Step] = []  # Whole turns, which go ahead of the next turn that a snapshot holds.
    place = 0
    for turn in turns:
        turn.places = list(map(finder.find, turn.steps))
        first = next((position for position in turn.places if position is not None), None)
        if first is None:
            unplaced += turn.steps
            continue
        before[place] += unplaced
        unplaced, place = [], first
        for logged, position in zip(turn.steps, turn.places, strict=True):
            if position is None:
                before[place].append(logged)
            else:
                _enrich(steps[position], logged)
                place = position + 1
    woven = [each for position, step in enumerate(steps) for each in (*before.get(position, ()), step)]
    return woven + before[len(steps)] + unplaced


class _Finder:
    """Finds a logged step among the snapshots' steps: a call by its id, anything else by its content, in order."""

    def __init__(self, steps: list[Step]) -> None:
        self._steps = steps
        self._places: dict[object, deque[int]] = defaultdict(deque)
        self._reached = 0
        for position, step in enumerate(steps):
            self._places[step.key or signature(step)].append(position)

    def find(self, logged: Step) -> int | None:
        places = self._places[logged.key]
        if not places:
            places = self._places[signature(logged)]
            while places and places[0] < self._reached and logged.kind == Kind.REPLY:
                places.popleft()
        if not places:
            return None
        # A reply is logged after the calls that it came with, so only a prompt marks what has been passed.
        position = places.popleft()
        prompts = (place for place in range(position, self._reached, -1) if self._steps[place].kind == Kind.PROMPT)
        self._reached = next(prompts, self._reached)
        return position


def _enrich(step: Step, logged: Step) -> None:
    step.request, step.duration_ms = logged.request, logged.duration_ms
    step.origins += logged.origins
    if step.kind == Kind.CALL:
        step.facts = logged.facts | step.facts
        if step.output is None:
            step.output, step.status = logged.output, logged.status
        elif logged.status == Status.FAILED:
            step.status = Status.FAILED
