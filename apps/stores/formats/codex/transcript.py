"""Turning rollout lines, in file order, into steps. Items make the steps; events, which echo them, add detail."""

from copy import copy
from itertools import islice
from typing import Any

import msgspec

from apps.stores.formats.codex import layout, messages, tools
from apps.stores.formats.codex.meter import Meter
from apps.stores.formats.codex.replay import Replay, TurnsOf
from apps.stores.formats.codex.state import Earlier, Seen, State
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Marks, Tail
from apps.stores.reading.values import as_count, as_object, as_text, as_time
from apps.stores.records import Kind, Origin, Status, Step


class Transcript:
    def __init__(self, tail: Tail[Earlier], turns_of: TurnsOf) -> None:
        self.tail, self.state, self._seen = tail, tail.state.state, Seen(tail.state.seen)
        self.steps: list[Step] = []
        self.meter = Meter(tail, self._seen)
        self._turns_of = turns_of
        self._replay = Replay({}, None, turns_of)
        self._keys = Keys()
        self._ordinals: list[int | None] = []  # Of each step's line.
        self._calls: dict[str, int] = {}  # Positions in `steps`, like the next two.
        self._unanswered: dict[str, int] = {}
        self._prompts: list[int] = []
        self._marks = Marks[tuple[State, int]]()  # With the number of hashes seen by then.
        self._origin = Origin("")
        self._at: int | None = None
        self._ordinal: int | None = None

    def add(self, line: Object, origin: Origin) -> None:
        self._origin, self._at, self._ordinal = origin, as_time(line.get("timestamp")), as_count(line.get("ordinal"))
        if origin.path != self.state.path:
            self._start_file(layout.meta_of(line))
        kind, payload = line.get("type"), as_object(line.get("payload"))
        opens_turn = kind == "turn_context" or payload.get("type") == "task_started"
        turn = as_text(payload.get("turn_id")) if opens_turn else ""
        self._replay.advance(self._ordinal, self._at, turn)
        if opens_turn:
            self._start_turn(turn, payload)
        elif kind == "event_msg":
            self._add_event(payload)
        elif kind == "token_usage_record" and not self._replay.is_running:
            self.meter.add_record(payload, self._at)
        elif kind == "compacted":
            self._step(Kind.COMPACTION, as_text(payload.get("message")))
        elif kind == "response_item" or "payload" not in line:
            self._add_item(payload or line)

    def finish(self) -> None:
        self.meter.flush()

    def resume_mark(self, path: str) -> tuple[Mark | None, Earlier]:
        self._marks.reach_back(min(self._unanswered.values(), default=len(self.steps)))
        if not (last := self._marks.last()) or last[0].origin.path != path:
            return None, Earlier()
        mark, (state, seen) = last
        return mark, Earlier(state, list(islice(self._seen.hashes, seen)))

    def _mark_here(self) -> None:
        if self.steps and not self.meter.waiting and not self._replay.is_running:
            mark = self.tail.mark(self._origin, self.steps, self.meter.requests)
            self._marks.add(mark, (copy(self.state), len(self._seen.hashes)))

    def _step(self, kind: Kind, text: str = "", native_id: Any = None, **fields: Any) -> Step:
        key = self._keys.native(native_id) if as_text(native_id) else self._keys.of(kind, self.state.turn, text)
        step = Step(key, kind, text, at=self._at, inherited=self._replay.is_running, origins=[self._origin], **fields)
        self.steps.append(step)
        self._ordinals.append(self._ordinal)
        return step

    def _output(self, kind: Kind, text: str, native_id: Any) -> Step:
        """A step that the model produced."""
        self._mark_here()
        step = self._step(kind, text, native_id)
        if not step.inherited:
            self.state.has_answered, self.state.awaits_first_output = True, False
            self.meter.add_output(step)
        return step

    def _start_file(self, meta: Object) -> None:
        """A thread's second file is a revert, which undoes the end of the first."""
        reverted_from = as_count(as_object(meta.get("history_base")).get("end_ordinal_exclusive"))
        if reverted_from is not None:
            for step, ordinal in zip(self.steps, self._ordinals, strict=True):
                step.undone = step.undone or (ordinal is not None and ordinal >= reverted_from)
        self.state.path = self._origin.path
        self.state.describe(meta)
        self.state.awaits_first_output = bool(meta.get("forked_from_id") or meta.get("history_base"))
        self._replay = Replay(meta, self._at, self._turns_of)

    def _start_turn(self, turn: str, payload: Object) -> None:
        state, is_event = self.state, payload.get("type") == "task_started"
        if turn != state.turn if turn else is_event or not state.is_working:
            self.meter.start_turn()
            self._unanswered.clear()
            state.turn, state.has_answered = turn, False
        state.is_working = state.is_working or is_event
        state.model = as_text(payload.get("model")) or state.model
        state.cwd = state.cwd or as_text(payload.get("cwd"))

    def _add_item(self, item: Object) -> None:
        kind = as_text(item.get("type"))
        if kind == "message":
            self._add_message(item)
        elif kind == "reasoning":
            parts = (messages.text_and_images(item.get(name))[0] for name in ("summary", "content"))
            if (text := "\n\n".join(filter(None, parts))).strip():
                self._output(Kind.THINKING, text, item.get("id"))
            elif not self._replay.is_running:
                self.state.awaits_first_output = False
        elif kind == "agent_message":
            text = messages.text_and_images(item.get("content"))[0]
            is_task = text.startswith("Message Type: NEW_TASK")
            self._step(Kind.TASK if is_task else Kind.CONTEXT, text, item.get("id"), name=as_text(item.get("author")))
            self.state.asked_at = self._at
        elif kind.endswith("_call"):
            self._add_call(item)
        elif kind.endswith("_output"):
            self._add_result(item)

    def _add_message(self, item: Object) -> None:
        text, images = messages.text_and_images(item.get("content"))
        if not text.strip() and not images:
            return
        if item.get("role") == "assistant":
            self._output(Kind.REPLY, text, item.get("id")).images = images
            return
        self.state.asked_at = self._at
        label = messages.injected_label(item) if item.get("role") == "user" else "Instructions"
        if label is not None:
            self._step(Kind.CONTEXT, text, item.get("id"), name=label, images=images)
            return
        context, typed = messages.split_editor_context(text)
        if context:
            self._step(Kind.CONTEXT, context, name="Editor")
        self._step(Kind.PROMPT, typed, item.get("id"), images=images)
        self._make_prompt()

    def _make_prompt(self) -> None:
        step, state = self.steps[-1], self.state
        step.kind, step.name = Kind.TASK if state.is_subagent and not step.inherited else Kind.PROMPT, ""
        step.steer = state.is_working and state.has_answered and self._seen.has("prompt", state.turn)
        self._seen.add("prompt", state.turn)
        if not step.steer:
            self._prompts.append(len(self.steps) - 1)

    def _add_call(self, item: Object) -> None:
        call_id = as_text(item.get("call_id") or item.get("id"))
        identity = call_id or msgspec.json.encode([self.state.turn, item.get("action")]).decode()
        call = self._output(Kind.CALL, "", identity)
        tools.describe_call(call, item)
        self._seen.add("call", call_id)
        self._calls[call_id] = len(self.steps) - 1
        if call.status is Status.UNANSWERED:
            self._unanswered[call_id] = len(self.steps) - 1

    def _call(self, call_id: str) -> Step | None:
        """The call that the current line adds to."""
        if (position := self._calls.get(call_id)) is None:
            self.tail.require(not self._seen.has("call", call_id))
            return None
        self._marks.reach_back(position)
        self.steps[position].origins.append(self._origin)
        return self.steps[position]

    def _add_result(self, item: Object) -> None:
        call_id = as_text(item.get("call_id"))
        if call := self._call(call_id):
            tools.apply_output(call, item, None if call.inherited else self._at)
            self._unanswered.pop(call_id, None)
        else:
            text, images = messages.text_and_images(item.get("output"))
            self._step(Kind.CONTEXT, text, name="Result of a call that is not recorded", images=images)
        self.state.asked_at = self._at

    def _add_event(self, event: Object) -> None:
        kind, item = as_text(event.get("type")), as_object(event.get("item"))
        if kind == "token_count":
            self.meter.add_count(as_object(event.get("info")), self._at, inherited=self._replay.is_running)
        elif kind == "user_message" or item.get("type") == "UserMessage":
            self._add_echo(messages.text_and_images(event.get("message") or item.get("content"))[0])
        elif kind == "item_completed" or kind.endswith("_end"):
            self._end_call(event, item)
        elif kind in ("task_complete", "turn_aborted", "error"):
            self._end_turn(kind, event)
        elif kind == "thread_rolled_back":
            self._roll_back(as_count(event.get("num_turns")) or 0)
        elif kind == "thread_name_updated" and not (self._replay.is_running and self._replay.is_burst):
            self.state.title = as_text(event.get("thread_name"))

    def _add_echo(self, text: str) -> None:
        """Only what a person typed is echoed, even if it looks injected."""
        if self.steps and self.steps[-1].kind is Kind.CONTEXT and self.steps[-1].text.strip() == text.strip():
            self._make_prompt()

    def _end_call(self, event: Object, item: Object) -> None:
        call_id = as_text(item.get("id") or event.get("call_id"))
        call = self._call(call_id) if call_id else None
        if not call and call_id.startswith("exec-") and as_text(item.get("type")) in tools.SCRIPTED:
            call = self._step(Kind.CALL, "", call_id, depth=1)
            call.at = as_time(event.get("started_at_ms")) or call.at
            tools.describe_scripted(call, item)
        if call:
            tools.apply_event(call, event)

    def _end_turn(self, kind: str, event: Object) -> None:
        self.state.is_working = False
        error = event if kind == "error" else event.get("error")
        if kind == "turn_aborted":
            reason = as_text(event.get("reason")) or "interrupted"
            self._step(Kind.NOTICE, f"The turn was {reason}.", name="Interrupted", status=Status.INTERRUPTED)
        elif error:
            text = as_text(error) or as_text(as_object(error).get("message"))
            inner = as_text(as_object(as_object(value_or_text(text)).get("error")).get("message"))
            self._step(Kind.NOTICE, inner or text, name="Error", status=Status.FAILED)

    def _roll_back(self, turns: int) -> None:
        self.tail.require(turns <= len(self._prompts))
        if turns and self._prompts:
            first = self._prompts[-turns:][0]
            del self._prompts[-turns:]
            self._marks.reach_back(first)
            for step in self.steps[first:]:
                step.undone = True
