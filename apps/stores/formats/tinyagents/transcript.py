"""A thread's history as steps and model requests."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import astuple, replace

from apps.lib.differences import Difference, differences
from apps.lib.secrets import mask_named
from apps.lib.text import safe_value
from apps.stores.formats.tinyagents.earlier import Earlier, Total
from apps.stores.formats.tinyagents.history import Added, Event, History, Run
from apps.stores.formats.tinyagents.states import Message, content_of, readable, tokens_of
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.values import as_object, as_objects, as_text
from apps.stores.records import Kind, Origin, Request, Status, Step, Tokens

OPENINGS = {
    "trimmed": "From here on, the state lacks older messages.",
    "fresh": "A new conversation began on this thread.",
}
SOURCE_LABELS = {"update": "State edited", "fork": "Forked from another thread", "input": "Input"}


@dataclass(frozen=True, slots=True, eq=False)
class Made:
    """A step or a request, with what it was made from, in terms that do not depend on spelling."""

    record: Step | Request
    event: Event
    place: str  # Unique in the thread.
    place_in_state: str  # Whichever line adds it.
    likeness: str  # The same for this part of any equal message. Empty if it is not made from a message.


class Transcript:
    def __init__(self, history: History, tail: Tail[Earlier]) -> None:
        self.steps: list[Step] = []
        self.requests: list[Request] = []
        self.made: list[Made] = []
        self.start: tuple[Event, Mark] | None = None  # For the next reading.
        self._tail, self._keys = tail, tail.keys
        self._places = Keys()
        self._adding: Added | None = None
        self._latest_calls: list[Step] = []
        self._calls: dict[tuple[Run | None, str], Step] = {}
        self._from_subgraphs: dict[tuple[Event | None, Message], list[Step]] = {}
        self._events = [event for event in history.events[history.is_resumed :] if not event.is_repeat]
        for event in self._events:
            self._add(event)
            if event.is_settled and not event.undone and all(call.output is not None for call in self._latest_calls):
                self.start = event, tail.mark(event.origin, self.steps, self.requests)
        has_usage, totals = self.usage_until(None)
        if totals and not has_usage:
            self._add_total(totals)

    def usage_until(self, last: Event | None) -> tuple[bool, list[Total]]:
        """Whether any message has its own usage, and the running totals that count if none has."""
        earlier, events = self._tail.state, self._events[: self._events.index(last) + 1] if last else self._events
        usages = (as_object(added.message.body).get("usage") for each in events for added in each.added)
        totals = earlier.totals + [
            Total(each.meaning, each.total, each.line.source == "fork")
            for each in events
            if each.total and not each.line.namespace
        ]
        forks = [total for total in totals if total.is_fork]
        return earlier.has_usage or any(map(tokens_of, usages)), forks[-1:] + totals[-1:]

    def _add(self, event: Event) -> None:
        if event.opening:
            self._step(event, Kind.NOTICE, ("opening", event.identity), text=OPENINGS[event.opening])
        for added in event.added:
            shown = self._from_subgraphs.pop((event, added.message), None)
            if shown is None:
                first = len(self.steps)
                self._adding = added
                self._add_message(event, added)
                self._adding = None
                shown = self.steps[first:]
            elif not any(step.kind == Kind.CALL for step in shown):
                _hand_up(shown, event)
            if event.caller:
                self._from_subgraphs[event.caller, added.message] = shown
        self._add_state(event)
        self._add_stops(event)

    def _add_message(self, event: Event, added: Added) -> None:
        message = added.message
        origins = [replace(event.origin, pointer=f"/state/messages/{added.position}")]
        identity = (message.fingerprint,)
        if not message.role:
            self._step(event, Kind.CHECKPOINT, identity, name="Message", text=readable(message.body), origins=origins)
        elif message.role == "assistant":
            self._add_answer(event, added, origins)
        elif message.role == "tool":
            self._add_result(event, message, origins)
        else:
            text, _, images = content_of(message.body)
            kind = Kind.CONTEXT if message.role == "system" else Kind.TASK if event.line.namespace else Kind.PROMPT
            name = {Kind.CONTEXT: "System", Kind.TASK: " / ".join(event.line.namespace)}.get(kind, "")
            self._step(event, kind, identity, name=name, text=text, images=images, origins=origins)

    def _add_answer(self, event: Event, added: Added, origins: list[Origin]) -> None:
        body, fingerprint = added.message.body, added.message.fingerprint
        text, thinking, images = content_of(body)
        common: dict[str, Any] = {"request": self._add_request(event, added), "origins": origins}
        if thinking:
            self._step(event, Kind.THINKING, ("thinking", fingerprint), text=thinking, **common)
        if text or images:
            self._step(event, Kind.REPLY, ("reply", fingerprint), text=text, images=images, **common)
        self._latest_calls = []
        for call in as_objects(body.get("tool_calls")):
            call_id = as_text(call.get("id"))
            step = self._step(event, Kind.CALL, ("call", call_id, fingerprint), status=Status.UNANSWERED, **common)
            step.name, step.arguments = as_text(call.get("name")) or "tool", call.get("arguments")
            step.inherited = event.line.source == "fork" and not step.request  # Others go with their request.
            if call.get("invalid"):
                step.facts["Invalid arguments"] = call["invalid"]
            self._calls[event.run, call_id] = step
            self._latest_calls.append(step)

    def _add_request(self, event: Event, added: Added) -> str | None:
        """Its key is the same in every copy of the thread, and differs between threads that are unrelated."""
        message, follows = added.message, added.follows
        has_id = bool(message.body.get("id"))
        tokens = tokens_of(message.body.get("usage"))
        # A fork's tokens were spent elsewhere, and only an answer with an id can be matched to its original.
        if not tokens or (event.line.source == "fork" and not (has_id and follows)):
            return None
        place = ("",) if has_id else (event.line.checkpoint_id, event.line.run_id or "")
        key = self._keys.of("request", message.meaning, follows.meaning if follows else "", *place)
        self.requests.append(Request(key, tokens=tokens, shared=True))
        self._note(self.requests[-1], event, ("request",))
        return key

    def _add_result(self, event: Event, message: Message, origins: list[Origin]) -> None:
        output, _, images = content_of(message.body)
        call_id = as_text(message.body.get("tool_call_id"))
        call = self._calls.get((event.run, call_id)) or self._calls.get((event.run.outer, call_id))
        self._tail.require(call)
        facts = {} if message.body.get("artifact") is None else {"Artifact": message.body["artifact"]}
        if call and call.output is None and call.undone == event.undone:
            call.output, call.images, call.status = output, images, Status.UNKNOWN
            call.origins, call.facts = call.origins + origins, call.facts | facts
        else:
            step = self._step(event, Kind.CONTEXT, (message.fingerprint,), text=output, images=images, origins=origins)
            step.name, step.facts = f"Result of {call.name if call else 'a call that is not recorded'}", facts

    def _add_state(self, event: Event) -> None:
        line = event.line
        before = event.base.rest if event.base else {} if isinstance(event.rest, dict) else None
        text = "\n".join(map(_describe, differences(before, event.rest)))
        if text or line.source in SOURCE_LABELS or not event.has_messages:
            name = SOURCE_LABELS.get(line.source) or ", ".join(line.completed_tasks) or "State"
            facts = {"Checkpoint": line.checkpoint_id}
            self._step(event, Kind.CHECKPOINT, ("state", event.identity), name=name, text=text, facts=facts)

    def _add_stops(self, event: Event) -> None:
        line = event.line
        stops = [
            ("Paused", each.get("node"), each.get("payload"), Status.INTERRUPTED if event.is_waiting else None)
            for each in as_objects(line.interrupts)
        ]
        if line.error is not None:
            stops.append(("Failed", as_object(line.metadata).get("failed_node"), line.error, Status.FAILED))
        for label, node, detail, status in stops:
            step = self._step(event, Kind.CHECKPOINT, (label, event.identity), status=status)
            step.name = f"{label} at {node}" if as_text(node) else label
            step.text = "\n".join(map(_describe, differences({} if isinstance(detail, dict) else None, detail)))
            step.facts = {"Checkpoint": line.checkpoint_id}

    def _add_total(self, totals: list[Total]) -> None:
        """The state's running total, less what a fork brought along."""
        meaning, total, _ = totals[-1]
        if totals[0].is_fork:
            brought = astuple(totals[0].tokens)
            total = Tokens(*(max(0, now - then) for now, then in zip(astuple(total), brought, strict=True)))
        self.requests.append(Request(f"{meaning} {total}", tokens=total, summed=True, shared=True))

    def _step(self, event: Event, kind: Kind, identity: tuple[str, ...], **fields: Any) -> Step:
        """`identity` says which part of a message or a line this is, and ends with the fingerprint of that."""
        fields.setdefault("origins", [event.origin])
        step = Step(self._keys.of(*identity), kind, depth=len(event.line.namespace), undone=event.undone, **fields)
        self.steps.append(step)
        self._note(step, event, identity[:-1])
        return step

    def _note(self, record: Step | Request, event: Event, part: tuple[str, ...]) -> None:
        likeness = place_in_state = ""
        if self._adding:
            likeness = " ".join((self._adding.message.meaning, *part))
            place_in_state = f"{self._adding.position} {likeness}"
        place = self._places.of(event.meaning, place_in_state, *part)
        self.made.append(Made(record, event, place, place_in_state, likeness))


def _hand_up(steps: list[Step], caller: Event) -> None:
    """A prompt or an answer that a subgraph held first turns out to be its caller's as well."""
    for step in steps:
        step.depth = len(caller.line.namespace)
        if step.kind == Kind.TASK and not step.depth:
            step.kind, step.name = Kind.PROMPT, ""


def _describe(difference: Difference) -> str:
    if difference.change == "removed":
        return f"{difference.path} was removed"
    # Members are masked by their names, which is no longer possible once they are text.
    name = str(difference.trail[-1]) if difference.trail else ""
    value = readable(mask_named(name, safe_value(difference.after)))
    return f"{difference.path}: {value}" if difference.path else value
