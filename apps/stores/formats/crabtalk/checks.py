"""What the daemon demands of a record. It silently skips a step that falls short, and cannot load such a `meta`."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct

from apps.lib.errors import Invalid
from apps.stores.editing.checking import checked_json, converted
from apps.stores.formats.crabtalk.entries import Shape, shape_of
from apps.stores.reading.jsonl import Object

Count = Annotated[int, msgspec.Meta(ge=0)]
SmallCount = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
Time = Annotated[datetime, msgspec.Meta(tz=True)]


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
    index: SmallCount | None = None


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


class _OutputDetails(Struct):
    reasoning_tokens: SmallCount | None = None


class _Usage(Struct):
    prompt_tokens: SmallCount = 0
    completion_tokens: SmallCount = 0
    total_tokens: SmallCount = 0
    completion_tokens_details: _OutputDetails | None = None
    prompt_cache_hit_tokens: SmallCount | None = None
    prompt_cache_miss_tokens: SmallCount | None = None


class _Done(_Event, tag="done"):
    model: str
    iterations: Count
    stop_reason: str
    usage: _Usage


_ANY_EVENT: Any = _ToolStart | _ToolResult | _UserSteered | _Done


def encode_entry(field: str, entry: Object) -> bytes:
    """Check and encode a history entry, with the `type` that the daemon requires of each tool call."""
    if converted(entry, _Entry, field).message.tool_calls:
        calls = [call | {"type": "function"} for call in entry["message"]["tool_calls"]]
        entry = entry | {"message": entry["message"] | {"tool_calls": calls}}
    return _encode(field, entry, Shape.MESSAGE)


def encode_event(field: str, event: Object) -> bytes:
    """Check and encode an event, with the counts that the daemon requires. It too writes zeros where it knows none."""
    checked = converted(event, _ANY_EVENT, field)
    if isinstance(checked, _Done):
        prompt = checked.usage.prompt_tokens
        completion = checked.usage.completion_tokens
        required = {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion}
        event = event | {"usage": required | event["usage"]}
        converted(event, _Done, field)
    return _encode(field, event, Shape.EVENT)


def _encode(field: str, record: Object, shape: Shape) -> bytes:
    if shape_of(record) is not shape:
        raise Invalid(field, "It has a key that marks another kind of record: archive_name, compact or event.")
    return checked_json(field, record)
