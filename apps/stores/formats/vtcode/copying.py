"""Saving any session's conversation as one VT Code snapshot."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from apps.lib.errors import Conflict
from apps.stores.editing.conversation import Message, Part
from apps.stores.editing.plans import Plan
from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.flattening import messages_to_history_messages
from apps.stores.formats.vtcode.operations import Written, write_history
from apps.stores.reading.jsonl import Object

LACKS = {
    Part.TITLE: "The title",
    Part.TIMES: "The time of each message",
    Part.IMAGES: "Images",
    Part.FAILURES: "Which calls failed, unless their output says so",
    Part.DURATIONS: "How long calls took",
}


def save_conversation(root: Path, native_id: str, title: str, messages: Sequence[Message]) -> Plan[Written]:
    for entry in layout.list_files(root):
        if not entry.fault and layout.session_in(root, entry.path) == native_id:
            raise Conflict(f"This store already has a session called {native_id!r}. Choose another id.")
    lines = messages_to_history_messages(list(_as_sent(messages)))
    return write_history(root, native_id, lines, len(lines), "copy")


def _as_sent(messages: Sequence[Message]) -> Iterator[Object]:
    """Make a provider's messages. Each call gets its own, since results are paired only by name and order."""
    numbers = count(1)
    for message in messages:
        parts = [{"type": "image"}] * len(message.images)
        if message.text:
            parts.insert(0, {"text": message.text})
        if parts or message.thinking or not message.calls:
            yield {"role": message.role, "content": parts, "reasoning": message.thinking}
        for call in message.calls:
            call_id = f"call_{next(numbers)}"
            arguments = {} if call.arguments is None else call.arguments
            function = {"name": " ".join(call.name.split()), "arguments": arguments}
            yield {"role": "assistant", "tool_calls": [{"id": call_id, "function": function}]}
            if call.output is not None:
                yield {"role": "tool", "tool_call_id": call_id, "content": call.output}
