"""Turning transcript lines, in file order, into steps and requests."""

from typing import Any

from apps.stores.formats.claude_code import boilerplate, hooks, lines, prompts
from apps.stores.formats.claude_code.calls import Calls
from apps.stores.formats.claude_code.draft import Draft
from apps.stores.formats.claude_code.header import Header
from apps.stores.formats.claude_code.lines import TranscriptLine
from apps.stores.formats.claude_code.prompts import Part
from apps.stores.formats.claude_code.replies import LONGEST_SILENCE_MS, Replies
from apps.stores.formats.claude_code.steering import Steering
from apps.stores.formats.claude_code.tools import verb_of
from apps.stores.reading.jsonl import Object
from apps.stores.reading.resuming import Mark, Tail
from apps.stores.reading.values import as_flag, as_object, as_objects, as_text, dig, elapsed
from apps.stores.records import Image, Kind, Origin, Status, Verb

REREAD_MARKS = 4  # How many replies or prompts back the next reading starts, in case their lines are still arriving.

_SYSTEM_NAMES = {"away_summary": "Recap", "microcompact_boundary": "Old results cleared"}
_COMPACTION_FACTS = {"trigger": "Trigger", "preTokens": "Tokens before", "postTokens": "Tokens after"}


class Transcript:
    def __init__(self, tail: Tail[Header], *, is_subagent: bool) -> None:
        self.tail = tail
        self.header = tail.state
        self.is_subagent = is_subagent
        self.draft = Draft(tail, is_subagent=is_subagent)
        self.titles: dict[str, str] = {}
        self.uuids: dict[str, None] = {}
        self._replies = Replies(self.draft)
        self._calls = Calls(self.draft, self._replies)
        self._steering = Steering(self.draft)
        self._turns: dict[str, int] = {}  # By parent line, the position of the first turn under it.

    def add(self, line: TranscriptLine, origin: Origin) -> None:
        if uuid := as_text(line.uuid):
            if uuid in self.uuids:
                return
            self.uuids[uuid] = None
        self.draft.move_to(line, origin)
        match line.type:
            case "assistant":
                self.header.note_message(line, self.draft.at, self.draft.line_number)
                self._add_reply(as_object(line.message))
            case "user":
                self.header.note_message(line, self.draft.at, self.draft.line_number)
                self._add_user(dig(line.message, "content"))
            case "system":
                self._add_system()
            case "attachment":
                self._add_attachment(as_object(line.attachment))
            case "progress":
                self._calls.note_progress()
                self._replies.count_reported(as_object(dig(line.data, "message")))
            case "queue-operation":
                self._steering.add_operation()
            case "summary" if as_text(line.leaf_uuid) and as_text(line.summary):
                self.titles[line.leaf_uuid] = line.summary
            case _:
                self.header.note_bookkeeping(line)

    def resume_mark(self) -> Mark | None:
        """Choose where the next reading starts, and set the header back to what was known there."""
        self.tail.reach_back(min(self._calls.unanswered.values(), default=len(self.draft.steps)))
        recent = self.tail.marks[-REREAD_MARKS:]
        if not recent:
            return None
        self.header.asked_at = recent[0].known
        return self.draft.finished_mark(recent[0])

    def _add_reply(self, message: Object) -> None:
        draft = self.draft
        blocks = lines.blocks_of(message.get("content"))
        if message.get("model") == "<synthetic>":
            text, _ = lines.text_and_images(blocks)
            if as_flag(draft.line.is_api_error_message):
                draft.step(Kind.NOTICE, text, name="API error", status=Status.FAILED)
            else:
                draft.step(Kind.NOTICE, text)
            return
        request = self._replies.count(message, can_resume=not self._steering.queue)
        for block in blocks:
            kind = as_text(block.get("type"))
            if kind == "text" and as_text(block.get("text")).strip():
                draft.step(Kind.REPLY, block["text"], request=request)
            elif kind == "thinking" and as_text(block.get("thinking")).strip():
                draft.step(Kind.THINKING, block["thinking"], request=request)
            elif kind == "redacted_thinking":
                draft.step(Kind.THINKING, name="Redacted", request=request)
            elif kind.endswith("tool_use"):
                self._calls.add_call(block, request)
            elif kind.endswith("_tool_result"):
                self._calls.add_result(block)

    def _add_user(self, content: Any) -> None:
        draft = self.draft
        results = [block for block in as_objects(content) if block.get("type") == "tool_result"]
        paired = [self._calls.add_result(block) for block in results]
        text, images = lines.text_and_images(content)
        if as_flag(draft.line.is_compact_summary) and text.strip():
            self._add_summary(text)
        elif text.strip() or images:
            self._add_message(text, images, is_beside_result=bool(results))
        if all(paired):  # Else the reply that asked for this result is still to come.
            self._replies.inputs += 1
            self.header.asked_at = draft.at

    def _add_message(self, text: str, images: list[Image], *, is_beside_result: bool) -> None:
        draft = self.draft
        line = draft.line
        context, typed = prompts.split_wrappers(text)
        part = prompts.from_sender(prompts.classify(typed), line.origin)
        is_only_context = not typed.strip() and not images
        is_injected = as_flag(line.is_meta) or line.prompt_source == "system" or is_only_context
        is_injected = is_injected or (is_beside_result and not prompts.is_said_in_approving(typed))
        if is_injected and part.kind in (Kind.PROMPT, Kind.COMMAND):
            draft.step(Kind.CONTEXT, text, name=prompts.name_of_injected(text), images=images)
            return
        if is_beside_result and part.kind is Kind.PROMPT:
            draft.step(Kind.PROMPT, part.text, images=images, correction=True)
            return
        if self._is_teammates_task(part):
            part = prompts.teammates_task(part.text)
        elif as_flag(line.is_sidechain) or self.is_subagent:
            part = part._replace(kind=Kind.TASK) if part.kind is Kind.PROMPT else part
        elif part.kind is Kind.PROMPT:
            self._start_turn(part.text)
        elif part.kind is Kind.COMMAND or typed.startswith("<local-command-caveat>"):  # That line leads a command's.
            self._note_branch()
        if context:
            draft.step(Kind.CONTEXT, context, f"{line.uuid}.context" if line.uuid else "")
        draft.step(part.kind, part.text, name=part.name, status=part.status, images=images)

    def _is_teammates_task(self, part: Part) -> bool:
        return part.name == prompts.TEAMMATE_MESSAGE and self.draft.line_number == self.header.first_message_line

    def _start_turn(self, prompt: str) -> None:
        self._calls.unanswered.clear()
        self._steering.queue.clear()
        self._replies.prompts += 1
        if self.draft.line.plan_content or prompt.startswith(boilerplate.PLAN_PREAMBLES):  # Some lack the field.
            self._approve_plan()
        self._note_branch()
        self.draft.mark_here()

    def _note_branch(self) -> None:
        """Note where a person's turn hangs. A second one under the same parent means that they rewound to there."""
        if parent := as_text(self.draft.line.parent_uuid):
            self.draft.require_first_line(self.header.prompt_lines, parent)
            first = self._turns.setdefault(parent, len(self.draft.steps))
            self.tail.reach_back(first)
            for step in self.draft.steps[first:]:
                step.undone = True

    def _approve_plan(self) -> None:
        """Put right what approving a plan with a cleared context leaves behind: a refusal and an interruption."""
        steps = self.draft.steps
        if not steps or steps[-1].kind is not Kind.NOTICE or steps[-1].status is not Status.INTERRUPTED:
            return
        self.tail.reach_back(max(0, len(steps) - 2))
        steps[-1].name = ""
        steps[-1].text = "The plan was approved, and the context cleared."
        steps[-1].status = None
        if len(steps) > 1 and verb_of(steps[-2]) is Verb.PLAN and steps[-2].status is Status.DENIED:
            steps[-2].status = Status.OK
            steps[-2].output = ""
            steps[-2].facts = {}

    def _add_attachment(self, attachment: Object) -> None:
        if as_text(attachment.get("type")).startswith("hook_"):
            hooks.add_attachment(self.draft, attachment)
            if call_id := hooks.refused_call(attachment):
                self._calls.note_refusal_by_hook(call_id)
        else:
            self._steering.add_attachment(attachment)

    def _add_summary(self, text: str) -> None:
        """Give a compaction's summary to the boundary just before it, if there is one."""
        steps = self.draft.steps
        if steps and steps[-1].kind is Kind.COMPACTION and not steps[-1].text:
            steps[-1].text = text
            steps[-1].origins.append(self.draft.origin)
        else:
            self.draft.step(Kind.COMPACTION, text)

    def _add_compaction(self, metadata: Object) -> None:
        """Add a compaction. One that took the place of a due reply is the model's work since that was asked for."""
        draft = self.draft
        spoken = (step.kind for step in reversed(draft.steps) if step.kind is not Kind.CONTEXT)
        was_reply_due = metadata.get("trigger") == "auto" and next(spoken, None) in (Kind.PROMPT, Kind.CALL)
        facts = {label: metadata[key] for key, label in _COMPACTION_FACTS.items() if key in metadata}
        step = draft.step(Kind.COMPACTION, facts=facts)
        duration_ms = elapsed(self.header.asked_at, draft.at)
        if was_reply_due and duration_ms and duration_ms <= LONGEST_SILENCE_MS:
            step.at = self.header.asked_at
            step.duration_ms = duration_ms
            step.derived = True

    def _add_system(self) -> None:
        draft = self.draft
        line = draft.line
        text = as_text(line.content)
        if line.subtype == "compact_boundary":
            self._add_compaction(as_object(line.compact_metadata))
        elif line.subtype == "api_error":
            draft.step(Kind.NOTICE, text or lines.error_text(line.error), name="API error, retrying")
        elif text.strip():
            part = prompts.classify(text)
            name = part.name or _SYSTEM_NAMES.get(as_text(line.subtype)) or hooks.name_of_report(text)
            draft.step(Kind.COMMAND if part.kind is Kind.COMMAND else Kind.CONTEXT, part.text, name=name)
        elif line.subtype == "stop_hook_summary":
            hooks.add_stop_summary(draft)
