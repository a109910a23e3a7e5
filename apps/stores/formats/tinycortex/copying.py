"""Saving another store's conversation as turns."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.lib.errors import Conflict, Invalid
from apps.stores.editing.checking import checked_json
from apps.stores.editing.conversation import Call, Message, Part
from apps.stores.editing.plans import Plan
from apps.stores.formats.tinycortex.operations import newest_turn, record_turns
from apps.stores.formats.tinycortex.turns import Turn

LACKS = {
    Part.THINKING: "Thinking",
    Part.IMAGES: "Images",
    Part.OUTPUT: "The output of tool calls",
    Part.TITLE: "The title",
    Part.USAGE: "Models and tokens",
}


def save_conversation(root: Path, native_id: str, title: str, messages: Sequence[Message]) -> Plan[list[Turn]]:
    if newest_turn(root, native_id):
        raise Conflict(f"There is already a session with the id {native_id!r}.")
    turns = list(_turns(native_id, messages))
    if not turns:
        raise Invalid("messages", "A tinycortex session needs at least one message.")
    return record_turns(root, native_id, turns)


def _turns(session_id: str, messages: Sequence[Message]) -> Iterator[Turn]:
    """Make turns of messages. A turn holds the calls that led up to its text, so calls wait for the next reply."""
    waiting: list[Call] = []
    at = next((message.at for message in messages if message.at), None)

    def turn(role: str, text: str) -> Turn:
        calls = calls_json(waiting)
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


def calls_json(calls: Sequence[Call]) -> str | None:
    """Encode calls in OpenHuman's shape, without the keys whose values are unknown."""
    encoded = []
    for call in calls:
        name = call.name or "unknown"
        fields = {"name": name, "arguments": call.arguments}
        if call.failed is not None:
            outcome = "failed (error)" if call.failed else f"ok ({len(call.output or '')} chars)"
            fields |= {"success": not call.failed, "output_summary": f"{name}: {outcome}"}
        if call.duration_ms is not None:
            fields["duration_ms"] = call.duration_ms
        encoded.append(fields)
    return checked_json("calls", encoded).decode() if encoded else None
