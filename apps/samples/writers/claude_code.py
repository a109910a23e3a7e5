import difflib
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from apps.samples.shop import WORKING_FOLDER
from apps.samples.takes import Call, Round, Take, Turn, stable_id
from apps.samples.writers.common import compact, json_lines, put, stamp
from apps.stores.reading.jsonl import Object

MODEL = "claude-sonnet-4-6"
PROJECT = f"projects/{WORKING_FOLDER.replace('/', '-')}"
LONGEST_INLINE_OUTPUT = 20_000


def write(root: Path, takes: Sequence[Take]) -> None:
    histories: dict[str, list[Object]] = {"": []}
    for take in takes:
        transcript = Transcript(root / PROJECT, take, take)
        transcript.lines += [{**line, "sessionId": str(take.id)} for line in histories[take.script.fork_of]]
        histories[take.script.title] = lines = transcript.record()
        title = {"type": "ai-title", "aiTitle": take.script.title, "sessionId": str(take.id)}
        put(root / PROJECT / f"{take.id}.jsonl", json_lines([*lines, title]), take.ended_at)


class Transcript:
    def __init__(self, project: Path, take: Take, session: Take) -> None:
        self.lines: list[Object] = []
        self._project, self._take, self._session = project, take, session
        self._folder = project / str(session.id)

    def record(self) -> list[Object]:
        for turn in self._take.turns:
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
        blocks: list[Object] = [{"type": "thinking", "thinking": answer.thinking}] if answer.thinking else []
        blocks += [{"type": "text", "text": answer.text}] if answer.text else []
        for call in answer.calls:
            blocks.append({"type": "tool_use", "id": f"toolu_{call.id}", "name": call.tool, "input": call.arguments})
        message = {
            "id": f"msg_{stable_id(self._take.id, len(self.lines)).hex[:24]}",
            "role": "assistant",
            "model": self._take.script.model or MODEL,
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
        output, detail = call.output, {}
        if len(output) > LONGEST_INLINE_OUTPUT:
            place = f"tool-results/{call.id}.txt"
            put(self._folder / place, output, at)
            saved = f"~/.claude/{PROJECT}/{self._session.id}/{place}"
            output = f"<persisted-output>\nFull output saved to: {saved}\n\n{output[:2000]}\n</persisted-output>"
        if call.versions:
            detail = {"filePath": call.arguments["file_path"], "structuredPatch": _hunks(*call.versions)}
        if call.subagent:
            detail = {"status": "completed", "agentId": self._write_subagent(call, call.subagent)}
        result = {"type": "tool_result", "tool_use_id": f"toolu_{call.id}", "content": output, "is_error": call.failed}
        self._add_user(at, [result], toolUseResult=detail)

    def _write_subagent(self, call: Call, take: Take) -> str:
        agent_id = take.id.hex[:17]
        lines = [{**line, "agentId": agent_id} for line in Transcript(self._project, take, self._session).record()]
        sidecar = {"agentType": take.script.agent, "description": take.script.title, "toolUseId": f"toolu_{call.id}"}
        put(self._folder / f"subagents/agent-{agent_id}.jsonl", json_lines(lines), take.ended_at)
        put(self._folder / f"subagents/agent-{agent_id}.meta.json", compact(sidecar), take.ended_at)
        return agent_id

    def _add_user(self, at: datetime, content: object, **members: Any) -> None:
        self._add("user", at, message={"role": "user", "content": content}, **members)

    def _add(self, kind: str, at: datetime, **members: Any) -> None:
        line = {
            "type": kind,
            "uuid": str(stable_id(self._take.id, "line", len(self.lines))),
            "parentUuid": self.lines[-1]["uuid"] if self.lines else None,
            "timestamp": stamp(at),
            "sessionId": str(self._session.id),
            "isSidechain": self._take is not self._session,
            "cwd": WORKING_FOLDER,
            "gitBranch": self._session.script.branch,
            "version": "2.1.114",
        }
        self.lines.append(line | members)


def _hunks(before: str, after: str) -> list[Object]:
    old, new = before.splitlines(), after.splitlines()
    hunks = []
    for group in difflib.SequenceMatcher(None, old, new).get_grouped_opcodes():
        lines = []
        for change, old_from, old_to, new_from, new_to in group:
            lines += [f"{' ' if change == 'equal' else '-'}{line}" for line in old[old_from:old_to]]
            lines += [f"+{line}" for line in new[new_from:new_to] if change != "equal"]
        (_, old_from, _, new_from, _), (_, _, old_to, _, new_to) = group[0], group[-1]
        sizes = {"oldLines": old_to - old_from, "newLines": new_to - new_from}
        hunks.append({"oldStart": old_from + 1, "newStart": new_from + 1, **sizes, "lines": lines})
    return hunks
