"""Saving another store's conversation as a chat."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.stores.editing import conversation
from apps.stores.editing.chats import UNTITLED, Chat, Message
from apps.stores.editing.conversation import Part
from apps.stores.editing.plans import Plan
from apps.stores.formats.arc_llama.chat_files import ChatFiles

LACKS = {
    Part.ARGUMENTS: "The arguments of tool calls",
    Part.FAILURES: "Which tool calls failed",
    Part.DURATIONS: "How long tool calls took",
    Part.USAGE: "Models, tokens and cost",
}


def save_conversation(root: Path, native_id: str, title: str, messages: Sequence[conversation.Message]) -> Plan[Chat]:
    return ChatFiles(root).create(native_id, title or UNTITLED, list(_chat_messages(messages)))


def _chat_messages(messages: Sequence[conversation.Message]) -> Iterator[Message]:
    for message in messages:
        at = message.at / 1000 if message.at else None
        urls = [f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}" for image in message.images]
        if message.text or message.thinking or urls or not message.calls:
            yield Message(message.role, message.text, at, images=tuple(urls), thinking=message.thinking)
        for call in message.calls:
            heading = f"{call.name}:\n" if call.name else ""
            yield Message("tool", heading + (call.output or ""), at)
