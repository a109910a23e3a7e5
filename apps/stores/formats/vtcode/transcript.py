"""A merged conversation as steps. Their keys are given last, once the event log has added its own."""

from collections.abc import Iterable
from typing import Any

from apps.lib.differences import canonical
from apps.stores.formats.vtcode.merging import Compaction, Cut, Gap, Item
from apps.stores.formats.vtcode.messages import ENVELOPE, SUMMARIES, UNNAMED_TOOL, Message
from apps.stores.formats.vtcode.results import answer
from apps.stores.formats.vtcode.snapshots import Snapshot
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.keys import Keys
from apps.stores.reading.tools import COMMON_TOOLS
from apps.stores.reading.values import as_list, as_text
from apps.stores.records import Kind, Origin, Status, Step, Verb

MISSING = "Earlier history is missing: VT Code deleted its snapshot or never wrote one."
SNAPSHOT = "Snapshot"
LISTED = ("reason", "modified_files", "executed_commands")  # The metadata that `facts_of` shows.


class Transcript:
    """Until `give_keys`, a call's key is its native id, or empty where no file has it."""

    def __init__(self, items: Iterable[Item], files: Files, *, is_subagent: bool) -> None:
        self.steps: list[Step] = []
        self.cuts: list[tuple[Snapshot, int]] = []  # With the number of steps up to each.
        self._files = files
        self._prompt_kind = Kind.TASK if is_subagent else Kind.PROMPT
        self._unanswered: list[Step] = []
        for item in items:
            match item:
                case Message():
                    first = len(self.steps)
                    self._add_message(item)
                    for step in self.steps[first:] if item.inherited else ():
                        step.inherited = True
                case Cut(snapshot) if not self._unanswered:
                    self.cuts.append((snapshot, len(self.steps)))
                case Compaction(markers):
                    text = "\n\n".join(marker.text.removeprefix(SUMMARIES[0]).strip() for marker in markers)
                    self.steps.append(Step("", Kind.COMPACTION, text, origins=[marker.origin for marker in markers]))
                case Gap(snapshot):
                    self._add(Kind.NOTICE, MISSING, snapshot.origin)
                case Snapshot():
                    text = "The history was saved here."
                    self._add(
                        Kind.NOTICE, text, item.origin, name=SNAPSHOT, at=item.at, facts=facts_of([item.metadata])
                    )

    def _add_message(self, message: Message) -> None:
        text, origin = message.text, message.origin
        if message.role == "assistant":
            self._add_answer(message)
        elif message.role == "tool":
            self._add_result(message)
        elif message.role == "user":
            self._add(self._prompt_kind, text, origin, at=message.at, images=message.images)
        elif text.startswith(ENVELOPE):
            memory = text.removeprefix(ENVELOPE).strip().removeprefix("Summary:\n")
            self._add(Kind.CONTEXT, memory, origin, name="Session memory")
        else:
            self._add(Kind.CONTEXT, text, origin, name="System", at=message.at)

    def _add_answer(self, message: Message) -> None:
        if message.reasoning:
            self._add(Kind.THINKING, message.reasoning, message.origin, at=message.at)
        if message.text:
            self._add(Kind.REPLY, message.text, message.origin, at=message.at, images=message.images)
        self._unanswered = [
            Step(call.id, Kind.CALL, "", call.name, message.at, Status.UNANSWERED, value_or_text(call.arguments))
            for call in message.calls
        ]
        for step in self._unanswered:
            step.origins = [message.origin]
            if not step.at and message.turn_ended_at and COMMON_TOOLS.get(step.name.lower()) is Verb.EDIT:
                step.at, step.facts["Time"] = message.turn_ended_at, "When its turn ended"
        self.steps += self._unanswered

    def _add_result(self, message: Message) -> None:
        position = self._position_of_call(message)
        if position is None:
            self._add(Kind.CONTEXT, message.text, message.origin, name=f"Result of {message.tool or 'a call'}")
            return
        call = self._unanswered.pop(position)
        call.key, call.images = call.key or message.call_id, message.images
        call.origins.append(message.origin)
        answer(call, message.text, self._files)

    def _position_of_call(self, result: Message) -> int | None:
        waiting = self._unanswered
        by_id = (place for place, call in enumerate(waiting) if call.key and call.key == result.call_id)
        by_name = (place for place, call in enumerate(waiting) if result.tool in (call.name, UNNAMED_TOOL, ""))
        return next(by_id, next(by_name, None))

    def _add(self, kind: Kind, text: str, origin: Origin, **fields: Any) -> None:
        self.steps.append(Step("", kind, text, origins=[origin], **fields))


def facts_of(metadata: list[Object]) -> dict[str, str]:
    def listed(member: str) -> list[str]:
        values = (value for each in metadata for value in as_list(each.get(member)))
        return list(dict.fromkeys(map(str, values)))

    facts = {
        "Reason": ", ".join(dict.fromkeys(filter(None, (as_text(each.get("reason")) for each in metadata)))),
        "Modified files": ", ".join(listed("modified_files")),
        "Executed commands": "\n".join(listed("executed_commands")),
    }
    return {label: value for label, value in facts.items() if value}


def signature(step: Step) -> tuple[str, ...]:
    """What is the same in every file that holds this step."""
    if step.kind == Kind.CALL:
        return step.kind, step.name, canonical(step.arguments).decode()
    return step.kind, step.text.strip(), str(step.at) if step.name == SNAPSHOT else ""


def give_keys(steps: Iterable[Step], keys: Keys) -> None:
    for step in steps:
        step.key = keys.of(*signature(step))
