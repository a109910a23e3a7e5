"""Writing the sample store."""

import difflib
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from apps.stores.reading.jsonl import Object
from apps.stores.sampling.files import compact, json_lines, put, stamp
from apps.stores.sampling.played import WORKING_FOLDER, Call, PlayedSession, Round, Turn, stable_id

MODEL = "claude-sonnet-4-6"
PROJECT = f"projects/{WORKING_FOLDER.replace('/', '-')}"
LONGEST_INLINE_OUTPUT = 20_000
TOOLS = {  # The others only get a capital.
    "search": "Grep",
    "create": "Write",
    "run": "Bash",
    "delegate": "Agent",
    "ask": "AskUserQuestion",
    "plan": "ExitPlanMode",
}
REFUSAL = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def write(root: Path, sessions: Sequence[PlayedSession]) -> None:
    histories: dict[str, list[Object]] = {"": []}
    for played in sessions:
        transcript = Transcript(root / PROJECT, played, played)
        transcript.lines += [{**line, "sessionId": str(played.id)} for line in histories[played.script.fork_of]]
        lines = transcript.record()
        histories[played.script.title] = lines
        title = {"type": "ai-title", "aiTitle": played.script.title, "sessionId": str(played.id)}
        put(root / PROJECT / f"{played.id}.jsonl", json_lines([*lines, title]), played.ended_at)


class Transcript:
    def __init__(self, project: Path, played: PlayedSession, session: PlayedSession) -> None:
        self.lines: list[Object] = []
        self._project = project
        self._played = played
        self._session = session  # For a subagent, its parent.
        self._folder = project / str(session.id)

    def record(self) -> list[Object]:
        for turn in self._played.turns:
            self._add_turn(turn)
        return self.lines

    def _add_turn(self, turn: Turn) -> None:
        self._add_user(turn.at, turn.prompt)
        for each in turn.rounds:
            self._add_interjections(each)
            self._add_answer(each)
            for call in sorted(each.calls, key=each.end_of):
                self._add_result(call, each.end_of(call))
        if turn.stop:
            self._add_user(turn.ended_at + timedelta(seconds=2), "[Request interrupted by user]")

    def _add_interjections(self, before: Round) -> None:
        at = datetime.fromisoformat(self.lines[-1]["timestamp"])
        if before.steer:
            queued = {"type": "queued_command", "commandMode": "prompt", "prompt": before.steer}
            self._add("attachment", at, attachment=queued)
        if before.summary:
            self._add("system", at, subtype="compact_boundary", compactMetadata={"trigger": "manual"})
            self._add_user(at, before.summary, isCompactSummary=True)

    def _add_answer(self, answer: Round) -> None:
        blocks: list[Object] = []
        if answer.thinking:
            blocks.append({"type": "thinking", "thinking": answer.thinking})
        if answer.text:
            blocks.append({"type": "text", "text": answer.text})
        for call in answer.calls:
            name = f"mcp__{call.server}__{call.tool}" if call.server else TOOLS.get(call.tool, call.tool.title())
            blocks.append({"type": "tool_use", "id": f"toolu_{call.id}", "name": name, "input": call.arguments})
        message = {
            "id": f"msg_{stable_id(self._played.id, len(self.lines)).hex[:24]}",
            "role": "assistant",
            "model": self._played.script.model or MODEL,
            "stop_reason": "tool_use" if answer.calls else "end_turn",
            "usage": {
                "input_tokens": answer.tokens.input,
                "cache_read_input_tokens": answer.tokens.cache_read,
                "cache_creation_input_tokens": answer.tokens.cache_write,
                "output_tokens": answer.tokens.output,
            },
        }
        for block in blocks:
            self._add("assistant", answer.at, message={**message, "content": [block]})

    def _add_result(self, call: Call, at: datetime) -> None:
        output = call.output
        detail: Object = {}
        if len(output) > LONGEST_INLINE_OUTPUT:
            place = f"tool-results/{call.id}.txt"
            put(self._folder / place, output, at)
            saved = f"~/.claude/{PROJECT}/{self._session.id}/{place}"
            output = f"<persisted-output>\nFull output saved to: {saved}\n\n{output[:2000]}\n</persisted-output>"
        if call.versions:
            detail = {"filePath": call.arguments["file_path"], "structuredPatch": _hunks(*call.versions)}
        if call.subagent:
            detail = {"status": "completed", "agentId": self._write_subagent(call, call.subagent)}
        if call.tool == "ask":
            question = call.arguments["questions"][0]["question"]
            detail = {"answers": {question: output}}
            output = f'User has answered your questions: "{question}"="{output}".'
        if call.refusal:
            output = REFUSAL + call.refusal
        is_error = call.failed or bool(call.refusal)
        result = {"type": "tool_result", "tool_use_id": f"toolu_{call.id}", "content": output, "is_error": is_error}
        self._add_user(at, [result], toolUseResult=detail)

    def _write_subagent(self, call: Call, agent: PlayedSession) -> str:
        agent_id = agent.id.hex[:17]
        lines = [{**line, "agentId": agent_id} for line in Transcript(self._project, agent, self._session).record()]
        sidecar = {
            "agentType": agent.script.agent,
            "description": agent.script.title,
            "toolUseId": f"toolu_{call.id}",
        }
        put(self._folder / f"subagents/agent-{agent_id}.jsonl", json_lines(lines), agent.ended_at)
        put(self._folder / f"subagents/agent-{agent_id}.meta.json", compact(sidecar), agent.ended_at)
        return agent_id

    def _add_user(self, at: datetime, content: object, **members: Any) -> None:
        self._add("user", at, message={"role": "user", "content": content}, **members)

    def _add(self, kind: str, at: datetime, **members: Any) -> None:
        line = {
            "type": kind,
            "uuid": str(stable_id(self._played.id, "line", len(self.lines))),
            "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
            "timestamp": stamp(at),
            "sessionId": str(self._session.id),
            "isSidechain": self._played is not self._session,
            "cwd": WORKING_FOLDER,
            "gitBranch": self._session.script.branch,
            "version": "2.1.114",
        }
        self.lines.append(line | members)


def _hunks(before: str, after: str) -> list[Object]:
    hunks: list[Object] = []
    diff = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="")
    for line in islice(diff, 2, None):
        if line.startswith("@@"):
            old_start, new_start = (max(1, int(number)) for number in re.findall(r"[-+](\d+)", line))
            hunks.append({"oldStart": old_start, "newStart": new_start, "oldLines": 0, "newLines": 0, "lines": []})
        else:
            hunks[-1]["lines"].append(line)
            hunks[-1]["oldLines"] += not line.startswith("+")
            hunks[-1]["newLines"] += not line.startswith("-")
    return hunks
