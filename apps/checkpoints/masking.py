"""Masking a thread's states. Sync's workers use this, so it needs no Django."""

import msgspec
from msgspec import Raw

from apps.lib.text import safe_value
from apps.stores.reading.jsonl import value_or_text

_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


def masked_state(state: bytes, known: dict[bytes, Raw]) -> bytes:
    """Every state repeats the earlier messages, so each is masked once and then taken from `known`."""
    try:
        members = _decode_members(state)
        messages = _decode_items(members["messages"])
    except (KeyError, ValueError, RecursionError):
        return _masked(state)
    masked = safe_value(value_or_text(msgspec.json.encode(members | {"messages": []}).decode()))
    if not isinstance(masked, dict):
        return _masked(state)
    masked["messages"] = [
        known.get(data) or known.setdefault(data, Raw(_masked(data))) for data in map(bytes, messages)
    ]
    return msgspec.json.encode(masked)


def _masked(data: bytes) -> bytes:
    return msgspec.json.encode(safe_value(value_or_text(data.decode())))
