"""Saving another store's conversation as turns."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.conversation import Call, Message, Part, losses
from apps.stores.editing.plans import Plan, checked_json
from apps.stores.formats.tinycortex.operations import newest_turn, record_turns
from apps.stores.formats.tinycortex.turns import Turn
from apps.stores.reading.jsonl import Object

_LACKING = {Part.THINKING: "Thinking", Part.IMAGES: "Images", Part.OUTPUT: "The output of tool calls"}


def cannot_hold(messages: Sequence[Message]) -> list[str]:
    return [*losses(messages, _LACKING), "The title", "Models and tokens"]


def save_conversation(root: Path, native_id: str, title: str, messages: Sequence[Message]) -> Plan[list[Turn]]:
    """Takes a title like the other formats' functions, and has nowhere to put it."""
    if newest_turn(root, native_id):
        raise Conflict(f"There is already a session with the id {native_id!r}.")
    if not (turns := list(_turns(native_id, messages))):
        raise Invalid("messages", "A tinycortex session needs at least one message.")
    return record_turns(root, native_id, turns)


def _turns(session_id: str, messages: Sequence[Message]) -> Iterator[Turn]:
    """A turn holds the calls that led up to its text, so calls wait for the next reply."""
    waiting: list[Call] = []
    at = next((message.at for message in messages if message.at), None)

    def turn(role: str, text: str) -> Turn:
        calls = checked_json("calls", [_call(call) for call in waiting]).decode() if waiting else None
        waiting.clear()
        return Turn(session_id=session_id, timestamp_ms=at, role=role, content=text, tool_calls_json=calls)

    for message in messages:
        if waiting and message.role != "assistant":
            yield turn("assistant", "")
        at = message.at or at
        if message.text or message.role != "assistant":
            yield turn(message.role, message.text)
        waiting += message.calls
    if waiting:
        yield turn("assistant", "")


def _call(call: Call) -> Object:
    """In OpenHuman's shape, without the keys whose values are unknown."""
    name = call.name or "unknown"
    fields = {"name": name, "arguments": call.arguments}
    if call.failed is not None:
        outcome = "failed (error)" if call.failed else f"ok ({len(call.output or '')} chars)"
        fields |= {"success": not call.failed, "output_summary": f"{name}: {outcome}"}
    return fields if call.duration_ms is None else {**fields, "duration_ms": call.duration_ms}
