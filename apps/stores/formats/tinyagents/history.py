"""From whole states to what each checkpoint added, and which checkpoints a rewind left behind."""

import zlib
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from apps.stores.formats.tinyagents.earlier import Earlier
from apps.stores.formats.tinyagents.lines import Line, parents_of
from apps.stores.formats.tinyagents.states import Message, State, States, fingerprint
from apps.stores.reading.jsonl import Record
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import NeedsEarlierLines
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
    is_settled: bool = False  # In the main graph, with its messages and nothing under way, so a reading can start here.
    ending: int = 0  # The checksum of its messages.


@dataclass(slots=True)
class Beginning:
    """A node in the tree of all message lists seen, with the latest checkpoint whose list ended there."""

    checksum: int = 0
    event: Event | None = None
    longer: dict[str, "Beginning"] = field(default_factory=dict)  # By the next message's meaning.


@dataclass(slots=True, eq=False)
class Run:
    """The main graph, or one run of a subgraph together with its resumptions."""

    outer: "Run | None" = None
    messages: list[Message] = field(default_factory=list)
    latest: Event | None = None
    is_trimmed: bool = False
    prefixes: Beginning = field(default_factory=Beginning)
    tip: Beginning | None = None  # Where `messages` end.
    endings: Set[int] = frozenset()  # Of the lists before the resume point, which are not in the tree.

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
        node, earlier, length, is_unread = self.prefixes, None, 0, False
        if self.tip and messages[: len(self.messages)] == self.messages:
            node, earlier, length = self.tip, self.tip.event, len(self.messages)
        for count, message in enumerate(messages[length:], length + 1):
            if message.meaning not in node.longer:
                node.longer[message.meaning] = Beginning(zlib.crc32(message.meaning.encode(), node.checksum))
            node = node.longer[message.meaning]
            if node.event:
                earlier, length, is_unread = node.event, count, False
            elif node.checksum in self.endings:
                is_unread = True
        if is_unread:
            raise NeedsEarlierLines
        node.event, event.ending, self.tip = event, node.checksum, node
        return earlier, length


def _kept_from(previous: list[Message], messages: list[Message]) -> int:
    """How many leading messages are system messages or occur, in order, in the previous list."""
    remaining = (each.meaning for each in previous)
    dropped = (count for count, each in enumerate(messages) if each.role != "system" and each.meaning not in remaining)
    return next(dropped, len(messages))


class History:
    """One thread's checkpoints, in file order. After `earlier` ones, the first is only what the others go on from."""

    def __init__(self, records: Sequence[Record[Line]], earlier: Earlier | None = None) -> None:
        self.events: list[Event] = []
        self.earlier, self.is_resumed = earlier or Earlier(), earlier is not None
        self.parents = parents_of(record.value for record in records)
        self.main = Run()
        self._runs: dict[tuple[tuple[str, ...], str | None], Run] = {}
        self._latest_runs: dict[tuple[str, ...], Run] = {}
        self._first: dict[str, Event] = {}
        self._awaiting_caller: dict[tuple[str, ...], list[Event]] = {}
        states = States()
        for record, parent in zip(records, self.parents, strict=True):
            self._add(record, states.split(record.value.state), None if parent is None else self.events[parent])
            if earlier and len(self.events) == 1:
                self.main.is_trimmed, self.main.endings = earlier.is_trimmed, earlier.endings
        self._mark_undone()
        # Made from the content, so that deleting a line does not pass its key to another with the same id.
        keys = Keys()
        self.keys = [keys.of(event.identity) for event in self.events]
        if not self.earlier.keys.isdisjoint(self.keys):
            raise NeedsEarlierLines

    def parent_key(self, position: int) -> str | None:
        if (parent := self.parents[position]) is not None:
            return self.keys[parent]
        parent_id = self.events[position].line.parent_checkpoint_id
        return self.earlier.parents[parent_id][0] if parent_id in self.earlier.parents else None

    def pass_to(self, start: Event) -> Earlier:
        """Add what comes before this checkpoint to `earlier`."""
        earlier, count = self.earlier, self.events.index(start)
        for key, event in zip(self.keys, self.events[:count], strict=False):
            line = event.line
            earlier.keys.add(key)
            earlier.parents[line.checkpoint_id] = key, line.namespace
            earlier.is_copy |= event.is_repeat
            if not line.namespace:
                earlier.endings.add(event.ending)
                continue
            earlier.runs.add((line.namespace, line.run_id))
            if not event.is_repeat:
                (earlier.paused.add if line.interrupts else earlier.paused.discard)(line.namespace)
        if openings := [each.opening for each in self.events[: count + 1] if each.opening and each.run is self.main]:
            earlier.is_trimmed = openings[-1] == "trimmed"
        return earlier

    def _add(self, record: Record[Line], state: State, parent: Event | None) -> None:
        line, messages = record.value, state.messages
        last = [message.fingerprint for message in messages[-1:]]
        identity = fingerprint([line.checkpoint_id, line.run_id, line.namespace, len(messages), last, state.rest])
        content = messages[-1].meaning if messages else state.rest
        meaning = fingerprint([line.checkpoint_id, line.run_id, line.namespace, len(messages), content])
        if self.is_resumed and self.events and self._goes_on_from_earlier(line, parent, bool(messages)):
            raise NeedsEarlierLines
        run = self._run_of(line, parent)
        event = Event(
            line, record.origin, identity, meaning, len(self.events), run, state.rest, state.total, bool(messages)
        )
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
        event.is_settled = not (self._awaiting_caller or line.interrupts) and bool(messages or not run.messages)

    def _goes_on_from_earlier(self, line: Line, parent: Event | None, has_messages: bool) -> bool:
        earlier, namespace, parent_id = self.earlier, line.namespace, line.parent_checkpoint_id
        follows = not parent and parent_id in earlier.parents and earlier.parents[parent_id][1] == namespace
        if not namespace:
            return follows and not has_messages
        if (namespace, line.run_id) in self._runs:
            return follows
        unread = {each for each, _ in earlier.runs} - self._latest_runs.keys()
        is_known = (namespace, line.run_id) in earlier.runs
        return follows or is_known or namespace in unread & earlier.paused or namespace[:-1] in unread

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
