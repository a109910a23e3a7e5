"""Working out from whole states what each checkpoint added, and which checkpoints a rewind left behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apps.stores.formats.tinyagents.lines import Line, parents_of
from apps.stores.formats.tinyagents.states import Message, State, States, fingerprint
from apps.stores.reading.jsonl import Record
from apps.stores.reading.keys import Keys
from apps.stores.records import Origin, Tokens


class Added(NamedTuple):
    position: int  # In the state's messages.
    message: Message
    follows: Message | None


@dataclass(slots=True, eq=False)
class Event:
    """One checkpoint, as a change to the one that it continues."""

    line: Line
    origin: Origin
    identity: str  # The same for a copy of the line, and different for another run's use of its id.
    meaning: str  # Likewise, and the same for a copy that spells its messages another way.
    number: int  # Its place among the lines that were read.
    run: "Run"
    rest: Any
    total: Tokens | None
    has_messages: bool
    base: "Event | None" = None
    added: list[Added] = field(default_factory=list)
    opening: str = ""  # "fresh" where a new conversation begins, and "trimmed" where one first loses messages.
    caller: "Event | None" = None  # For a subgraph, the checkpoint of the step that ran it.
    is_repeat: bool = False
    undone: bool = False
    is_waiting: bool = False  # It paused, and nothing has gone on from there.


@dataclass(slots=True)
class Prefix:
    """A node in the tree of all message lists seen, with the latest checkpoint whose list ended there."""

    event: Event | None = None
    longer: dict[str, "Prefix"] = field(default_factory=dict)  # By the next message's meaning.


@dataclass(slots=True, eq=False)
class Run:
    """The main graph, or one run of a subgraph together with its resumptions."""

    outer: "Run | None" = None
    messages: list[Message] = field(default_factory=list)
    latest: Event | None = None
    is_trimmed: bool = False
    prefixes: Prefix = field(default_factory=Prefix)
    tip: Prefix | None = None  # Where `messages` end.

    def add(self, event: Event, messages: list[Message], parent: Event | None) -> None:
        event.base = self.latest
        if messages:
            for position in range(self._count_carried(event, messages), len(messages)):
                follows = messages[position - 1] if position else None
                event.added.append(Added(position, messages[position], follows))
            self.messages = messages
        elif parent and parent.run is self:
            event.base = parent
        self.latest = event

    def _count_carried(self, event: Event, messages: list[Message]) -> int:
        """Count the leading messages that are not new. Also sets the event's `base` and `opening`."""
        earlier, length = self._longest_prefix(event, messages)
        if not any(message.is_work for message in messages[:length]):
            kept = _kept_from(self.messages, messages)
            if any(message.is_work for message in messages[:kept]):
                if self.latest and not self.is_trimmed:
                    event.opening = "trimmed"
                    self.is_trimmed = True
                return kept
            if not self.latest:
                return kept if self.messages and messages[:kept] == self.messages else 0
            if not earlier or (earlier is not self.latest and not event.line.parent_checkpoint_id):
                event.opening = "fresh" if self.messages else ""
                self.is_trimmed = False
                return 0
        if messages[:length] != self.messages:
            event.base = earlier
        return length

    def _longest_prefix(self, event: Event, messages: list[Message]) -> tuple[Event | None, int]:
        """Find the checkpoint with the longest list that these messages start with, and enter `event` in the tree."""
        node = self.prefixes
        length = 0
        if self.tip and messages[: len(self.messages)] == self.messages:
            node = self.tip
            length = len(self.messages)
        longest = (node.event, length)
        for count, message in enumerate(messages[length:], length + 1):
            node = node.longer.setdefault(message.meaning, Prefix())
            if node.event:
                longest = (node.event, count)
        node.event = event
        self.tip = node
        return longest


def _kept_from(previous: list[Message], messages: list[Message]) -> int:
    """Count the leading messages that are system messages or occur, in order, in the previous list."""
    remaining = (each.meaning for each in previous)
    for count, message in enumerate(messages):
        if message.role != "system" and message.meaning not in remaining:  # The search uses up what it passes.
            return count
    return len(messages)


class History:
    """One thread's checkpoints, in file order."""

    def __init__(self, records: Sequence[Record[Line]]) -> None:
        self.events: list[Event] = []
        self.parents = parents_of(record.value for record in records)
        self.main = Run()
        self._runs: dict[tuple[tuple[str, ...], str | None], Run] = {}
        self._latest_runs: dict[tuple[str, ...], Run] = {}
        self._first: dict[str, Event] = {}
        self._awaiting_caller: dict[tuple[str, ...], list[Event]] = {}
        states = States()
        for record, parent in zip(records, self.parents, strict=True):
            self._add(record, states.split(record.value.state), None if parent is None else self.events[parent])
        self._mark_undone()
        # Made from the content, so that deleting a line does not pass its key to another with the same id.
        keys = Keys()
        self.keys = [keys.of(event.identity) for event in self.events]

    def _add(self, record: Record[Line], state: State, parent: Event | None) -> None:
        line, origin = record
        messages = state.messages
        last = [message.fingerprint for message in messages[-1:]]
        identity = fingerprint([line.checkpoint_id, line.run_id, line.namespace, len(messages), last, state.rest])
        content = messages[-1].meaning if messages else state.rest
        meaning = fingerprint([line.checkpoint_id, line.run_id, line.namespace, len(messages), content])
        run = self._run_of(line, parent)
        event = Event(line, origin, identity, meaning, len(self.events), run, state.rest, state.total, bool(messages))
        self.events.append(event)
        if self._first.setdefault(identity, event) is not event:
            event.is_repeat = True
            return
        run.add(event, messages, self._first[parent.identity] if parent else None)
        self._latest_runs[line.namespace] = run
        for inner in self._awaiting_caller.pop(line.namespace, []):
            inner.caller = event
        if line.namespace:
            self._awaiting_caller.setdefault(line.namespace[:-1], []).append(event)

    def _run_of(self, line: Line, parent: Event | None) -> Run:
        if not line.namespace:
            return self.main
        key = (line.namespace, line.run_id)
        if key not in self._runs:
            before = self._latest_runs.get(line.namespace)
            if parent and parent.line.namespace == line.namespace:
                self._runs[key] = parent.run
            elif before and before.latest and before.latest.line.interrupts and before.latest.caller:
                self._runs[key] = before  # 1.0.0 names no parent after a resume.
            else:
                # A subgraph that shares its caller's state starts with the caller's messages.
                outer = self._latest_runs.get(line.namespace[:-1], self.main)
                self._runs[key] = Run(outer, outer.messages)
        return self._runs[key]

    def _mark_undone(self) -> None:
        live = {run.latest for run in (self.main, *self._runs.values())}
        for event in reversed(self.events):
            if event in live:
                live.add(event.base)
            event.undone = event not in live or bool(event.caller and event.caller.undone)
            is_last = event is event.run.latest and (not event.caller or event.caller.is_waiting)
            event.is_waiting = is_last and bool(event.line.interrupts)
