"""The event log: tokens, cost and tool timings, and the agent's side of turns that no snapshot holds."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from apps.stores.formats.vtcode.messages import UNNAMED_TOOL, as_written
from apps.stores.formats.vtcode.results import NOT_FAILURES, answer
from apps.stores.formats.vtcode.transcript import signature
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.values import as_count, as_object, as_text, as_tokens, dig
from apps.stores.records import Kind, Origin, Problem, Request, Status, Step, Tokens

SPOKEN = {"agent_message": Kind.REPLY, "reasoning": Kind.THINKING}
STATUSES = {"failed": Status.FAILED, "completed": Status.OK}


@dataclass(slots=True)
class Turn:
    steps: list[Step] = field(default_factory=list)
    calls: dict[str, Step] = field(default_factory=dict)  # By item id.
    latencies: dict[str, deque[int]] = field(default_factory=lambda: defaultdict(deque))  # By tool.


class Events:
    def __init__(self, files: Files) -> None:
        self.turns = [Turn()]
        self.requests: list[Request] = []
        self.outcome = ""
        self._files = files
        self._totalled = 0  # Requests that an earlier end of the thread covered.

    def read(self, path: str, problems: list[Problem]) -> None:
        for line, origin in self._files.objects(path, problems):
            self._add(as_object(line.get("event")), origin)
        for turn in self.turns:
            for step in turn.steps:
                if step.kind == Kind.CALL and turn.latencies[step.name]:
                    step.duration_ms = turn.latencies[step.name].popleft()

    def _add(self, event: Object, origin: Origin) -> None:
        match event.get("type"):
            case "item.completed":
                self._add_item(as_object(event.get("item")), origin)
            case "turn.started":
                self.turns.append(Turn())
            case "turn.completed":
                self._end_turn(event)
            case "turn.failed":
                text = as_text(event.get("message")) or as_text(dig(event, "error", "message"))
                notice = Step("", Kind.NOTICE, text or "The turn failed.", status=Status.FAILED, origins=[origin])
                self.turns[-1].steps.append(notice)
                self._end_turn(event)
            case "thread.completed":
                self._end_thread(event)

    def _add_item(self, item: Object, origin: Origin) -> None:
        turn = self.turns[-1]
        kind = as_text(item.get("type"))
        if kind in SPOKEN and as_text(item.get("text")).strip():
            turn.steps.append(Step("", SPOKEN[kind], item["text"], origins=[origin]))
        elif kind == "tool_invocation":
            call = Step(as_text(item.get("tool_call_id")), Kind.CALL, origins=[origin])
            call.name = as_text(item.get("tool_name")) or UNNAMED_TOOL
            call.arguments = value_or_text(item.get("arguments"))
            call.status = STATUSES.get(as_text(item.get("status")), Status.UNANSWERED)
            turn.steps.append(call)
            turn.calls[as_text(item.get("id"))] = call
        elif kind == "tool_output" and as_text(item.get("call_id")) in turn.calls:
            self._add_output(turn.calls[as_text(item.get("call_id"))], item, origin)
        elif item.get("event") == "tool_latency_recorded":
            tool, _, _ = as_text(item.get("message")).partition(" ")
            duration_ms = as_count(item.get("duration_ms"))
            if duration_ms is not None:
                turn.latencies[tool].append(duration_ms)

    def _add_output(self, call: Step, item: Object, origin: Origin) -> None:
        exit_code = item.get("exit_code")
        failed = call.status == Status.FAILED or item.get("status") == "failed" or exit_code not in (None, 0, "0")
        answer(call, as_written(item.get("output") or ""), self._files)
        call.origins.append(origin)
        if failed and call.status not in NOT_FAILURES:
            call.status = Status.FAILED
        if exit_code is not None:
            call.facts["Exit code"] = exit_code

    def _end_turn(self, event: Object) -> None:
        if tokens := tokens_of(event.get("usage")):
            key = self._add_request(tokens)
            for step in self.turns[-1].steps:
                step.request = key
        self.turns.append(Turn())

    def _end_thread(self, event: Object) -> None:
        """Note the outcome and the cost. The usage is the total of the turns, so it counts only if they gave none."""
        self.outcome = as_text(event.get("subtype"))
        tokens = tokens_of(event.get("usage"))
        cost = as_count(event.get("total_cost_usd"), 1_000_000)
        if not self.requests and (tokens or cost is not None):
            self._add_request(tokens)
        covered = self.requests[self._totalled :]
        if covered and cost is not None:
            for request in covered[:-1]:
                request.cost_included = True
            covered[-1].cost_microdollars = cost
        self._totalled = len(self.requests)

    def _add_request(self, tokens: Tokens | None) -> str:
        self.requests.append(Request(f"turn-{len(self.requests) + 1}", tokens=tokens, summed=True))
        return self.requests[-1].key


def tokens_of(usage: Any) -> Tokens | None:
    return as_tokens(usage, cache_read="cached_input_tokens")


def weave(steps: list[Step], turns: list[Turn]) -> list[Step]:
    """Add what the log knows to the snapshots' steps, and put the steps that only the log has in their places."""
    finder = _Finder(steps)
    before: dict[int, list[Step]] = defaultdict(list)
    unplaced: list[Step] = []  # Whole turns, which go ahead of the next turn that a snapshot holds.
    place = 0
    for turn in turns:
        positions = list(map(finder.find, turn.steps))
        first = next((position for position in positions if position is not None), None)
        if first is None:
            unplaced += turn.steps
            continue
        before[place] += unplaced
        unplaced = []
        place = first
        for logged, position in zip(turn.steps, positions, strict=True):
            if position is None:
                before[place].append(logged)
            else:
                _enrich(steps[position], logged)
                place = position + 1
    woven = []
    for position, step in enumerate(steps):
        woven += [*before[position], step]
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
    step.request = logged.request
    step.duration_ms = logged.duration_ms
    step.origins += logged.origins
    if step.kind == Kind.CALL:
        step.facts = logged.facts | step.facts
        if step.output is None:
            step.output = logged.output
            step.status = logged.status
        elif logged.status == Status.FAILED and step.status not in NOT_FAILURES:
            step.status = Status.FAILED
