"""A state taken apart into its messages and the rest. Each distinct message is decoded once."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Raw

from apps.lib.differences import canonical
from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import value_or_text
from apps.stores.reading.values import as_count, as_object, as_objects, as_text, as_tokens, dig
from apps.stores.records import Image, Tokens

ROLES = ("system", "user", "assistant", "tool")
MARKS = ("id", "tool_call_id", "timestamp", "created_at")
MEMBERS = {"role", "content", "tool_calls", "usage", "artifact", "trusted_verbatim", *MARKS}
TOTAL = {"calls", "usage"}

_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


@dataclass(frozen=True, slots=True)
class Message:
    """An item of a state's messages. Later copies equal it, even if another version wrote other keys in them."""

    role: str = field(compare=False)  # Empty for an item that is not a message.
    body: Any = field(compare=False)
    fingerprint: str = field(compare=False)  # Of this copy as it was written. Keys of steps are made from it.
    meaning: str

    @property
    def is_work(self) -> bool:
        """Whether a model or a tool made it. A fresh conversation may repeat the other kinds word for word."""
        return self.role in ("assistant", "tool")


@dataclass(frozen=True, slots=True)
class State:
    messages: list[Message]
    rest: Any  # Without the messages and the running total.
    total: Tokens | None = None


class States:
    def __init__(self) -> None:
        self._by_bytes: dict[bytes, Message] = {}

    def split(self, state: Raw) -> State:
        try:
            members = _decode_members(state)
        except (ValueError, RecursionError):
            return State([], _value(state))
        messages = self._messages(members.get("messages"))
        if messages is not None:
            del members["messages"]
        rest = {key: _value(raw) for key, raw in members.items()}
        total = _take_total(rest)
        return State(messages or [], rest, total)

    def _messages(self, raw: Raw | None) -> list[Message] | None:
        try:
            items = _decode_items(raw or b"")
        except (ValueError, RecursionError):
            return None
        messages = [self._by_bytes.get(data) or self._decode(data) for data in map(bytes, items)]
        is_other_list = messages and not any(message.role for message in messages)
        return None if is_other_list else messages

    def _decode(self, data: bytes) -> Message:
        value = _value(data)
        role, body = role_and_body(value)
        self._by_bytes[data] = Message(role, body, fingerprint(value), _meaning(role, body))
        return self._by_bytes[data]


def fingerprint(value: Any) -> str:
    return hashlib.sha1(canonical(value), usedforsecurity=False).hexdigest()


def tokens_of(usage: Any) -> Tokens | None:
    return as_tokens(usage, cache_read="cache_read_tokens")


def content_of(body: dict[str, Any]) -> tuple[str, str, list[Image]]:
    """Return a message's text, thinking and images."""
    texts = []
    thoughts = []
    images = []
    for kind, value in _parts(body):
        if kind == "thinking":
            thoughts.append(value)
        elif kind == "text":
            texts.append(value)
        elif image := image_from_url(value):
            images.append(image)
        else:
            texts.append("[Image]" if value.startswith("data:") else f"[Image: {value}]")
    return "\n".join(texts), "\n".join(thoughts), images


def _parts(body: dict[str, Any]) -> list[tuple[str, str]]:
    """List a message's parts by kind. What is not understood becomes JSON, unless it is beside something that is."""
    content = body.get("content")
    if content is None and not body.get("tool_calls"):
        content = {name: value for name, value in body.items() if name not in MEMBERS} or None
    if content is None:
        return []
    blocks = content if isinstance(content, list) else [content]
    parts = []
    for block in blocks:
        parts += list(_known_parts(as_object(block))) or [("text", readable(block))]
    return parts


def _known_parts(block: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if isinstance(block.get("text"), str):
        yield "text", block["text"]
    if block.get("thinking") is not None:
        yield "thinking", as_text(dig(block, "thinking", "text") or block["thinking"])
    if block.get("redacted_thinking") is not None:
        yield "thinking", "[Redacted by the provider]"
    if isinstance(dig(block, "image", "url"), str):
        yield "image", block["image"]["url"]
    if block.get("json") is not None or block.keys() == {"json"}:
        yield "text", readable(block["json"])


def _meaning(role: str, body: Any) -> str:
    """Hash what is read from a message, and what tells it from another with the same words."""
    if not role:
        return fingerprint(body)
    calls: list[object] = []
    for call in as_objects(body.get("tool_calls")):
        calls.append([call.get("id"), call["name"], call.get("arguments")] if "name" in call else call)
    return fingerprint([role, _parts(body), calls, tokens_of(body.get("usage")), [body.get(name) for name in MARKS]])


def readable(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _value(raw: Raw | bytes) -> Any:
    return value_or_text(bytes(raw).decode(errors="replace"))


def role_and_body(value: Any) -> tuple[str, Any]:
    """Split a message. The library's own have the role as their key; an application's may have it as a member."""
    fields = as_object(value)
    if fields.get("role") in ROLES:
        return fields["role"], fields
    roles = [role for role in ROLES if isinstance(fields.get(role), dict)]
    if len(fields) > 1:
        roles = [role for role in roles if not fields[role].keys().isdisjoint(("content", "tool_calls"))]
    return (roles[0], fields[roles[0]]) if len(roles) == 1 else ("", value)


def _take_total(rest: dict[str, Any]) -> Tokens | None:
    """Find the running total, and remove it if nothing else stands in it. Checkpoints' keys depend on what stays."""
    totals = {key: as_object(value) for key, value in sorted(rest.items()) if as_object(value).keys() >= TOTAL}
    if plain := [key for key, members in totals.items() if members.keys() == TOTAL]:
        return tokens_of(rest.pop(plain[0])["usage"])
    counted = (tokens_of(members["usage"]) for members in totals.values() if as_count(members["calls"]) is not None)
    return next(filter(None, counted), None)
