"""What VT Code's history writer can do. A write only returns its plan, and changes no file."""

import os
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.checking import json_line
from apps.stores.editing.plans import Plan, checked_integer, checked_json, checked_text
from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.flattening import HistoryMessage, checked_role, rfc3339
from apps.stores.formats.vtcode.snapshots import written_order
from apps.stores.reading.listing import walk
from apps.stores.reading.values import MAX_COUNT, as_time

NEW_STORE_FOLDERS = (layout.HISTORY,)
SAFE_ID_LENGTH = 32

_RFC3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)", re.ASCII)


class Settings(Struct, frozen=True):
    enabled: bool = True
    max_files_per_session: int = 10
    include_tool_results: bool = True


class Metadata(Struct, frozen=True):
    """The members are in the order in which they are written."""

    session_id: str
    turn_number: int
    reason: str
    message_count: int
    modified_files: list[str]
    executed_commands: list[str]
    written_at: str


class Written(NamedTuple):
    path: str  # Relative to the workspace.
    metadata: Metadata
    expired: list[str]  # The older snapshots that the changes delete.


DEFAULTS = Settings()


def is_enabled(settings: Settings = DEFAULTS) -> bool:
    return settings.enabled


def write_history(
    root: Path,
    session_id: str,
    messages: Sequence[HistoryMessage],
    turn_number: int,
    reason: str,
    modified_files: Sequence[str] = (),
    executed_commands: Sequence[str] = (),
    *,
    settings: Settings = DEFAULTS,
    written_at: str | None = None,
) -> Plan[Written]:
    """A new snapshot, which never replaces a file, and the retention that follows it."""
    _check(session_id, turn_number, settings)
    written_at = _checked_time(written_at or rfc3339(time.time_ns()), "written_at")
    lines = [_line(message, position, written_at) for position, message in enumerate(messages)]
    if not settings.include_tool_results:
        lines = [line for line, message in zip(lines, messages, strict=True) if message.role != "tool"]
    files, commands = list(modified_files), list(executed_commands)
    metadata = Metadata(session_id, turn_number, reason, len(lines), files, commands, written_at)
    for name, value in asdict(metadata).items():
        checked_json(name, value)
    path = _free_path(root, metadata)
    data = b"".join([json_line({"_type": "metadata", "_metadata": asdict(metadata)}), *lines])
    earlier = snapshots_of(root, session_id)
    expired = earlier[: max(0, len(earlier) + 1 - settings.max_files_per_session)]
    changes = [Change(path, None, data), *(Change(old, current_bytes(root, old), None) for old in expired)]
    return Plan(changes, Written(path, metadata, expired))


def snapshots_of(root: Path, session_id: str) -> list[str]:
    """The session's history files, oldest first. They are matched by the full id, since names are cut short."""
    paths = (entry.path for entry in walk(root, _history_folder(root), layout.is_snapshot, 0) if not entry.fault)
    found = ((path, layout.snapshot_metadata(root, path)) for path in paths)
    own = (
        (written_order(metadata, path), path) for path, metadata in found if metadata.get("session_id") == session_id
    )
    return [path for _, path in sorted(own)]


def format_summary_with_reference(summary: str, path: str | None) -> str:
    if not path:
        return summary
    return (
        f"{summary}\n\nFull conversation history saved to: {path}\n"
        "Use `exec_command.cmd` with `rg`, `sed`, or `cat` to inspect specific details if needed."
    )


def safe_id(session_id: str) -> str:
    return "".join(each if each.isalnum() or each in "_-" else "_" for each in session_id[:SAFE_ID_LENGTH])


def _check(session_id: str, turn_number: int, settings: Settings) -> None:
    if not is_enabled(settings):
        raise Conflict("History persistence is disabled")
    checked_text("session_id", session_id, required=True)
    checked_integer("turn_number", turn_number, 0, MAX_COUNT)
    if settings.max_files_per_session < 1:
        raise Invalid("max_files_per_session", "It must be at least 1, or the new snapshot would not be kept.")


def _line(message: HistoryMessage, position: int, written_at: str) -> bytes:
    field = f"messages[{position}]"
    checked_role(message.role, position)
    checked_integer(f"{field}.turn", message.turn, 0, MAX_COUNT)
    members = asdict(message) | {"timestamp": _checked_time(message.timestamp or written_at, f"{field}.timestamp")}
    return json_line({name: value for name, value in members.items() if value is not None}, field)


def _checked_time(text: str, field: str) -> str:
    if not (_RFC3339.fullmatch(text) and as_time(text)):
        raise Invalid(field, "It must be a time such as 2026-08-11T09:41:27Z.")
    return text


def _history_folder(root: Path) -> str:
    """A folder of snapshots that were copied out of their workspace is written to as it is."""
    return "" if not (root / layout.HOME).is_dir() and layout.find_root(root) == root else layout.HISTORY


def _free_path(root: Path, metadata: Metadata) -> str:
    """Where a name is taken, that of the next free second. Only `written_at` orders snapshots."""
    folder = _history_folder(root)
    start = f"{folder}/{safe_id(metadata.session_id)}_{metadata.turn_number:04}".removeprefix("/")
    seconds = count(int(datetime.fromisoformat(metadata.written_at).timestamp()))
    paths = (f"{start}_{datetime.fromtimestamp(second, UTC):%Y%m%dT%H%M%SZ}.jsonl" for second in seconds)
    return next(path for path in paths if not os.path.lexists(root / path))
