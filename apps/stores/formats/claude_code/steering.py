"""Messages that reach the agent while it works, which have no `user` line.

A release records one as an attachment, as its removal from the queue, or as both. Early ones do not say what they
removed, so the queue is followed here.
"""

import re
from typing import Any, NamedTuple

from apps.stores.formats.claude_code import lines, prompts
from apps.stores.formats.claude_code.draft import Draft
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_text
from apps.stores.records import Kind, Origin, Step

_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")


class Queued(NamedTuple):
    content: Any
    origin: Origin


class Steering:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.queue: list[Queued] = []  # Only what people typed, which leaves the queue before notifications do.
        self._unpaired: dict[str, tuple[int, str]] = {}  # By text: the step's position, and its line's type.
        self._inferred: set[int] = set()  # The positions of steps that come from following the queue.

    def add_attachment(self, attachment: Object) -> None:
        if attachment.get("commandMode") == "prompt":
            self._add(attachment.get("prompt"), attachment.get("origin"))
        elif attachment.get("commandMode") == "task-notification":
            text, _ = lines.text_and_images(attachment.get("prompt"))
            self.draft.step(Kind.CONTEXT, text, name="Task notification")

    def add_operation(self) -> None:
        line = self.draft.line
        if line.operation == "enqueue":
            text, _ = lines.text_and_images(line.content)
            if text.strip() and prompts.classify(text).kind is Kind.PROMPT and not text.startswith('{"task_id"'):
                self.queue.append(Queued(line.content, self.draft.origin))
            return
        if line.operation == "popAll":  # Taken back into the editor.
            self.queue.clear()
        queued = self.queue.pop(0) if self.queue else None
        if line.operation != "remove":
            return
        if line.reason == "absorbed_mid_turn":
            self._add(line.content)
        elif queued and not line.reason and line.content in (None, queued.content):
            self._add_inferred(queued)

    def _add_inferred(self, queued: Queued) -> None:
        if step := self._add(queued.content, key_prefix="queued "):
            self._inferred.add(len(self.draft.steps) - 1)
            step.origins.insert(0, queued.origin)
            if _SLASH_COMMAND.match(step.text):
                step.kind = Kind.COMMAND
                step.steer = False

    def _add(self, content: Any, sender: object = None, key_prefix: str = "") -> Step | None:
        """Add a message, unless the other kind of line has recorded it already."""
        draft = self.draft
        text, images = lines.text_and_images(content)
        draft.require_first_line(draft.header.steer_lines, text)
        line_type = as_text(draft.line.type)
        part = prompts.from_sender(prompts.classify(text), sender)
        position, recorded_in = self._unpaired.pop(text, (0, line_type))
        if recorded_in != line_type and position in self._inferred:
            draft.withdraw(position)  # The attachment says more, and has an id.
        elif recorded_in != line_type:
            draft.tail.reach_back(position)
            if part.kind is Kind.CONTEXT:  # Only the attachment names the sender.
                draft.steps[position].kind = part.kind
                draft.steps[position].name = part.name
                draft.steps[position].steer = False
            return None
        elif text.strip() or images:
            self._unpaired[text] = (len(draft.steps), line_type)
        else:
            return None
        step = draft.step(part.kind, part.text, key_prefix and key_prefix + text, name=part.name, images=images)
        step.steer = part.kind is Kind.PROMPT
        if line_type == "queue-operation":
            step.facts = {"Recorded in": "the message queue"}
        return step
