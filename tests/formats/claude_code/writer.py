"""Writes Claude Code transcripts: whole for the shared suites, and line by line with `Transcript`."""

import json
import uuid
from datetime import UTC, datetime, timedelta

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, json_lines
from tests.support.stores import append

START = datetime(2026, 9, 1, 9, tzinfo=UTC)


class Transcript:
    def __init__(self, root, native_id="s1", *, cwd="/home/dev/shop", start=START, model="claude-sonnet-4-6"):
        self.path = root / "projects" / cwd.replace("/", "-") / f"{native_id}.jsonl"
        self.native_id, self.cwd, self.now, self.model = native_id, cwd, start, model
        self.last_uuid = None
        self._count = 0

    def line(self, kind, seconds=1, **fields):
        self.now += timedelta(seconds=seconds)
        parent, self.last_uuid = self.last_uuid, self._id()
        envelope = {"uuid": self.last_uuid, "parentUuid": parent, "sessionId": self.native_id, "cwd": self.cwd}
        append(self.path, json.dumps({"type": kind, "timestamp": self.now.isoformat(), **envelope, **fields}) + "\n")
        return self

    def prompt(self, content, **fields):
        return self.line("user", message={"role": "user", "content": content}, **fields)

    def reply(self, content, *, message_id=None, usage=None, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        usage = usage or {"input_tokens": 10, "cache_read_input_tokens": 100, "output_tokens": 5}
        message = {"id": message_id or self._id(), "model": self.model, "content": blocks, "usage": usage}
        return self.line("assistant", message=message, **fields)

    def call(self, name, arguments, output="ok", *, failed=False, seconds=1, call_id=None, **fields):
        """With an output of None, the call is left unanswered."""
        call_id = call_id or self._id()
        self.reply([{"type": "tool_use", "id": call_id, "name": name, "input": arguments}], **fields)
        return self if output is None else self.result(call_id, output, failed=failed, seconds=seconds)

    def result(self, call_id, output, *, failed=False, **fields):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
        return self.prompt([block], **fields)

    def _id(self):
        self._count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.native_id} {self._count}"))


def files(talk):
    lines = [line for turn in talk.turns for line in _lines_of(talk, turn)]
    if talk.title:
        lines.append({"type": "custom-title", "customTitle": talk.title})
    name = f"{talk.parent}/subagents/{talk.id}" if talk.parent else talk.id
    return {f"projects/shop/{name}.jsonl": json_lines(*lines)}


def _lines_of(talk, turn):
    def line(kind, suffix, **message):
        envelope = {"uuid": f"{turn.id}-{suffix}", "sessionId": talk.parent or talk.id, "timestamp": turn.iso}
        return {"type": kind, **envelope, "message": message}

    call = {"type": "tool_use", "id": f"{turn.id}-tool", "name": "Bash", "input": ARGUMENTS}
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": turn.output}
    return [
        line("user", "prompt", content=turn.prompt),
        line("assistant", "call", id=f"{turn.id}-1", content=[call], usage={"input_tokens": 1}),
        line("user", "result", content=[result]),
        line("assistant", "reply", id=f"{turn.id}-2", content=REPLY, usage={"output_tokens": turn.tokens}),
    ]


CONFIGS = {
    "agents/scout.md": "---\nname: scout\ndescription: >\n  Looks\ntools: [Read, Grep]\nmaxTurns: 3\n---\nLook.\n",
    "skills/notes/SKILL.md": "---\nname: notes\ndescription: 'Notes'\nmetadata:\n  a: &x 1\n  b: *x\n---\nHi\n",
    ".claude.json": '{"mcpServers": {"files": {"command": "f", "args": ["-v"], "env": {"A": "b"}}}}',
}

WRITERS = [
    Writer(
        files,
        Shape.LINES,
        has_times=True,
        has_titles=True,
        has_tokens=True,
        named_by_events=True,
        refuses_linked_folders=True,
        child_id="agent-b",
        move=("projects/shop", "projects/moved"),
        configs=CONFIGS,
    )
]
