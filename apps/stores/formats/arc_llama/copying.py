"""Saving another store's conversation as a chat."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.stores.editing import conversation
from apps.stores.editing.conversation import Part
from apps.stores.editing.plans import Plan
from apps.stores.formats.arc_llama.chats import UNTITLED, Chat, Message
from apps.stores.formats.arc_llama.operations import create

_LACKING = {
    Part.ARGUMENTS: "The arguments of tool calls",
    Part.FAILURES: "Which tool calls failed",
    Part.DURATIONS: "How long tool calls took",
}


def cannot_hold(messages: Sequence[conversation.Message]) -> list[str]:
    return [*conversation.losses(messages, _LACKING), "Models, tokens and cost"]


def save_conversation(
    root: Path, native_id: str, title: str, messages: Sequence[conversation.Message], *, now: float | None = None
) -> Plan[Chat]:
    chat_messages = [each for message in messages for each in _chat_messages(message)]
    return create(root, native_id, title or UNTITLED, chat_messages, now=now)


def _chat_messages(message: conversation.Message) -> Iterator[Message]:
    at = message.at / 1000 if message.at else None
    urls = tuple(f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}" for image in message.images)
    if message.text or message.thinking or urls or not message.calls:
        yield Message(message.role, message.text, at, images=urls, thinking=message.thinking)
    for call in message.calls:
        yield Message("tool", f"{call.name}:\n{call.output or ''}" if call.name else call.output or "", at)
