"""A thread's history as steps and model requests."""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import astuple, replace

from apps.lib.differences import Difference, differences
from apps.lib.secrets import mask_named
from apps.lib.text import safe_value
from apps.stores.formats.tinyagents.history import Added, Event, History, Run
from apps.stores.formats.tinyagents.states import Message, content_of, readable, tokens_of
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_objects, as_text, dig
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
    def __init__(self, history: History) -> None:
        self.steps: list[Step] = []
        self.requests: list[Request] = []
        self.made: list[Made] = []
        self._keys = Keys()
        self._places = Keys()
        self._adding: Added | None = None
        self._has_usage = False  # A message has its own, so the state's running total is not needed.
        self._calls: dict[tuple[Run | None, str], Step] = {}
        self._from_subgraphs: dict[tuple[Event | None, Message], list[Step]] = {}
        events = [event for event in history.events if not event.is_repeat]
        for event in events:
            self._add(event)
        if not self._has_usage:
            self._add_total(events)

    def _add(self, event: Event) -> None:
        if event.opening:
            self._step(event, Kind.NOTICE, ("opening", event.identity), text=OPENINGS[event.opening])
        for added in event.added:
            self._has_usage = self._has_usage or bool(tokens_of(dig(added.message.body, "usage")))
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
        status = Status.INTERRUPTED if event.is_waiting else None
        for pause in as_objects(event.line.interrupts):
            self._add_stop(event, "Paused", pause.get("node"), pause.get("payload"), status)
        if event.line.error is not None:
            self._add_stop(event, "Failed", dig(event.line.metadata, "failed_node"), event.line.error, Status.FAILED)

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
            step = self._step(event, Kind.PROMPT, identity, text=text, images=images, origins=origins)
            if message.role == "system":
                step.kind = Kind.CONTEXT
                step.name = "System"
            elif event.line.namespace:
                step.kind = Kind.TASK
                step.name = " / ".join(event.line.namespace)

    def _add_answer(self, event: Event, added: Added, origins: list[Origin]) -> None:
        body = added.message.body
        fingerprint = added.message.fingerprint
        text, thinking, images = content_of(body)
        common: dict[str, Any] = {"request": self._add_request(event, added), "origins": origins}
        if thinking:
            self._step(event, Kind.THINKING, ("thinking", fingerprint), text=thinking, **common)
        if text or images:
            self._step(event, Kind.REPLY, ("reply", fingerprint), text=text, images=images, **common)
        for call in as_objects(body.get("tool_calls")):
            call_id = as_text(call.get("id"))
            step = self._step(event, Kind.CALL, ("call", call_id, fingerprint), status=Status.UNANSWERED, **common)
            step.name = as_text(call.get("name")) or "tool"
            step.arguments = call.get("arguments")
            step.inherited = event.line.source == "fork" and not step.request  # Others go with their request.
            if call.get("invalid"):
                step.facts["Invalid arguments"] = call["invalid"]
            self._calls[event.run, call_id] = step

    def _add_request(self, event: Event, added: Added) -> str | None:
        """Add an answer's request and return its key, which is the same in copies of the thread and only in those."""
        _, message, follows = added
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
        facts = {} if message.body.get("artifact") is None else {"Artifact": message.body["artifact"]}
        if call and call.output is None and call.undone == event.undone:
            call.output = output
            call.images = images
            call.status = Status.UNKNOWN
            call.origins = call.origins + origins  # The list is shared with the rest of its answer.
            call.facts |= facts
        else:
            step = self._step(event, Kind.CONTEXT, (message.fingerprint,), text=output, images=images, origins=origins)
            step.name = f"Result of {call.name}" if call else "Result of a call that is not recorded"
            step.facts = facts

    def _add_state(self, event: Event) -> None:
        line = event.line
        text = _describe_changes(event.base.rest, event.rest) if event.base else _describe_all(event.rest)
        if text or line.source in SOURCE_LABELS or not event.has_messages:
            name = SOURCE_LABELS.get(line.source) or ", ".join(line.completed_tasks) or "State"
            facts = {"Checkpoint": line.checkpoint_id}
            self._step(event, Kind.CHECKPOINT, ("state", event.identity), name=name, text=text, facts=facts)

    def _add_stop(self, event: Event, label: str, node: Any, detail: Any, status: Status | None) -> None:
        step = self._step(event, Kind.CHECKPOINT, (label, event.identity), text=_describe_all(detail), status=status)
        step.name = f"{label} at {node}" if as_text(node) else label
        step.facts = {"Checkpoint": event.line.checkpoint_id}

    def _add_total(self, events: list[Event]) -> None:
        """Add one request for the main graph's last running total, less what a fork brought along."""
        last = None
        brought = Tokens(0, 0)
        for event in events:
            if event.total and not event.line.namespace:
                last = event
                if event.line.source == "fork":
                    brought = event.total
        if last and last.total:
            pairs = zip(astuple(last.total), astuple(brought), strict=True)
            total = Tokens(*(max(0, now - then) for now, then in pairs))
            self.requests.append(Request(f"{last.meaning} {total}", tokens=total, summed=True, shared=True))

    def _step(self, event: Event, kind: Kind, identity: tuple[str, ...], **fields: Any) -> Step:
        """Add a step. `identity` says which part of a message or line it is, and ends with the fingerprint of that."""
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
    """Move a prompt or an answer that a subgraph held first up to its caller, which turns out to hold it too."""
    for step in steps:
        step.depth = len(caller.line.namespace)
        if step.kind == Kind.TASK and not step.depth:
            step.kind = Kind.PROMPT
            step.name = ""


def _describe_all(value: Any) -> str:
    return _describe_changes({} if isinstance(value, dict) else None, value)


def _describe_changes(before: Any, after: Any) -> str:
    return "\n".join(map(_describe, differences(before, after)))


def _describe(difference: Difference) -> str:
    if difference.change == "removed":
        return f"{difference.path} was removed"
    # Members are masked by their names, which is no longer possible once they are text.
    name = str(difference.trail[-1]) if difference.trail else ""
    value = readable(mask_named(name, safe_value(difference.after)))
    return f"{difference.path}: {value}" if difference.path else value
