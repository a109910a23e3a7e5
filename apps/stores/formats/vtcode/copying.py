"""Saving any session's conversation as one VT Code snapshot."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from apps.lib.errors import Conflict
from apps.stores.editing.conversation import Message, Part, losses
from apps.stores.editing.plans import Plan, checked_text
from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.flattening import messages_to_history_messages
from apps.stores.formats.vtcode.operations import Written, write_history
from apps.stores.reading.jsonl import Object

LACKING = {
    Part.IMAGES: "Images",
    Part.FAILURES: "Which calls failed, unless their output says so",
    Part.DURATIONS: "How long calls took",
}


def cannot_hold(messages: Sequence[Message]) -> list[str]:
    times = ["The time of each message"] if any(message.at for message in messages) else []
    return ["The title", *times, *losses(messages, LACKING)]


def save_conversation(root: Path, native_id: str, title: str, messages: Sequence[Message]) -> Plan[Written]:
    """The format has no place for the title."""
    checked_text("native_id", native_id, required=True)
    if any(not entry.fault and layout.session_in(root, entry.path) == native_id for entry in layout.list_files(root)):
        raise Conflict(f"This store already has a session called {native_id!r}. Choose another id.")
    call_ids = (f"call_{number}" for number in count(1))
    lines = messages_to_history_messages([each for message in messages for each in _as_sent(message, call_ids)])
    return write_history(root, native_id, lines, len(lines), "copy")


def _as_sent(message: Message, call_ids: Iterator[str]) -> Iterator[Object]:
    """Each call gets a message of its own, since a reader can pair results with calls only by name and order."""
    parts = [*([{"text": message.text}] if message.text else []), *({"type": "image"} for _ in message.images)]
    if parts or message.thinking or not message.calls:
        yield {"role": message.role, "content": parts, "reasoning": message.thinking}
    for call, call_id in zip(message.calls, call_ids, strict=False):
        arguments = {} if call.arguments is None else call.arguments
        function = {"name": " ".join(call.name.split()), "arguments": arguments}
        yield {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}
        if call.output is not None:
            yield {"role": "tool", "tool_call_id": call_id, "content": call.output}
