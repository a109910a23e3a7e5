"""From whole states to what each checkpoint added, and which checkpoints a rewind left behind."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apps.stores.jsonl import Record
from apps.stores.keys import Keys
from apps.stores.records import Origin, Tokens
from apps.stores.tinyagents.lines import Line, parents_of
from apps.stores.tinyagents.states import Message, State, States, fingerprint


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


@dataclass(slots=True)
class Prefix:
    """A node in the tree of all message lists seen, with the latest checkpoint whose list ended there."""

    event: Event | None = None
    longer: dict[Message, "Prefix"] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Run:
    """The main graph, or one run of a subgraph together with its resumptions."""

    outer: "Run | None" = None
    messages: list[Message] = field(default_factory=list)
    latest: Event | None = None
    is_trimmed: bool = False
    prefixes: Prefix = field(default_factory=Prefix)

    def add(self, event: Event, messages: list[Message], parent: Event | None) -> None:
        event.base = parent if parent and parent.run is self and not messages else self.latest
        if messages:
            carried = self._carried(event, messages)
            event.added = [
                Added(position, messages[position], messages[position - 1] if position else None)
                for position in range(carried, len(messages))
            ]
            self.messages = messages
        self.latest = event

    def _carried(self, event: Event, messages: list[Message]) -> int:
        earlier, length = self._longest_prefix(event, messages)
        if not any(message.is_work for message in messages[:length]):
            kept = _kept_from(self.messages, messages)
            if any(message.is_work for message in messages[:kept]):
                if self.latest and not self.is_trimmed:
                    event.opening, self.is_trimmed = "trimmed", True
                return kept
            if not self.latest:
                return kept if self.messages and messages[:kept] == self.messages else 0
            if not earlier or (earlier is not self.latest and not event.line.parent_checkpoint_id):
                event.opening, self.is_trimmed = "fresh" if self.messages else "", False
                return 0
        if messages[:length] != self.messages:
            event.base = earlier
        return length

    def _longest_prefix(self, event: Event, messages: list[Message]) -> tuple[Event | None, int]:
        """The checkpoint with the longest list that these messages start with. Also enters `event` in the tree."""
        node, earlier, length = self.prefixes, None, 0
        for count, message in enumerate(messages, 1):
            node = node.longer.get(message) or node.longer.setdefault(message, Prefix())
            if node.event:
                earlier, length = node.event, count
        node.event = event
        return earlier, length


def _kept_from(previous: list[Message], messages: list[Message]) -> int:
    """How many leading messages are system messages or occur, in order, in the previous list."""
    remaining = iter(previous)
    dropped = (count for count, each in enumerate(messages) if each.role != "system" and each not in remaining)
    return next(dropped, len(messages))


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

    def checkpoint_keys(self) -> list[str]:
        """Made from the content, so that deleting a line does not pass its key to another with the same id."""
        keys = Keys()
        return [keys.of(event.identity) for event in self.events]

    def _add(self, record: Record[Line], state: State, parent: Event | None) -> None:
        line, messages = record.value, state.messages
        last = [message.fingerprint for message in messages[-1:]]
        identity = fingerprint([line.checkpoint_id, line.run_id, line.namespace, len(messages), last, state.rest])
        run = self._run_of(line, parent)
        event = Event(line, record.origin, identity, run, state.rest, state.total, bool(messages))
        self.events.append(event)
        if self._first.setdefault(identity, event) is not event:
            event.is_repeat = True
            return
        run.add(event, messages, parent and self._first[parent.identity])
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
