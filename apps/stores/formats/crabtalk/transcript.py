"""Turning a session's records, in file order, into steps and requests."""

from collections import deque
from typing import Any

from apps.lib.differences import canonical
from apps.stores.formats.crabtalk import entries
from apps.stores.formats.crabtalk.entries import Call
from apps.stores.formats.crabtalk.runs import MODEL_KINDS, Run
from apps.stores.reading.jsonl import Object
from apps.stores.reading.keys import Keys
from apps.stores.reading.values import as_count, as_object, as_text, as_time, filled
from apps.stores.records import Kind, Origin, Request, Status, Step

_EARLY_STOPS = {
    "max_iterations": "The agent reached its limit of rounds.",
    "max_tokens": "The reply reached its limit of tokens.",
    "no_action": "The model gave neither text nor a call.",
    "cancelled": "The run was cancelled.",
}


class Transcript:
    """A session so far. Keys come from content, so that a new one under an old id shares none with it by accident."""

    def __init__(self, *, delegated: bool) -> None:
        self.steps: list[Step] = []
        self.requests: list[Request] = []
        self._prompt_kind = Kind.TASK if delegated else Kind.PROMPT
        self._keys = Keys()
        self._run = Run()
        self._unanswered: dict[str, deque[Step]] = {}

    def add_marker(self, marker: Object, origin: Origin, summary: str | None) -> None:
        self.close_run()
        name = as_text(marker.get("archive_name"))
        at = marker.get("archived_at")
        key = self._keys.of(Kind.COMPACTION, name, as_text(at), as_text(marker.get("compact")))
        facts = filled({"Archive": name, "Title": as_text(marker.get("title"))})
        self._run.marker = Step(key, Kind.COMPACTION, summary or "", at=as_time(at), facts=facts, origins=[origin])
        if summary is None:
            self._run.marker.name = "Summary unavailable"

    def add_event(self, event: Object, origin: Origin) -> None:
        match event["event"]:
            case "tool_start":
                self._run.start_calls(event, origin)
            case "tool_result":
                self._run.end_call(event, origin)
            case "user_steered":
                self._run.steers.append((event, origin))
            case "done":
                self.close_run((event, origin))

    def add_message(self, message: Object, origin: Origin, guest: str) -> None:
        if self._run.has_events:  # The run before this one lost its `done`.
            self.close_run()
        role = as_text(message.get("role"))
        blocks = entries.blocks_of(message)
        if role == "assistant":
            self._add_reply(blocks, origin, guest)
            return
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            self._add_result(block, origin)
        text, images = entries.text_and_images(blocks)
        if role == "user" and not results:
            self._add_prompt(text, origin).images = images
        elif text or images:
            self._add(Kind.CONTEXT, text, origin, name="" if results else role.capitalize(), images=images)

    def close_run(self, done: tuple[Object, Origin] | None = None) -> None:
        run = self._run
        self._run = Run()
        lost = [*self._join_calls(run, complete=bool(done)), *self._join_steers(run)]
        ending = self._count_run([*lost, *run.last_answer()], *done) if done else []
        steps = run.in_order(lost)
        first = next((step for step in steps if step.kind in (*MODEL_KINDS, self._prompt_kind)), None)
        if first and (first.kind in MODEL_KINDS or first.steer):
            text = "crabtalk did not save the prompt that started this run."
            self.steps.append(self._step(Kind.NOTICE, text, first.origins[0], name="Prompt not recorded"))
        self.steps += [*steps, *ending]

    def _step(self, kind: Kind, text: str, origin: Origin, **fields: Any) -> Step:
        key = self._keys.of(Kind.PROMPT if kind is Kind.TASK else kind, text)
        return Step(key, kind, text, origins=[origin], **fields)

    def _add(self, kind: Kind, text: str, origin: Origin, **fields: Any) -> Step:
        step = self._step(kind, text, origin, **fields)
        self._run.steps.append(step)
        return step

    def _call(self, call: Call, origins: list[Origin]) -> Step:
        key = self._keys.of(Kind.CALL, canonical(call).decode())
        step = Step(key, Kind.CALL, status=Status.UNANSWERED, origins=origins)
        entries.describe_call(step, call)
        return step

    def _add_call(self, call: Call, origin: Origin) -> Step:
        step = self._call(call, [origin])
        self._run.steps.append(step)
        self._run.calls.append((call, step))
        return step

    def _add_prompt(self, text: str, origin: Origin) -> Step:
        prompt = entries.split_prompt(text)
        for label, block in prompt.before:
            self._add(Kind.CONTEXT, block, origin, name=label)
        step = self._add(self._prompt_kind, prompt.typed, origin)
        for name, body in prompt.skills:
            self._add(Kind.CONTEXT, body, origin, name=f"Skill: {name}")
        self._run.prompts.setdefault(text, []).append(step)
        return step

    def _add_reply(self, blocks: list[Object], origin: Origin, guest: str) -> None:
        asked: dict[str, deque[Step]] = {}
        for block in blocks:
            if block.get("type") == "tool_use":
                call = entries.call_of(block)
                asked.setdefault(call.id, deque()).append(self._add_call(call, origin))
            elif block.get("type") == "thinking" and as_text(block.get("thinking")).strip():
                self._add(Kind.THINKING, block["thinking"], origin)
            else:
                text, images = entries.text_and_images([block])
                if text.strip() or images:
                    self._add(Kind.REPLY, text, origin, name=guest, images=images)
        self._unanswered.update(asked)

    def _add_result(self, block: Object, origin: Origin) -> None:
        call_id = as_text(block.get("tool_use_id"))
        if waiting := self._unanswered.get(call_id):
            step = waiting.popleft()
            step.origins.append(origin)
        else:
            # The message that made the call was lost. Its `tool_start` may still supply the arguments.
            step = self._add_call(Call(call_id, as_text(block.get("name")), None), origin)
        step.status = Status.UNKNOWN
        entries.describe_result(step, block.get("content"))

    def _join_calls(self, run: Run, *, complete: bool) -> list[Step]:
        """Time the calls, and return those that only the events know."""
        run.match_calls(complete=complete)
        lost = []
        for timing in run.timings:
            step = timing.step or self._call(timing.call, [])
            if not timing.step:
                lost.append(step)
            elif step.arguments is None:
                entries.describe_call(step, timing.call)
            timing.apply_to(step)
        return lost

    def _join_steers(self, run: Run) -> list[Step]:
        """Mark the prompts that were steers, and return those that only the events know."""
        lost = []
        for event, origin in reversed(run.steers):
            text = as_text(event.get("content"))
            if same := run.prompts.get(text):
                step = same.pop()
                step.origins.append(origin)
            else:
                step = self._step(self._prompt_kind, text, origin)
                lost.append(step)
            step.steer = True
            step.at = as_time(event.get("ts"))
        return lost

    def _count_run(self, answer: list[Step], done: Object, origin: Origin) -> list[Step]:
        """Record the run's request, and return a notice if it stopped early."""
        at = as_time(done.get("ts"))
        reason = as_text(done.get("stop_reason"))
        key = self._keys.of("run", as_text(done.get("ts")))
        tokens = entries.tokens_of(as_object(done.get("usage")))
        summed = as_count(done.get("iterations")) != 1
        model = as_text(done.get("model"))
        self.requests.append(Request(key, model, at, tokens=tokens, summed=summed, stop_reason=reason))
        for step in answer:
            step.request = key
        if answer and answer[-1].kind is Kind.REPLY:
            answer[-1].at = at
        if reason in ("", "text_response"):
            return []
        common: Object = {"at": at, "request": key, "origins": [origin]}
        if reason.startswith("error"):
            text = reason.removeprefix("error: ")
            return [Step(f"{key}.stop", Kind.NOTICE, text, "Error", status=Status.FAILED, **common)]
        status = Status.INTERRUPTED if reason == "cancelled" else None
        return [Step(f"{key}.stop", Kind.NOTICE, _EARLY_STOPS.get(reason, reason), "Stopped", status=status, **common)]
