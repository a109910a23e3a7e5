"""From a provider's messages to the lines of a history file."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal, get_args

from msgspec import Struct

from apps.lib.errors import Invalid
from apps.stores.editing.checking import converted
from apps.stores.formats.vtcode.messages import REASONING, UNNAMED_TOOL, calls_of, text_of

Role = Literal["system", "user", "assistant", "tool"]
ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(frozen=True, slots=True)
class HistoryMessage:
    """A line of a history file. `timestamp` is RFC 3339, and the time of writing by default."""

    turn: int
    role: Role
    content: str
    tool_call_id: str | None = None
    tool_name: str | None = None
    timestamp: str = ""


class _Part(Struct):
    type: str = "text"
    text: str | None = None


class _Function(Struct):
    name: str
    arguments: Any = ""


class _Call(Struct):
    id: str = ""
    function: _Function | None = None


class _ProviderMessage(Struct):
    role: str
    content: str | list[_Part] | None = None
    reasoning: str | None = None
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None
    origin_tool: str | None = None


def messages_to_history_messages(
    messages: Sequence[Mapping[str, Any]], start_turn: int = 0, timestamp: str | None = None
) -> list[HistoryMessage]:
    """Flatten messages of the shape that checkpoints hold. Roles may be in either case."""
    if start_turn < 0:
        raise Invalid("start_turn", "It cannot be negative.")
    timestamp = timestamp or rfc3339(time.time_ns())
    tools: dict[str | None, str] = {}  # By the id of the call.
    lines = []
    for position, fields in enumerate(messages):
        message = converted(fields, _ProviderMessage, f"messages.{position}")
        role = message.role.lower()
        if role not in ROLES:
            raise Invalid(f"messages.{position}.role", f"It must be one of {', '.join(ROLES)}.")
        text = _text(message, fields, position)
        line = HistoryMessage(turn=start_turn + position, role=role, content=text, timestamp=timestamp)
        if role == "tool":
            tool = tools.get(message.tool_call_id)
            content = f"[Tool response from {message.origin_tool or tool or UNNAMED_TOOL}: {text}]"
            lines.append(replace(line, content=content, tool_call_id=message.tool_call_id, tool_name=tool))
            continue
        parts = [text]
        if message.reasoning and message.reasoning.strip():
            parts.append(f"{REASONING}{message.reasoning.strip()}]")
        for call in calls_of(dict(fields)):
            tools[call.id] = call.name
            parts.append(f"[Tool call: {call.name} with args: {call.arguments}]")
        lines.append(replace(line, content="\n".join(filter(None, parts))))
    return lines


def rfc3339(epoch_ns: int) -> str:
    """Format a time with 0, 3, 6 or 9 decimals, as few as are exact."""
    seconds, nanoseconds = divmod(epoch_ns, 10**9)
    decimals = f".{nanoseconds:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}{decimals}Z"


def _text(message: _ProviderMessage, fields: Mapping[str, Any], position: int) -> str:
    if isinstance(message.content, list):
        for number, part in enumerate(message.content):
            if part.text is None and part.type not in ("image", "file"):
                raise Invalid(f"messages.{position}.content.{number}", "A part must be text, an image or a file.")
    return text_of(fields.get("content"))
