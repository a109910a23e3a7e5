"""Writes crabtalk sessions: a file for each message and each event."""

import json
import shutil

from tests.formats.contract import ARGUMENTS, REPLY, Shape, Writer, iso, json_lines
from tests.support.stores import append


def write_run(root, prompt=None, reply=None, *, day=1):
    """Make the session crab_user_1 afresh, with one run as far as it has got."""
    folder, at = root / "sessions/crab_user_1", f"2026-05-{day:02}T10:00:00+00:00"
    records = [{"message": {"role": "user", "content": prompt}}] if prompt else []
    if reply:
        records.append({"message": {"role": "assistant", "content": reply}})
        records.append({"event": "done", "model": "m", "stop_reason": "text_response", "ts": at})
    shutil.rmtree(folder, ignore_errors=True)
    append(folder / "meta", json.dumps({"agent": "crab", "created_by": "user", "created_at": at, "title": ""}))
    for number, record in enumerate(records, 1):
        append(folder / f"step-{number:06}", json.dumps(record))


def files(talk):
    folder = f"sessions/{talk.id}"
    records = [record for turn in talk.turns for record in _records_of(turn)]
    written = {f"{folder}/step-{number:06}": json_lines(record) for number, record in enumerate(records, 1)}
    times = {"created_at": iso(), "updated_at": talk.turns[-1].iso}
    written[f"{folder}/meta"] = json_lines({"agent": "crab", "created_by": "user", **times, "title": talk.title})
    return written


def _records_of(turn):
    """A run's messages, then its events. Every run uses the same id for its call."""
    call = {"id": "t1", "name": "bash"}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": turn.output}
    return [
        {"message": {"role": "user", "content": turn.prompt}},
        {"message": {"role": "assistant", "content": [{"type": "tool_use", "input": ARGUMENTS, **call}]}},
        {"message": {"role": "user", "content": [result]}},
        {"message": {"role": "assistant", "content": REPLY}},
        {"event": "tool_start", "calls": [{"arguments": json.dumps(ARGUMENTS), **call}], "ts": turn.iso},
        {"event": "tool_result", "call_id": "t1", "duration_ms": 40, "ts": turn.iso},
        {"event": "done", "iterations": 2, "usage": {"completion_tokens": turn.tokens}, "ts": turn.iso},
    ]


CONFIGS = {"local/settings.toml": '[mcps.files]\ncommand = "f"\nargs = ["-v"]\nauto_restart = true\n'}

# A session's folder is its id, so it cannot be moved.
WRITERS = [
    Writer(
        files,
        Shape.FILE_PER_STEP,
        has_times=True,
        has_titles=True,
        has_tokens=True,
        named_by_events=True,
        refuses_linked_folders=True,
        configs=CONFIGS,
    )
]
