"""Converting between a chat and the bytes that arc-llama writes."""

import math
from collections import defaultdict, deque
from typing import Any

import msgspec
from msgspec import Raw

from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.chats import UNTITLED, Chat, Compaction, Message
from apps.stores.editing.checking import checked_integer, checked_json, checked_text
from apps.stores.formats.arc_llama.layout import chat_id, decode_chat
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_count, as_list, as_object, as_text, as_time

STATUSES = ("completed", "stopped", "interrupted")
MAX_SUMMARY_CHARACTERS = 100_000

_MESSAGE_KEYS = ("role", "content", "thinking", "images", "status")
_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode


def chat_of(document: Object, path: str) -> Chat:
    compaction = as_object(document.get("compaction"))
    boundary = as_count(compaction.get("boundary"))
    return Chat(
        id=chat_id(document, path),
        title=as_text(document.get("title", UNTITLED)),
        created_at=_seconds(document.get("created_at")),
        updated_at=_seconds(document.get("updated_at")),
        messages=tuple(map(_message_of, as_list(document.get("messages")))),
        folder=as_text(document.get("folder")),
        compaction=Compaction(boundary, as_text(compaction.get("summary"))) if boundary else None,
    )


def document_of(chat: Chat) -> Object:
    """Give a chat's keys in arc-llama's order, without the times that are unknown."""
    document = msgspec.structs.asdict(chat)
    document["messages"] = [_message_document(message) for message in chat.messages]
    document["compaction"] = chat.compaction and msgspec.structs.asdict(chat.compaction)
    return {key: value for key, value in document.items() if value is not None or not key.endswith("_at")}


def encode_document(document: Object) -> bytes:
    """Encode a new file. Raises Invalid for anything that would make arc-llama ignore it."""
    check_document(document)
    return checked_json("chat", document, indent=2)


def encode_changes(stored: bytes, path: str, chat: Chat) -> bytes:
    """Edit a stored file to say `chat`. Whatever did not change keeps its bytes, unknown keys included."""
    document = document_of(chat)
    check_document(document)
    as_stored = decode_chat(stored)
    old_document = mended(as_stored, path)
    if old_document != as_stored:
        stored = checked_json("chat", old_document, indent=2)
    try:
        members = _decode_members(stored)
    except msgspec.DecodeError:  # It holds a NaN, which reads as null.
        members = _decode_members(checked_json("chat", old_document, indent=2))
    old = chat_of(old_document, path)
    values = {key: bytes(raw) for key, raw in members.items()}
    for key, value in document.items():
        if key == "messages" and chat.messages != old.messages:
            values[key] = _encode_messages(chat, old, values.get(key, b"[]"))
        elif getattr(chat, key) != getattr(old, key):
            values[key] = _nested(value, 1)
    data = _block(b"{}", [checked_json("chat", key) + b": " + value for key, value in values.items()], 0)
    try:
        check_document(decode_chat(data))
    except Invalid as fault:
        raise Conflict(f"arc-llama cannot load {path}, so mend that file first. {fault.with_field}") from None
    return data


def _encode_messages(chat: Chat, old: Chat, stored: bytes) -> bytes:
    unused: dict[Message, deque[Raw]] = defaultdict(deque)
    for message, raw in zip(old.messages, msgspec.json.decode(stored, type=list[Raw]), strict=True):
        unused[message].append(raw)
    items = []
    for message in chat.messages:
        if unused[message]:
            items.append(bytes(unused[message].popleft()))
        else:
            items.append(_nested(_message_document(message), 2))
    return _block(b"[]", items, 1)


def mended(document: Object, path: str) -> Object:
    """Spell a chat's id, times and nulls as arc-llama demands. Nothing else is touched."""
    chat: Object = _mended_members(document, ("title", "folder"), ("created_at", "updated_at"))
    chat["id"] = chat_id(document, path)
    if "messages" in chat:
        chat["messages"] = [_mended_members(each, _MESSAGE_KEYS, ("timestamp",)) for each in chat["messages"]]
    return chat


def _mended_members(members: Any, optional: tuple[str, ...], times: tuple[str, ...]) -> Any:
    if not isinstance(members, dict):
        return members
    result = {}
    for key, value in members.items():
        if key in times and isinstance(value, str):
            result[key] = _seconds(value) or value
        elif value is not None or key not in (*optional, *times):
            result[key] = value
    return result


def check_document(document: Object) -> None:
    for key in ("id", "title", "folder"):
        checked_text(key, document.get(key, ""), required=key == "id")
    for key in ("created_at", "updated_at"):
        _check_time(key, document.get(key, 0))
    messages = document.get("messages", [])
    if not isinstance(messages, list):
        raise Invalid("messages", "It must be a list.")
    for index, message in enumerate(messages):
        _check_message(f"messages.{index}", message)
    compaction = document.get("compaction")
    if compaction is not None:
        checked_integer("compaction.boundary", as_object(compaction).get("boundary"), 1, len(messages))
        summary = checked_text("compaction.summary", compaction.get("summary"))
        if not summary.strip() or len(summary) > MAX_SUMMARY_CHARACTERS:
            raise Invalid("compaction.summary", f"It must hold 1 to {MAX_SUMMARY_CHARACTERS:,} characters of text.")


def _check_message(field: str, message: Any) -> None:
    if not isinstance(message, dict):
        raise Invalid(field, "It must be an object.")
    for key in ("role", "content", "thinking"):
        checked_text(f"{field}.{key}", message.get(key, ""))
    _check_time(f"{field}.timestamp", message.get("timestamp", 0))
    if message.get("status", "completed") not in STATUSES:
        raise Invalid(f"{field}.status", f"It must be one of {', '.join(STATUSES)}.")
    images = message.get("images", [])
    if not isinstance(images, list):
        raise Invalid(f"{field}.images", "It must be a list.")
    for index, url in enumerate(images):
        checked_text(f"{field}.images.{index}", url)


def _check_time(field: str, value: Any) -> None:
    if type(value) not in (int, float) or not abs(value) < 2**53:
        raise Invalid(field, "It must be a number of seconds since 1970.")


def _seconds(value: Any) -> float | None:
    if type(value) is float and math.isfinite(value):
        return value
    time_ms = as_time(value, 1000)
    return time_ms / 1000 if time_ms else None


def _message_of(value: Any) -> Message:
    message = as_object(value)
    return Message(
        role=as_text(message.get("role")),
        content=as_text(message.get("content")),
        timestamp=_seconds(message.get("timestamp")),
        status=message["status"] if message.get("status") in STATUSES else "completed",
        images=tuple(map(as_text, as_list(message.get("images")))),
        thinking=as_text(message.get("thinking")),
    )


def _message_document(message: Message) -> Object:
    omitted: Object = {"timestamp": None, "status": "completed", "images": [], "thinking": ""}
    document = {**msgspec.structs.asdict(message), "images": list(message.images)}
    return {key: value for key, value in document.items() if key not in omitted or value != omitted[key]}


def _nested(value: Any, depth: int) -> bytes:
    return checked_json("chat", value, indent=2).replace(b"\n", b"\n" + b"  " * depth)


def _block(brackets: bytes, items: list[bytes], depth: int) -> bytes:
    margin = b"\n" + b"  " * depth
    lines = b",".join(margin + b"  " + item for item in items)
    return brackets[:1] + lines + margin + brackets[1:] if items else brackets
