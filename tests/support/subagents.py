"""Writes the transcript of a Claude Code subagent."""

import json

from tests.formats.claude_code.writer import Transcript


class Subagent(Transcript):
    """Launched by the parent's call `call_id`, as its sidecar file says from the start."""

    def __init__(self, parent, name="a1", call_id="task"):
        super().__init__(parent.path.parents[2], name, start=parent.now)
        self.parent_id = parent.native_id
        self.path = parent.path.parent / parent.native_id / f"subagents/agent-{name}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": call_id}))

    def line(self, kind, seconds=1, **fields):
        return super().line(kind, seconds, sessionId=self.parent_id, isSidechain=True, **fields)
