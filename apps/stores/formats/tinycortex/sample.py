"""Writing the sample store."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.stores.editing.conversation import Call
from apps.stores.formats.tinycortex import operations
from apps.stores.formats.tinycortex.copying import calls_json
from apps.stores.formats.tinycortex.turns import Turn
from apps.stores.sampling.files import billed_microdollars, carry_out, renamed
from apps.stores.sampling.played import PlayedSession
from apps.stores.sampling.played import Turn as Exchange

TOOLS = {"read": "file_read", "search": "grep", "run": "shell"}


def write(root: Path, sessions: Sequence[PlayedSession]) -> None:
    for played in sessions:
        session_id = f"thread-{played.id.hex[:8]}"
        turns = [turn for exchange in played.turns for turn in _turns(session_id, exchange)]
        carry_out(root, operations.record_turns(root, session_id, turns), played.ended_at)


def _turns(session_id: str, exchange: Exchange) -> Iterator[Turn]:
    """Make the prompt's turn and the reply's. Both are stamped when the exchange is over."""
    at = int(exchange.ended_at.timestamp() * 1000)
    calls = [Call(*renamed(call, TOOLS), call.output, call.failed, call.milliseconds) for call in exchange.calls]
    yield Turn(session_id=session_id, timestamp_ms=at, role="user", content=exchange.prompt)
    yield Turn(
        session_id=session_id,
        timestamp_ms=at + 1,
        role="assistant",
        content=exchange.rounds[-1].text,
        cost_microdollars=billed_microdollars(exchange.tokens),
        lesson=exchange.lesson or None,
        tool_calls_json=calls_json(calls),
    )
