"""Writing the sample store."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from apps.stores.formats.vtcode import layout, operations
from apps.stores.formats.vtcode.flattening import messages_to_history_messages
from apps.stores.reading.jsonl import Object
from apps.stores.sampling.files import billed_microdollars, carry_out, compact, json_lines, put, renamed, stamp
from apps.stores.sampling.played import Call, PlayedSession, Turn

TOOLS = {"read": "read_file", "search": "grep_file", "edit": "edit_file", "create": "write_file", "run": "exec_command"}


def write(root: Path, sessions: Sequence[PlayedSession]) -> None:
    numbers = count(1)
    for played in sessions:
        session_id = f"session-webshop-{played.started_at.astimezone(UTC):%Y%m%dT%H%M%S}Z_{played.id.int % 10**6:06}"
        context: list[Object] = []
        for position, turn in enumerate(played.turns):
            if summary := turn.rounds[0].summary:
                _write_snapshot(root, session_id, context, played.turns[:position], turn.at)
                context = [{"role": "System", "content": f"Previous conversation summary:\n{summary}"}]
            context += _messages(turn)
            _write_checkpoint(root, session_id, next(numbers), context, turn)
        events = ({"schema_version": "0.11.0", "event": event} for event in _events(session_id, played))
        put(root / layout.SESSIONS / session_id / "events.jsonl", json_lines(events), played.ended_at)


def _write_snapshot(root: Path, session_id: str, context: list[Object], turns: Sequence[Turn], at: datetime) -> None:
    messages = messages_to_history_messages(context, timestamp=stamp(at))
    files = sorted({renamed(call, TOOLS)[1]["path"] for turn in turns for call in turn.calls if call.versions})
    plan = operations.write_history(
        root, session_id, messages, len(messages), "compaction", files, written_at=stamp(at)
    )
    carry_out(root, plan, at)


def _write_checkpoint(root: Path, session_id: str, number: int, context: list[Object], turn: Turn) -> None:
    metadata = {
        "id": f"turn_{number}",
        "turn_number": number,
        "created_at": int(turn.ended_at.timestamp()),
        "message_count": len(context),
        "prompt_text": turn.prompt,
        "session_id": session_id,
    }
    document = {"metadata": metadata, "conversation": context, "files": []}
    put(root / layout.CHECKPOINTS / f"turn_{number}.json", compact(document), turn.ended_at)


def _messages(turn: Turn) -> Iterator[Object]:
    yield {"role": "User", "content": turn.prompt}
    for each in turn.rounds:
        calls = [{"id": f"call_{call.id}", "type": "function", "function": _function(call)} for call in each.calls]
        yield {"role": "Assistant", "content": each.text, "reasoning": each.thinking or None, "tool_calls": calls}
        for call in each.calls:
            result = {"output": call.output} | ({"exit_code": int(call.failed)} if call.tool == "run" else {})
            yield {"role": "Tool", "content": compact(result), "tool_call_id": f"call_{call.id}"}


def _function(call: Call) -> Object:
    name, arguments = renamed(call, TOOLS)
    return {"name": name, "arguments": compact({"cmd": arguments["command"]} if call.tool == "run" else arguments)}


def _events(session_id: str, played: PlayedSession) -> Iterator[Object]:
    yield {"type": "thread.started", "thread_id": session_id}
    for turn in played.turns:
        yield {"type": "turn.started"}
        yield from ({"type": "item.completed", "item": item} for item in _items(turn))
        tokens = turn.tokens
        usage = {
            "input_tokens": tokens.input + tokens.cache_read + tokens.cache_write,
            "cached_input_tokens": tokens.cache_read,
            "cache_creation_tokens": tokens.cache_write,
            "output_tokens": tokens.output,
        }
        yield {"type": "turn.completed", "usage": usage}
    cost = sum(billed_microdollars(turn.tokens) for turn in played.turns) / 1_000_000
    yield {"type": "thread.completed", "session_id": session_id, "subtype": "success", "total_cost_usd": cost}


def _items(turn: Turn) -> Iterator[Object]:
    for call in turn.calls:
        name, arguments = _function(call).values()
        common = {"tool_call_id": f"call_{call.id}", "status": "failed" if call.failed else "completed"}
        yield {"id": call.id, "type": "tool_invocation", "tool_name": name, "arguments": arguments, **common}
        yield {"id": f"{call.id}:output", "type": "tool_output", "call_id": call.id, "output": call.output, **common}
        latency = {"duration_ms": call.milliseconds, "message": f"{name} completed in {call.milliseconds}ms"}
        yield {"id": f"{call.id}:latency", "type": "harness", "event": "tool_latency_recorded", **latency}
    yield {"id": f"reply-{stamp(turn.at)}", "type": "agent_message", "text": turn.rounds[-1].text}
