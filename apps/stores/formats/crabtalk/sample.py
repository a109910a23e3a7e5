"""Writing the sample store."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from apps.stores.formats.crabtalk import layout, memory, operations
from apps.stores.reading.jsonl import Object
from apps.stores.sampling.files import carry_out, compact, put, renamed, stamp
from apps.stores.sampling.played import Call, PlayedSession, Turn

MODEL = "claude-sonnet-4-6"
TOOLS = {"run": "bash"}


def write(root: Path, sessions: Sequence[PlayedSession]) -> None:
    archives = {}
    for played in sessions:
        script = played.script
        end = played.ended_at
        session = carry_out(root, operations.create_session(root, script.agent, "user", now=played.started_at), end)
        for number, turn in enumerate(played.turns):
            if summary := turn.rounds[0].summary:
                name = f"{layout.slug(script.title)}-{number}"
                archives[name] = summary
                carry_out(root, operations.append_compaction(root, session, name, now=turn.at), end)
            carry_out(root, operations.append_messages(root, session, [{"message": m} for m in _messages(turn)]), end)
            carry_out(root, operations.append_events(root, session, list(_events(turn, script.model or MODEL))), end)
        uptime = sum(int((turn.ended_at - turn.at).total_seconds()) for turn in played.turns)
        carry_out(root, operations.update_meta(root, session, {"title": script.title, "uptime_secs": uptime}), end)
    put(root / memory.FILE, _memory(archives, sessions[-1].ended_at), sessions[-1].ended_at)


def _messages(turn: Turn) -> Iterator[Object]:
    yield {"role": "user", "content": turn.prompt}
    for each in turn.rounds:
        if each.steer:
            yield {"role": "user", "content": each.steer}
        calls = [{"id": f"call_{call.id}", "type": "function", "function": _function(call)} for call in each.calls]
        extras = {"tool_calls": calls, "reasoning_content": each.thinking}
        yield {"role": "assistant", "content": each.text or None} | {key: it for key, it in extras.items() if it}
        for call in each.calls:
            streams = {"stderr": call.output, "stdout": ""} if call.failed else {"stderr": "", "stdout": call.output}
            output = compact({"exit_code": int(call.failed), **streams}) if call.tool == "run" else call.output
            yield {"role": "tool", "content": output, "tool_call_id": f"call_{call.id}"}


def _events(turn: Turn, model: str) -> Iterator[Object]:
    for each in turn.rounds:
        if each.steer:
            yield {"event": "user_steered", "content": each.steer, "ts": stamp(each.at)}
        if each.calls:
            calls = [{"id": f"call_{call.id}", **_function(call)} for call in each.calls]
            yield {"event": "tool_start", "calls": calls, "ts": stamp(each.at)}
        for call in sorted(each.calls, key=each.end_of):
            timing = {"duration_ms": call.milliseconds, "ts": stamp(each.end_of(call))}
            yield {"event": "tool_result", "call_id": f"call_{call.id}", **timing}
    tokens = turn.tokens
    usage = {
        "prompt_tokens": tokens.input,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.input + tokens.output,
        "prompt_cache_hit_tokens": tokens.cache_read,
        "prompt_cache_miss_tokens": tokens.cache_write,
    }
    outcome = {"iterations": len(turn.rounds), "stop_reason": turn.stop or "text_response", "usage": usage}
    yield {"event": "done", "model": model, **outcome, "ts": stamp(turn.ended_at)}


def _function(call: Call) -> Object:
    name, arguments = renamed(call, TOOLS)
    if call.server:
        return {"name": "mcp", "arguments": compact({"name": name, "args": compact(arguments)})}
    return {"name": name, "arguments": compact(arguments)}


def _memory(archives: Mapping[str, str], at: datetime) -> bytes:
    parts = [struct.pack("<6sIH4xQI", memory.MAGIC, 1, 0, len(archives) + 1, len(archives))]
    for number, texts in enumerate(archives.items(), 1):
        parts.append(struct.pack("<QQI", number, int(at.timestamp()), memory.ARCHIVE))
        parts += [struct.pack("<I", len(data)) + data for data in map(str.encode, texts)]
        parts.append(struct.pack("<I", 0))  # No aliases.
    return b"".join(parts)
