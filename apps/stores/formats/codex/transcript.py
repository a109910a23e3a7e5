"""Turning rollout lines, in file order, into steps. Items make the steps; events, which echo them, add detail."""

from copy import copy
from typing import Any

from apps.stores.formats.codex import layout, messages, tools
from apps.stores.formats.codex.calls import Calls
from apps.stores.formats.codex.meter import Meter
from apps.stores.formats.codex.replay import Replay, TurnsOf
from apps.stores.formats.codex.state import ResumeState, Seen
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.values import as_count, as_object, as_text, as_time, dig, joined, text_or_json
from apps.stores.records import SHELL_OUTPUT, Image, Kind, Origin, Status, Step


class Transcript:
    """A thread so far. Whatever changes an earlier step must call `tail.reach_back`."""

    def __init__(self, tail: Tail[ResumeState], turns_of: TurnsOf) -> None:
        self.tail = tail
        self.state = tail.state.state
        self.steps: list[Step] = []
        self._seen = Seen(tail.state.seen)
        self.meter = Meter(tail, self._seen)
        self._turns_of = turns_of
        self._replay = Replay({}, None, turns_of)
        self._keys = Keys()
        self._ordinals: list[int | None] = []  # Of each step's line.
        self._calls = Calls(tail, self._seen, self.steps)
        self._prompts: list[int] = []  # Positions in `steps`.
        self._origin = Origin("")  # Of the line that is being read, like the next two.
        self._at: int | None = None
        self._ordinal: int | None = None

    def add(self, line: Object, origin: Origin) -> None:
        self._origin = origin
        self._at = as_time(line.get("timestamp"))
        self._ordinal = as_count(line.get("ordinal"))
        if origin.path != self.state.path:
            self._start_file(layout.meta_of(line))
        kind = line.get("type")
        payload = as_object(line.get("payload"))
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
            self.meter.expect_request(None)
        elif kind == "response_item" or "payload" not in line:
            self._add_item(payload or line)

    def resume_mark(self, path: str) -> tuple[Mark | None, ResumeState]:
        """Choose where in this file the next reading starts, and return what was known there."""
        self.tail.reach_back(self._calls.first_open())
        marks = self.tail.marks
        if not marks or marks[-1].origin.path != path or path.endswith(".zst"):
            return None, ResumeState()
        state, seen_count = marks[-1].known
        return marks[-1], ResumeState(state, list(self._seen.hashes)[:seen_count])

    def _step(self, kind: Kind, text: str = "", native_id: Any = None, **fields: Any) -> Step:
        key = self._keys.native(native_id) if as_text(native_id) else self._keys.of(kind, self.state.turn, text)
        step = Step(key, kind, text, at=self._at, inherited=self._replay.is_running, origins=[self._origin], **fields)
        self.steps.append(step)
        self._ordinals.append(self._ordinal)
        return step

    def _output(self, kind: Kind, text: str, native_id: Any) -> Step:
        """Add a step that the model produced. A reading can resume at the first of a request's."""
        if not self.meter.waiting:
            self._calls.start_batch()
        if self.steps and self.meter.is_between_requests and not self._replay.is_running:
            known = (copy(self.state), len(self._seen.hashes))
            self.tail.marks.append(Mark(self._origin, len(self.steps), len(self.meter.requests), known))
        step = self._step(kind, text, native_id)
        if not step.inherited:
            self.state.has_answered = True
            self.state.awaits_first_output = False
            self.meter.add_output(step)
        return step

    def _start_file(self, meta: Object) -> None:
        """Begin a rollout. A thread's second one is a revert, which undoes the end of the first."""
        reverted_from = as_count(dig(meta, "history_base", "end_ordinal_exclusive"))
        if reverted_from is not None:
            for step, ordinal in zip(self.steps, self._ordinals, strict=True):
                if ordinal is not None and ordinal >= reverted_from:
                    step.undone = True
        self.state.path = self._origin.path
        self.state.describe(meta)
        self.state.awaits_first_output = bool(meta.get("forked_from_id") or meta.get("history_base"))
        self._replay = Replay(meta, self._at, self._turns_of)

    def _start_turn(self, turn: str, payload: Object) -> None:
        state = self.state
        is_event = payload.get("type") == "task_started"
        is_new = (turn != state.turn) if turn else (is_event or not state.is_working)
        self.meter.expect_request(self._at)
        if is_new:
            self.meter.start_turn()
            self._calls.start_turn()
            state.turn = turn
            state.has_answered = False
        state.is_working = state.is_working or is_event
        state.apply_settings(payload)
        state.cwd = state.cwd or as_text(payload.get("cwd"))

    def _add_item(self, item: Object) -> None:
        kind = as_text(item.get("type"))
        if kind == "message":
            self._add_message(item)
        elif kind == "reasoning":
            text = joined("\n\n", messages.text_in(item.get("summary")), messages.text_in(item.get("content")))
            if text.strip():
                self._output(Kind.THINKING, text, item.get("id"))
            elif not self._replay.is_running:
                self.state.awaits_first_output = False
        elif kind == "agent_message":
            text = messages.text_in(item.get("content"))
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
            reply = self._output(Kind.REPLY, text, item.get("id"))
            reply.text = messages.without_plan_tags(text)
            reply.images = images
            return
        self.state.asked_at = self._at
        label = messages.injected_label(item) if item.get("role") == "user" else "Instructions"
        if label is None:
            self._add_typed(text, item.get("id"), images)
        else:
            self._add_injected(self._step(Kind.CONTEXT, text, item.get("id"), name=label, images=images))

    def _add_typed(self, text: str, native_id: Any, images: list[Image]) -> None:
        """Add a message in nobody's tags: a prompt after what an app put before it, or a warning of Codex's."""
        label, context, typed = messages.split_context(text)
        if context:
            self._step(Kind.CONTEXT, context, name=label)
        # Keys are made from the text, and only the editor's context was ever left out of it.
        step = self._step(Kind.PROMPT, typed if label == messages.EDITOR else text, native_id, images=images)
        step.text = typed
        if messages.is_warning(text):
            step.kind = Kind.CONTEXT
            step.name = "Warning"
        else:
            self._make_prompt()

    def _add_injected(self, step: Step) -> None:
        """Take a hook's or a subagent's words, or a shell line that the person ran, out of their tags."""
        if hook := messages.hook_message(step.text):
            step.name, step.text = hook
        elif report := messages.subagents_report(step.text):
            step.text = report
        elif shell := messages.shell_line(step.text):
            command, result = shell
            step.kind = Kind.COMMAND
            step.name = ""
            step.text = f"! {command}"
            self._step(Kind.CONTEXT, result, name=SHELL_OUTPUT)

    def _make_prompt(self) -> None:
        """Make the last step a prompt, a steer or a subagent's task."""
        state = self.state
        step = self.steps[-1]
        step.kind = Kind.TASK if state.is_subagent and not step.inherited else Kind.PROMPT
        step.name = ""
        step.steer = state.is_working and state.has_answered and self._seen.has("prompt", state.turn)
        self._seen.add("prompt", state.turn)
        if not step.steer:
            self._prompts.append(len(self.steps) - 1)

    def _add_call(self, item: Object) -> None:
        call_id = as_text(item.get("call_id") or item.get("id"))
        identity = call_id or text_or_json([self.state.turn, item.get("action")])
        tools.describe_call(self._output(Kind.CALL, "", identity), item)
        self._calls.add_last(call_id)

    def _add_result(self, item: Object) -> None:
        if not self._calls.add_output(item, self._origin, self._at):
            text, images = messages.text_and_images(item.get("output"))
            self._step(Kind.CONTEXT, text, name="Result of a call that is not recorded", images=images)
        self.state.asked_at = self._at

    def _add_event(self, event: Object) -> None:
        kind = as_text(event.get("type"))
        item = as_object(event.get("item"))
        if kind == "token_count":
            self.meter.add_count(as_object(event.get("info")), self._at, inherited=self._replay.is_running)
        elif kind == "user_message" or item.get("type") == "UserMessage":
            self._add_echo(messages.text_in(event.get("message") or item.get("content")))
        elif kind == "item_completed" or kind.endswith("_end"):
            self._end_call(event, item)
        elif kind in ("task_complete", "turn_aborted", "error"):
            self._end_turn(kind, event)
        elif kind == "thread_settings_applied":
            # The snapshot is whole, so a tier that it does not name is the standard one.
            self.state.apply_settings({"service_tier": dig(event, "thread_settings", "service_tier")})
        elif kind == "thread_rolled_back":
            self._roll_back(as_count(event.get("num_turns")) or 0)
        elif kind == "thread_name_updated" and not (self._replay.is_running and self._replay.is_burst):
            self.state.title = as_text(event.get("thread_name"))

    def _add_echo(self, text: str) -> None:
        """Make a prompt of a message that looked injected: only what a person typed is echoed."""
        if self.steps and self.steps[-1].kind is Kind.CONTEXT and self.steps[-1].text.strip() == text.strip():
            self._make_prompt()

    def _end_call(self, event: Object, item: Object) -> None:
        call_id = as_text(item.get("id") or event.get("call_id"))
        if not call_id or self._calls.add_event(call_id, event, self._origin, self._at):
            return
        if call_id.startswith("exec-") and as_text(item.get("type")) in tools.SCRIPTED:
            self._calls.add_scripted(self._step(Kind.CALL, "", call_id, depth=1), event)

    def _end_turn(self, kind: str, event: Object) -> None:
        self.state.is_working = False
        error = event if kind == "error" else event.get("error")
        if kind == "turn_aborted":
            reason = as_text(event.get("reason")) or "interrupted"
            self._step(Kind.NOTICE, f"The turn was {reason}.", name="Interrupted", status=Status.INTERRUPTED)
        elif error:
            text = as_text(error) or as_text(dig(error, "message"))
            inner = as_text(dig(value_or_text(text), "error", "message"))
            self._step(Kind.NOTICE, inner or text, name="Error", status=Status.FAILED)

    def _roll_back(self, turns: int) -> None:
        self.tail.require(turns <= len(self._prompts))
        if turns and self._prompts:
            first = self._prompts[-turns:][0]
            del self._prompts[-turns:]
            self.tail.reach_back(first)
            for step in self.steps[first:]:
                step.undone = True
