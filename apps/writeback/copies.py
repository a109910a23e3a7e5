"""Saving any session's conversation into a store of another kind.

The copy is made from the imported steps, so it is masked. It is always a new session, and replaces nothing.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from apps.exports.rows import steps_of
from apps.lib.errors import Invalid
from apps.sessions.models import Session, Step
from apps.sources.models import Source, Visibility
from apps.stores.editing.conversation import Call, Message
from apps.stores.editing.plans import Plan
from apps.stores.formats.arc_llama import copying as arc_llama
from apps.stores.formats.tinycortex import copying as tinycortex
from apps.stores.formats.vtcode import copying as vtcode
from apps.stores.records import Image, Kind, Status
from apps.writeback.expiry import check_not_too_old
from apps.writeback.native_ids import check_new_id
from apps.writeback.operation import Operation

TARGETS = {"arc-llama": arc_llama, "tinycortex": tinycortex, "vtcode": vtcode}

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
    """The store to preselect: if possible one that shows the copy to nobody new, and never a sample for real work."""
    fitting = [target for target in targets if session.source.sample or not target.sample]
    return min(fitting, key=lambda target: shares_more_widely(session, target), default=None)


def shares_more_widely(session: Session, target: Source) -> bool:
    return target.visibility == Visibility.TEAM and session.source.visibility != Visibility.TEAM


def cannot_hold(session: Session, target: Source) -> list[str]:
    """What this session has that the copy would lack."""
    _check_target(target)
    left_out = Counter(filter(None, map(_why_left_out, session.steps)))
    return [
        *TARGETS[target.kind].cannot_hold(conversation_of(session)),
        *(f"{reason} ({count:,})" for reason, count in left_out.items()),
        *(["The transcripts of its subagents"] if session.subagent_count else []),
    ]


def save_copy(session: Session, target: Source, native_id: str, title: str | None = None) -> Operation[Any]:
    _check_target(target)
    messages = conversation_of(session)

    def plan() -> Plan[Any]:
        check_new_id(target, native_id)
        if target.kind == "tinycortex":  # The others note when they were written.
            check_not_too_old(target, max((message.at or 0 for message in messages), default=None))
        if not messages:
            raise Invalid("session_id", "This session has no messages to copy.")
        saved: Plan[Any] = TARGETS[target.kind].save_conversation(
            target.root, native_id, title or session.title, messages
        )
        return saved

    fields = {"id": "native_id", "session_id": "native_id"} if messages else {}
    return Operation(target, "session.save_copy", native_id, plan, fields, starts_session=True, is_copy=True)


def conversation_of(session: Session) -> list[Message]:
    return list(_joined(_message(step) for step in steps_of(session) if not _why_left_out(step)))


def _check_target(target: Source) -> None:
    if target.kind not in TARGETS:
        raise Invalid("source_id", "A copy can be saved only in an arc-llama, tinycortex or VT Code store.")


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


def _joined(messages: Iterable[Message]) -> Iterator[Message]:
    """Thinking belongs to the reply or call that follows it."""
    waiting: Message | None = None
    for message in messages:
        if waiting and message.role == "assistant" and not message.thinking:
            yield replace(message, thinking=waiting.thinking)
        else:
            yield from filter(None, [waiting, None if message.thinking else message])
        waiting = message if message.thinking else None
    if waiting:
        yield waiting
