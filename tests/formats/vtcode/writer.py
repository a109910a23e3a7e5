"""Writes VT Code sessions: as history snapshots alone, or with each turn's checkpoint and events as well."""

import json

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, json_lines


def snapshots(talk, compact_every=20):
    """A snapshot for each compaction, and one that grows with the turns since the last."""
    written = {}
    for start in range(0, len(talk.turns), compact_every):
        turns = talk.turns[start : start + compact_every]
        written |= _snapshot(talk, turns[0], _context_after(talk, turns[-1], compact_every))
    return written


def with_logs(talk, compact_every=10):
    events = [{"event": event} for turn in talk.turns for event in _events_of(turn)]
    written = {f".vtcode/sessions/{talk.id}/events.jsonl": json_lines(*events)}
    for count, turn in enumerate(talk.turns, 1):
        metadata = {"session_id": talk.id, "turn_number": count, "created_at": turn.ms // 1000}
        context = _context_after(talk, turn, compact_every)
        written[f".vtcode/checkpoints/turn_{count}.json"] = json_lines({"metadata": metadata, "conversation": context})
        if count % compact_every == 0:
            written |= _snapshot(talk, turn, context)
    return written


def _snapshot(talk, written_in, context):
    metadata = {"session_id": talk.id, "reason": "compaction", "written_at": written_in.iso}
    text = json_lines({"_type": "metadata", "_metadata": metadata}, *map(_flattened, context))
    return {f".vtcode/history/{talk.id}_{written_in.number:06}.jsonl": text}


def _context_after(talk, turn, compact_every):
    """The messages that the model would see. A compaction leaves a summary and the turn before it."""
    compacted = turn.number - turn.number % compact_every
    context = []
    if compacted:
        context.append({"role": "System", "content": f"Previous conversation summary: up to {compacted}"})
    for kept in talk.turns[max(0, compacted - 1) : turn.number + 1]:
        context += _messages_of(kept)
    return context


def _messages_of(turn):
    call = {"id": f"t{turn.number}", "function": {"name": "exec_command", "arguments": json.dumps(ARGUMENTS)}}
    return [
        {"role": "User", "content": turn.prompt},
        {"role": "Assistant", "content": "", "tool_calls": [call]},
        {"role": "Tool", "content": turn.output, "tool_call_id": call["id"]},
        {"role": "Assistant", "content": REPLY},
    ]


def _flattened(message):
    line = {"role": message["role"].lower(), "content": message["content"]}
    if "tool_calls" in message:
        line["content"] = f"[Tool call: exec_command with args: {json.dumps(ARGUMENTS)}]"
    elif "tool_call_id" in message:
        line["content"] = f"[Tool response from exec_command: {message['content']}]"
        line["tool_call_id"] = message["tool_call_id"]
    return line


def _events_of(turn):
    def completed(kind, **fields):
        return {"type": "item.completed", "item": {"type": kind, **fields}}

    call = {"id": f"i{turn.number}", "tool_name": "exec_command", "arguments": ARGUMENTS}
    return [
        {"type": "turn.started"},
        completed("tool_invocation", status="completed", tool_call_id=f"t{turn.number}", **call),
        completed("tool_output", call_id=call["id"], output=turn.output),
        completed("agent_message", text=REPLY),
        {"type": "turn.completed", "usage": {"input_tokens": 1, "output_tokens": turn.tokens}},
    ]


WRITERS = [
    Writer(
        snapshots,
        Shape.LINES,
        has_times=True,
        named_by_events=True,
        child_id="a-agent-scout-20260901T090000Z",
        move=(".vtcode/history/a_000000.jsonl", ".vtcode/history/moved.jsonl"),
    ),
    Writer(
        with_logs,
        Shape.OTHER,
        layout="logs",
        has_times=True,
        named_by_events=True,
        has_tokens=True,
        keeps_deleted_files=True,
    ),
]
