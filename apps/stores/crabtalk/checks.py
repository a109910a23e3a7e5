"""What the daemon demands of a record. It silently skips a step that falls short, and cannot load such a `meta`."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from apps.stores.crabtalk.entries import Shape, shape_of
from apps.stores.errors import Invalid
from apps.stores.jsonl import Object
from apps.stores.plans import checked_json

Count = Annotated[int, msgspec.Meta(ge=0)]
Time = Annotated[datetime, msgspec.Meta(tz=True)]

_MISSING = re.compile(r"Object missing required field `(\w+)`")


class Meta(Struct, frozen=True):
    agent: str
    created_by: str
    created_at: Time
    title: str = ""
    uptime_secs: Count = 0
    topic: str | None = None
    updated_at: Time | None = None  # This and the next two are from 0.0.22.
    message_count: Count | None = None
    summary: str | None = None


class _Function(Struct):
    name: str
    arguments: str


class _ToolCall(Struct):
    id: str
    function: _Function
    type: Literal["function"] = "function"


class _Message(Struct):
    role: Annotated[str, msgspec.Meta(min_length=1)]
    content: str | list[Object] | None = None
    tool_calls: list[_ToolCall] | None = None
    tool_call_id: str | None = None
    name: str | None = None
    reasoning_content: str | None = None


class _Entry(Struct):
    message: _Message
    agent: str = ""


class _Event(Struct, tag_field="event"):
    ts: Time


class _StartedCall(Struct):
    id: str
    name: str
    arguments: str = ""


class _ToolStart(_Event, tag="tool_start"):
    calls: list[_StartedCall]


class _ToolResult(_Event, tag="tool_result"):
    call_id: str
    duration_ms: Count


class _UserSteered(_Event, tag="user_steered"):
    content: str


class _Done(_Event, tag="done"):
    model: str
    iterations: Count
    stop_reason: str
    usage: Object


def checked_meta(meta: Object) -> Meta:
    checked: Meta = _convert("", meta, Meta)
    return checked


def encode_entry(field: str, entry: Object) -> bytes:
    _convert(field, entry, _Entry)
    return _encode(field, entry, Shape.MESSAGE)


def encode_event(field: str, event: Object) -> bytes:
    _convert(field, event, _ToolStart | _ToolResult | _UserSteered | _Done)
    return _encode(field, event, Shape.EVENT)


def _encode(field: str, record: Object, shape: Shape) -> bytes:
    if shape_of(record) is not shape:
        raise Invalid(field, "It has a key that marks another kind of record: archive_name, compact or event.")
    return checked_json(field, record)


def _convert(field: str, value: Any, expected: Any) -> Any:
    checked_json(field or "meta", value)
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        message, _, place = str(error).partition(" - at `$")
        path = field + re.sub(r"\[(\d+)\]", r".\1", place.removesuffix("`"))
        if missing := _MISSING.fullmatch(message):
            path, message = f"{path}.{missing[1]}", "It is required"
        raise Invalid(path.lstrip("."), f"{message}.") from None
