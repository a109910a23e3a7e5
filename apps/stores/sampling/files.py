"""Writing sample files, and what several formats' writers share."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from apps.stores.editing.plans import Plan
from apps.stores.records import Tokens
from apps.stores.sampling.played import WORKING_FOLDER, Call

T = TypeVar("T")
MICRODOLLARS_PER_TOKEN = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}


def put(path: Path, data: str | bytes, at: datetime) -> None:
    """Write a file that appears with its date, so that a sync at the same moment never takes it for a new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.tmp")
    draft.write_bytes(data.encode() if isinstance(data, str) else data)
    os.utime(draft, (at.timestamp(), at.timestamp()))
    draft.replace(path)


def carry_out(root: Path, plan: Plan[T], at: datetime) -> T:
    """Make a store operation's changes, dated then. Nobody else writes here, so they need no checks."""
    for change in plan.changes:
        if change.after is not None:
            put(root / change.path, change.after, at)
    return plan.result


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def json_lines(values: Iterable[object]) -> str:
    return "".join(f"{compact(value)}\n" for value in values)


def stamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def renamed(call: Call, tools: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    """Give a call's name and arguments in an agent's words, with paths relative to the project."""
    arguments = dict(call.arguments)
    if path := arguments.pop("file_path", None):
        arguments = {"path": path.removeprefix(f"{WORKING_FOLDER}/"), **arguments}
    return tools.get(call.tool, call.tool), arguments


def billed_microdollars(tokens: Tokens) -> int:
    """Price tokens, for the stores that record a cost."""
    return round(sum(getattr(tokens, name) * rate for name, rate in MICRODOLLARS_PER_TOKEN.items()))
