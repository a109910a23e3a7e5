"""Writes tinycortex sessions: a Markdown file for each message."""

import json

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer

EPISODIC = "memory_tree/content/episodic"


def files(talk):
    texts = []
    for turn in talk.turns:
        calls = [{"name": "shell", "arguments": ARGUMENTS, "success": True, "output_summary": turn.output}]
        shared = {"session_id": talk.id, "timestamp_ms": turn.ms}
        texts.append(_message(turn.prompt, **shared, seq=len(texts), role="user"))
        answer = {"role": "assistant", "cost_microdollars": 90, "tool_calls_json": json.dumps(calls)}
        texts.append(_message(REPLY, **shared, seq=len(texts), **answer))
    return {f"{EPISODIC}/{talk.id}/{seq:06}.md": text for seq, text in enumerate(texts)}


def _message(text, **header):
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in header.items())
    return f"---\n{lines}---\n\n{text}\n"


WRITERS = [
    Writer(
        files,
        Shape.FILE_PER_STEP,
        has_times=True,
        named_by_events=True,
        refuses_linked_folders=True,
        move=(f"{EPISODIC}/a", f"{EPISODIC}/moved"),
    )
]
