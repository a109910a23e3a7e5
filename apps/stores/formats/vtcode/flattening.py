"""From a provider's messages to the lines of a history file."""

import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from apps.lib.errors import Invalid
from apps.stores.editing.checking import converted
from apps.stores.formats.vtcode.messages import REASONING, UNNAMED_TOOL, calls_of, text_of

ROLES = ("system", "user", "assistant", "tool")


class HistoryMessage(Struct, kw_only=True, frozen=True):
    """The members are in the order in which they are written."""

    turn: int
    role: str
    content: str
    tool_call_id: str | None = None
    tool_name: str | None = None
    timestamp: str = ""  # Empty: the time of writing.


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
    tools: dict[str | None, str] = {}
    lines = []
    for position, fields in enumerate(messages):
        message = converted(fields, _ProviderMessage, f"messages[{position}]")
        role, text = checked_role(message.role.lower(), position), _text(message, fields, position)
        call_id = tool = None
        if role == "tool":
            call_id, tool = message.tool_call_id, tools.get(message.tool_call_id)
            content = f"[Tool response from {message.origin_tool or tool or UNNAMED_TOOL}: {text}]"
        else:
            calls, reasoning = calls_of(dict(fields)), (message.reasoning or "").strip()
            tools.update((call.id, call.name) for call in calls)
            parts = [text, reasoning and f"{REASONING}{reasoning}]"]
            parts += [f"[Tool call: {call.name} with args: {call.arguments}]" for call in calls]
            content = "\n".join(filter(None, parts))
        turn = start_turn + position
        lines.append(
            HistoryMessage(
                turn=turn, role=role, content=content, tool_call_id=call_id, tool_name=tool, timestamp=timestamp
            )
        )
    return lines


def checked_role(role: str, position: int) -> str:
    if role not in ROLES:
        raise Invalid(f"messages[{position}].role", f"It must be one of {', '.join(ROLES)}.")
    return role


def rfc3339(epoch_ns: int) -> str:
    """With 0, 3, 6 or 9 decimals, as few as are exact."""
    seconds, nanoseconds = divmod(epoch_ns, 10**9)
    decimals = f".{nanoseconds:09}".removesuffix("000").removesuffix("000").removesuffix(".000")
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S}{decimals}Z"


def _text(message: _ProviderMessage, fields: Mapping[str, Any], position: int) -> str:
    for number, part in enumerate(message.content if isinstance(message.content, list) else ()):
        if part.text is None and part.type not in ("image", "file"):
            raise Invalid(f"messages[{position}].content[{number}]", "A part must be text, an image or a file.")
    return text_of(fields.get("content"))
