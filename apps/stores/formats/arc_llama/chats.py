"""A chat as typed values, and as the bytes that arc-llama writes. Times are epoch seconds, as in its files."""

import math
from collections import defaultdict, deque
from typing import Any

import msgspec
from msgspec import Raw, Struct

from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.plans import checked_integer, checked_json, checked_text
from apps.stores.formats.arc_llama.layout import chat_id, decode_chat
from apps.stores.reading.jsonl import Object
from apps.stores.reading.values import as_count, as_list, as_object, as_text, as_time

UNTITLED = "Untitled chat"
STATUSES = ("completed", "stopped", "interrupted")
MAX_SUMMARY_CHARACTERS = 100_000


class Message(Struct, frozen=True):
    role: str
    content: str
    timestamp: float | None = None
    status: str = "completed"
    images: tuple[str, ...] = ()
    thinking: str = ""


class Compaction(Struct, frozen=True):
    boundary: int
    summary: str


class Summary(Struct, frozen=True):
    id: str
    title: str
    created_at: float | None
    updated_at: float | None
    message_count: int
    folder: str


class Chat(Struct, frozen=True):
    id: str
    title: str = UNTITLED
    created_at: float | None = None
    updated_at: float | None = None
    messages: tuple[Message, ...] = ()
    folder: str = ""
    compaction: Compaction | None = None

    def summary(self) -> Summary:
        return Summary(self.id, self.title, self.created_at, self.updated_at, len(self.messages), self.folder)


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
    """Keys in arc-llama's order. An unknown time is left out."""
    document = msgspec.structs.asdict(chat)
    document["messages"] = [_message_document(message) for message in chat.messages]
    document["compaction"] = chat.compaction and msgspec.structs.asdict(chat.compaction)
    return {key: value for key, value in document.items() if value is not None or not key.endswith("_at")}


def encode_document(document: Object) -> bytes:
    """Raises Invalid for anything that would make arc-llama ignore the file."""
    check_document(document)
    return checked_json("chat", document, indent=2)


def encode_changes(stored: bytes, path: str, chat: Chat) -> bytes:
    """The stored file made to say `chat`. Whatever did not change keeps its bytes, unknown keys included."""
    old_document = decode_chat(stored)
    if (tidied := mended(old_document, path)) != old_document:
        old_document = tidied
        stored = checked_json("chat", tidied, indent=2)
    old, document = chat_of(old_document, path), document_of(chat)
    check_document(document)
    try:
        members = msgspec.json.decode(stored, type=dict[str, Raw])
    except msgspec.DecodeError:  # It holds a NaN, which reads as null.
        members = msgspec.json.decode(checked_json("chat", old_document, indent=2), type=dict[str, Raw])
    kept: dict[Message, deque[bytes]] = defaultdict(deque)
    raw_messages = msgspec.json.decode(members.get("messages", b"[]"), type=list[Raw])
    for message, raw in zip(old.messages, raw_messages, strict=True):
        kept[message].append(bytes(raw))
    values = {key: bytes(raw) for key, raw in members.items()}
    for key, value in document.items():
        if key == "messages" and chat.messages != old.messages:
            pairs = zip(chat.messages, value, strict=True)
            values[key] = _block(b"[]", [kept[it].popleft() if kept[it] else _nested(new, 2) for it, new in pairs], 1)
        elif getattr(chat, key) != getattr(old, key):
            values[key] = _nested(value, 1)
    data = _block(b"{}", [checked_json("chat", key) + b": " + value for key, value in values.items()], 0)
    try:
        check_document(decode_chat(data))
    except Invalid as fault:
        raise Conflict(f"arc-llama cannot load {path}, so mend that file first. {fault.with_field}") from None
    return data


def mended(document: Object, path: str) -> Object:
    """The same chat with its id, its times and its nulls spelled as arc-llama demands. Nothing else is touched."""
    chat = _mended_members(document, ("title", "folder"), ("created_at", "updated_at"))
    chat["id"] = chat_id(document, path)
    if "messages" in chat:
        optional = ("role", "content", "thinking", "images", "status")
        chat["messages"] = [
            _mended_members(each, optional, ("timestamp",)) if isinstance(each, dict) else each
            for each in chat["messages"]
        ]
    return chat


def _mended_members(members: Object, optional: tuple[str, ...], times: tuple[str, ...]) -> Object:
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
    if not isinstance(messages := document.get("messages", []), list):
        raise Invalid("messages", "It must be a list.")
    for index, message in enumerate(messages):
        _check_message(f"messages.{index}", message)
    if (compaction := document.get("compaction")) is not None:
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
    if not isinstance(images := message.get("images", []), list):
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
