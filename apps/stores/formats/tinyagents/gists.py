"""A message of a checkpoint's state in a few words, for the Checkpoints tab."""

from typing import Any

from apps.lib.text import first_line
from apps.stores.formats.tinyagents.states import content_of, role_and_body
from apps.stores.reading.values import as_objects


def message_gist(value: Any) -> str:
    role, body = role_and_body(value)
    if not role:
        return ""
    text, _, _ = content_of(body)
    tools = ", ".join(str(call.get("name")) for call in as_objects(body.get("tool_calls")))
    return f"{role}: {first_line(text)} (calls {tools})" if tools else f"{role}: {first_line(text)}"
