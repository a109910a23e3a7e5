"""Saving any session's conversation into a store of another kind.

The copy is made from the imported steps, so it is masked. It is always a new session, and replaces nothing.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from apps.exports.rows import steps_of
from apps.lib.errors import Invalid
from apps.sessions.models import Session, Step
from apps.sources.models import Source, Visibility
from apps.stores.editing.contract import Copies
from apps.stores.editing.conversation import Call, Message, Part, losses
from apps.stores.editing.plans import Plan
from apps.stores.records import Image, Kind, Status
from apps.writeback.access import WRITINGS, labels_of
from apps.writeback.native_ids import check_not_too_old
from apps.writeback.operation import Operation

TARGETS = {kind: writing.copies for kind, writing in WRITINGS.items() if writing.copies}
TITLE_HELP = f"A store of {labels_of(kind for kind in TARGETS if Part.TITLE in TARGETS[kind].lacks)} keeps no title."

_ROLES: dict[str, str] = {
    Kind.PROMPT: "user",
    Kind.TASK: "user",
    Kind.COMMAND: "user",
    Kind.CONTEXT: "system",
    Kind.COMPACTION: "system",
    Kind.REPLY: "assistant",
    Kind.THINKING: "assistant",
    Kind.CALL: "assistant",
}
_FAILED: dict[str, bool] = {Status.OK: False, Status.FAILED: True}


def usual_target(session: Session, targets: Iterable[Source]) -> Source | None:
    """Pick the store to preselect: if possible one that shows the copy to nobody new, and no sample for real work."""
    fitting = [target for target in targets if session.source.sample or not target.sample]
    return min(fitting, key=lambda target: shares_more_widely(session, target), default=None)


def shares_more_widely(session: Session, target: Source) -> bool:
    return target.visibility == Visibility.TEAM and not session.is_shared


def cannot_hold(session: Session, target: Source) -> list[str]:
    """List what this session has that the copy would lack."""
    lacks = _copies_of(target).lacks
    lost = losses(_conversation_of(session), lacks)
    left_out = Counter(filter(None, map(_why_left_out, session.steps)))
    lost += [f"{reason} ({count:,})" for reason, count in left_out.items()]
    if session.subagent_count:
        lost.append("The transcripts of its subagents")
    return lost


def save_copy(session: Session, target: Source, native_id: str, title: str | None = None) -> Operation[Any]:
    copies = _copies_of(target)
    messages = _conversation_of(session)

    def plan() -> Plan[Any]:
        if not messages:
            raise Invalid("session_id", "This session has no messages to copy.")
        if copies.dated_by_messages:
            check_not_too_old(target, max(message.at or 0 for message in messages))
        return copies.save(target.root, native_id, title or session.title, messages)

    return Operation(target, "session.save_copy", native_id, plan, starts_session=True, is_copy=True)


def _copies_of(target: Source) -> Copies:
    if target.kind not in TARGETS:
        raise Invalid("source_id", f"A copy can be saved only in a store of {labels_of(TARGETS)}.")
    return TARGETS[target.kind]


def _conversation_of(session: Session) -> list[Message]:
    """Turn steps into messages. Thinking joins the reply or call that follows it."""
    messages: list[Message] = []
    thinking = ""
    for step in steps_of(session):
        if _why_left_out(step):
            continue
        message = _message(step)
        if thinking and message.role == "assistant" and not message.thinking:
            messages[-1] = replace(message, thinking=thinking)
        else:
            messages.append(message)
        thinking = message.thinking
    return messages


def _why_left_out(step: Step) -> str:
    if step.gone or step.undone:
        return "Steps that were rewound or removed"
    if step.depth:
        return "Nested steps"
    return "" if step.kind in _ROLES else "Notices, lessons and graph state"


def _message(step: Step) -> Message:
    content = step.body.content
    if step.kind == Kind.THINKING:
        return Message("assistant", thinking=content.text, at=step.at_ms)
    stored = step.images.order_by("number") if content.images else []
    images = [Image(image.media_type, bytes(image.data)) for image in stored]
    if step.kind == Kind.CALL:
        call = Call(step.name, content.arguments, step.body.output, _FAILED.get(step.status), step.duration_ms)
        return Message("assistant", calls=[call], at=step.at_ms, images=images)
    text = "\n".join(filter(None, (content.text, step.body.output)))
    return Message(_ROLES[step.kind], text, at=step.at_ms, images=images)
