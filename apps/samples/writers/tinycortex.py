from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.samples import takes as played
from apps.samples.writers.common import billed_microdollars, carry_out, compact, renamed
from apps.stores.formats.tinycortex import operations
from apps.stores.formats.tinycortex.turns import Turn
from apps.stores.reading.jsonl import Object

TOOLS = {"Read": "file_read", "Grep": "grep", "Bash": "shell"}


def write(root: Path, takes: Sequence[played.Take]) -> None:
    for folder in operations.NEW_STORE_FOLDERS:
        (root / folder).mkdir(parents=True)
    for take in takes:
        session_id = f"thread-{take.id.hex[:8]}"
        turns = [turn for exchange in take.turns for turn in _turns(session_id, exchange)]
        carry_out(root, operations.record_turns(root, session_id, turns), take.ended_at)


def _turns(session_id: str, exchange: played.Turn) -> Iterator[Turn]:
    """Both are stamped when the exchange is over."""
    at = int(exchange.ended_at.timestamp() * 1000)
    calls = [_call(call) for call in exchange.calls]
    yield Turn(session_id=session_id, timestamp_ms=at, role="user", content=exchange.prompt)
    yield Turn(
        session_id=session_id,
        timestamp_ms=at + 1,
        role="assistant",
        content=exchange.rounds[-1].text,
        cost_microdollars=billed_microdollars(exchange.tokens),
        lesson=exchange.lesson or None,
        tool_calls_json=compact(calls) if calls else None,
    )


def _call(call: played.Call) -> Object:
    name, arguments = renamed(call, TOOLS)
    summary = f"{name}: failed (error)" if call.failed else f"{name}: ok ({len(call.output)} chars)"
    outcome = {"success": not call.failed, "output_summary": summary, "duration_ms": call.milliseconds}
    return {"name": name, "arguments": arguments, **outcome}
