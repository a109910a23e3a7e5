"""Writes ATIF trajectories: one document for each session."""

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, json_lines


def files(talk):
    steps = [step for turn in talk.turns for step in _steps_of(turn)]
    numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
    return {f"{talk.id}.json": json_lines({"schema_version": "ATIF-v1.6", "session_id": talk.id, "steps": numbered})}


def _steps_of(turn):
    call = {"tool_call_id": f"{turn.id}-tool", "function_name": "bash", "arguments": ARGUMENTS}
    agent = {"source": "agent", "timestamp": turn.iso}
    return [
        {"source": "user", "timestamp": turn.iso, "message": turn.prompt},
        agent | {"tool_calls": [call], "observation": {"results": [{"content": turn.output}]}},
        agent | {"message": REPLY, "metrics": {"completion_tokens": turn.tokens}},
    ]


WRITERS = [Writer(files, Shape.DOCUMENT, has_times=True, has_tokens=True, move=("a.json", "moved.json"))]
