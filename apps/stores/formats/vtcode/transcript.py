"""A merged conversation as steps. Their keys are given last, once the event log has added its own."""

from collections.abc import Iterable
from typing import Any

from apps.lib.differences import canonical
from apps.stores.formats.vtcode.merging import Compaction, Gap, Item
from apps.stores.formats.vtcode.messages import ENVELOPE, SUMMARIES, UNNAMED_TOOL, Message
from apps.stores.formats.vtcode.results import answer
from apps.stores.formats.vtcode.snapshots import Snapshot
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.tools import verb_in
from apps.stores.reading.values import as_list, as_text, filled, joined
from apps.stores.records import Kind, Origin, Status, Step, Verb

MISSING = "Earlier history is missing: VT Code deleted its snapshot or never wrote one."
SAVED = "The history was saved here."
SNAPSHOT = "Snapshot"


class Transcript:
    """Makes the steps. For now a call's key is its native id, or empty where no file has it."""

    def __init__(self, items: Iterable[Item], files: Files, *, is_subagent: bool) -> None:
        self.steps: list[Step] = []
        self._files = files
        self._prompt_kind = Kind.TASK if is_subagent else Kind.PROMPT
        self._unanswered: list[Step] = []
        self._turn_began_at: int | None = None
        for item in items:
            match item:
                case Message():
                    first = len(self.steps)
                    self._add_message(item)
                    for step in self.steps[first:]:
                        step.inherited = item.inherited
                        step.undone = item.undone
                case Compaction(markers):
                    text = "\n\n".join(marker.text.removeprefix(SUMMARIES[0]).strip() for marker in markers)
                    self.steps.append(Step("", Kind.COMPACTION, text, origins=[marker.origin for marker in markers]))
                case Gap(snapshot):
                    self._add(Kind.NOTICE, MISSING, snapshot.origin)
                case Snapshot():
                    facts = facts_of([item.metadata])
                    self._add(Kind.NOTICE, SAVED, item.origin, name=SNAPSHOT, at=item.at, facts=facts)

    def _add_message(self, message: Message) -> None:
        text = message.text
        origin = message.origin
        if message.role == "assistant":
            self._add_answer(message)
        elif message.role == "tool":
            self._add_result(message)
        elif message.role == "user":
            self._add(self._prompt_kind, text, origin, at=message.at, images=message.images)
            self._turn_began_at = message.at if message.is_unsent else None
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
        self._unanswered = []
        for call in message.calls:
            step = Step(call.id, Kind.CALL, name=call.name, at=message.at, status=Status.UNANSWERED)
            step.arguments = value_or_text(call.arguments)
            step.origins = [message.origin]
            turn_at = message.turn_ended_at or self._turn_began_at
            if not step.at and turn_at and verb_in({}, step.name) is Verb.EDIT:
                step.at = turn_at
                step.facts["Time"] = "When its turn ended" if message.turn_ended_at else "When its turn began"
            self._unanswered.append(step)
        self.steps += self._unanswered

    def _add_result(self, message: Message) -> None:
        position = self._position_of_call(message)
        if position is None:
            self._add(Kind.CONTEXT, message.text, message.origin, name=f"Result of {message.tool or 'a call'}")
            return
        call = self._unanswered.pop(position)
        call.key = call.key or message.call_id
        call.images = message.images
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
    """Gather what history files say about themselves, with each value once."""
    reasons = []
    modified = []
    commands = []
    for each in metadata:
        reasons.append(as_text(each.get("reason")))
        modified += as_list(each.get("modified_files"))
        commands += as_list(each.get("executed_commands"))
    facts = {
        "Reason": joined(", ", *dict.fromkeys(reasons)),
        "Modified files": ", ".join(dict.fromkeys(map(str, modified))),
        "Executed commands": "\n".join(dict.fromkeys(map(str, commands))),
    }
    return filled(facts)


def signature(step: Step) -> tuple[str, ...]:
    """Return what is the same in every file that holds this step."""
    if step.kind == Kind.CALL:
        return step.kind, step.name, canonical(step.arguments).decode()
    return step.kind, step.text.strip(), str(step.at) if step.name == SNAPSHOT else ""
