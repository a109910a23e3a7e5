"""What VT Code's history writer can do. A write only returns its plan, and changes no file."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.checking import checked_integer, checked_json, checked_text, json_line
from apps.stores.editing.plans import Plan
from apps.stores.formats.vtcode import layout
from apps.stores.formats.vtcode.flattening import HistoryMessage, rfc3339
from apps.stores.formats.vtcode.snapshots import written_order
from apps.stores.reading.listing import walk
from apps.stores.reading.values import MAX_COUNT, as_time

SAFE_ID_LENGTH = 32

_RFC3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)", re.ASCII)


@dataclass(frozen=True, slots=True)
class Settings:
    """Unless `enabled`, a write is refused with 409. A session's snapshots beyond the maximum go, oldest first."""

    enabled: bool = True
    max_files_per_session: int = field(default=10, metadata={"ge": 1})
    include_tool_results: bool = True


@dataclass(frozen=True, slots=True)
class Metadata:
    """A snapshot's first line. Its `session_id` is the store's own id."""

    session_id: str
    turn_number: int
    reason: str
    message_count: int
    modified_files: Sequence[str]
    executed_commands: Sequence[str]
    written_at: str


class Written(NamedTuple):
    path: str  # Relative to the workspace.
    metadata: Metadata
    expired: list[str]  # The older snapshots that the changes delete.


DEFAULTS = Settings()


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
    """Add a snapshot, which never replaces a file, and delete those that retention no longer keeps."""
    if not settings.enabled:
        raise Conflict("History persistence is disabled")
    if settings.max_files_per_session < 1:
        raise Invalid("max_files_per_session", "It must be at least 1, or the new snapshot would not be kept.")
    checked_text("native_id", session_id, required=True)
    checked_integer("turn_number", turn_number, 0, MAX_COUNT)
    written_at = _checked_time(written_at or rfc3339(time.time_ns()), "written_at")
    lines = [_line(message, position, written_at) for position, message in enumerate(messages)]
    if not settings.include_tool_results:
        lines = [line for line, message in zip(lines, messages, strict=True) if message.role != "tool"]
    metadata = Metadata(session_id, turn_number, reason, len(lines), modified_files, executed_commands, written_at)
    for name, value in asdict(metadata).items():
        checked_json(name, value)
    path = _free_path(root, metadata)
    data = b"".join([json_line({"_type": "metadata", "_metadata": asdict(metadata)}), *lines])
    earlier = _snapshots_of(root, session_id)
    expired = earlier[: max(0, len(earlier) + 1 - settings.max_files_per_session)]
    deletions = [Change(old, current_bytes(root, old), None) for old in expired]
    return Plan([Change(path, None, data), *deletions], Written(path, metadata, expired))


def _snapshots_of(root: Path, session_id: str) -> list[str]:
    """List the session's history files, oldest first. They are matched by the full id, since names are cut short."""
    own = []
    for entry in walk(root, _history_folder(root), layout.is_snapshot, 0):
        metadata = {} if entry.fault else layout.snapshot_metadata(root, entry.path)
        if metadata.get("session_id") == session_id:
            own.append((written_order(metadata, entry.path), entry.path))
    return [path for _, path in sorted(own)]


def format_summary_with_reference(summary: str, path: str | None) -> str:
    if not path:
        return summary
    return (
        f"{summary}\n\nFull conversation history saved to: {path}\n"
        "Use `exec_command.cmd` with `rg`, `sed`, or `cat` to inspect specific details if needed."
    )


def _line(message: HistoryMessage, position: int, written_at: str) -> bytes:
    place = f"messages.{position}"
    checked_integer(f"{place}.turn", message.turn, 0, MAX_COUNT)
    members = asdict(message) | {"timestamp": _checked_time(message.timestamp or written_at, f"{place}.timestamp")}
    return json_line({name: value for name, value in members.items() if value is not None}, place)


def _checked_time(text: str, place: str) -> str:
    if not (_RFC3339.fullmatch(text) and as_time(text)):
        raise Invalid(place, "It must be a time such as 2026-08-11T09:41:27Z.")
    return text


def _history_folder(root: Path) -> str:
    """Say where snapshots go. A folder of them that was copied out of its workspace is written to as it is."""
    return "" if not (root / layout.HOME).is_dir() and layout.find_root(root) == root else layout.HISTORY


def _free_path(root: Path, metadata: Metadata) -> str:
    """Name a new snapshot. Where the name is taken, use the next free second: only `written_at` orders snapshots."""
    safe_id = re.sub(r"[^\w-]", "_", metadata.session_id[:SAFE_ID_LENGTH])
    start = f"{_history_folder(root)}/{safe_id}_{metadata.turn_number:04}".removeprefix("/")
    second = int(datetime.fromisoformat(metadata.written_at).timestamp())
    while True:
        path = f"{start}_{datetime.fromtimestamp(second, UTC):%Y%m%dT%H%M%SZ}.jsonl"
        if not os.path.lexists(root / path):
            return path
        second += 1
