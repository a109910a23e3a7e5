"""A state taken apart into its messages and the rest. Each distinct message is decoded once."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Raw

from apps.stores.differences import canonical
from apps.stores.jsonl import value_or_text
from apps.stores.records import Image, Tokens
from apps.stores.values import as_count, as_list, as_object, as_text, image_from_url

ROLES = ("system", "user", "assistant", "tool")

_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


@dataclass(frozen=True, slots=True, eq=False)
class Message:
    """Equal messages are one object, so they compare by identity."""

    role: str  # Empty for an item that is not a message.
    body: Any
    fingerprint: str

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
        self._by_fingerprint: dict[str, Message] = {}

    def split(self, state: Raw) -> State:
        try:
            members = _decode_members(state)
        except (ValueError, RecursionError):
            return State([], _value(state))
        messages = self._messages(members.get("messages"))
        if messages is not None:
            del members["messages"]
        rest = {key: _value(raw) for key, raw in members.items()}
        totals = [key for key, value in rest.items() if as_object(value).keys() == {"calls", "usage"}]
        total = tokens_of(rest.pop(min(totals))["usage"]) if totals else None
        return State(messages or [], rest, total)

    def _messages(self, raw: Raw | None) -> list[Message] | None:
        try:
            items = _decode_items(raw or b"")
        except (ValueError, RecursionError):
            return None
        known = self._by_bytes.get
        messages = [known(data) or self._decode(data) for data in map(bytes, items)]
        return messages if not messages or any(message.role for message in messages) else None

    def _decode(self, data: bytes) -> Message:
        value = _value(data)
        message = Message(*role_and_body(value), fingerprint(value))
        self._by_bytes[data] = self._by_fingerprint.setdefault(message.fingerprint, message)
        return self._by_bytes[data]


def fingerprint(value: Any) -> str:
    return hashlib.sha1(canonical(value), usedforsecurity=False).hexdigest()


def tokens_of(usage: Any) -> Tokens | None:
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")
    counts = [as_count(as_object(usage).get(name)) for name in names]
    if all(count is None for count in counts):
        return None
    total_input, output, read, written = (count or 0 for count in counts)
    return Tokens(max(0, total_input - read - written), output, read, written)


def content_of(body: dict[str, Any]) -> tuple[str, str, list[Image]]:
    """A message's text, thinking and images."""
    content = body.get("content")
    texts, thoughts, images = [content] if isinstance(content, str) else [], [], []
    for block in as_list(content):
        match block:
            case {"text": str(text)}:
                texts.append(text)
            case {"thinking": thinking}:
                thoughts.append(as_text(as_object(thinking).get("text")))
            case {"redacted_thinking": _}:
                thoughts.append("[Redacted by the provider]")
            case {"image": {"url": str(url)}} if image := image_from_url(url):
                images.append(image)
            case {"image": {"url": str(url)}}:
                texts.append("[Image]" if url.startswith("data:") else f"[Image: {url}]")
            case {"json": value}:
                texts.append(readable(value))
            case _:
                texts.append(readable(block))
    return "\n".join(texts), "\n".join(thoughts), images


def readable(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _value(raw: Raw | bytes) -> Any:
    return value_or_text(bytes(raw).decode(errors="replace"))


def role_and_body(value: Any) -> tuple[str, Any]:
    """The library's own messages have the role as their only key; an application's may have it as a member."""
    fields = as_object(value)
    for role in ROLES:
        if len(fields) == 1 and isinstance(fields.get(role), dict):
            return role, fields[role]
        if fields.get("role") == role:
            return role, fields
    return "", value
