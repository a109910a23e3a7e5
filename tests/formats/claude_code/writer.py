"""Writes Claude Code transcripts line by line, as the agent does."""

import json
import uuid
from datetime import UTC, datetime, timedelta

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
