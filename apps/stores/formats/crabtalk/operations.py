"""The session operations of crabtalk's storage. Writes return a plan."""

import os
import posixpath
import re
from collections.abc import Container, Mapping, Sequence, Set
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from apps.lib.decoding import as_utf8
from apps.lib.errors import Conflict, Invalid, NotFound, Refusal
from apps.lib.writing import Change, current_bytes
from apps.stores.editing.checking import check_storable, checked_json, checked_name, checked_text, converted
from apps.stores.editing.plans import Plan
from apps.stores.format import SHARED
from apps.stores.formats.crabtalk import layout
from apps.stores.formats.crabtalk.checks import Meta, encode_entry, encode_event
from apps.stores.formats.crabtalk.entries import Shape, shape_of
from apps.stores.reading.jsonl import Damaged, Object, decode_object
from apps.stores.reading.listing import walk
from apps.stores.reading.values import as_text


class WorkingContext(NamedTuple):
    meta: Meta
    entries: list[Object]  # The history entries after the last compaction, as stored.
    archive_name: str | None  # Of that compaction's summary.


def list_sessions(root: Path) -> dict[str, Meta]:
    """List the session folders that have a readable `meta`, by id."""
    sessions = {}
    for session_id in _folder_names(root):
        with suppress(Refusal):
            meta = _meta(root, _folder(session_id))
            if meta:
                sessions[session_id] = meta
    return sessions


def find_latest_session(root: Path, agent: str, created_by: str) -> str | None:
    """Find the session with the highest number, whatever was active last."""
    numbered = _numbered(root, _prefix(agent, created_by))
    return numbered[max(numbered)] if numbered else None


def load_session(root: Path, session_id: str) -> WorkingContext | None:
    """Read what the daemon would resume from, passing over events and damaged steps. None without a `meta`."""
    folder = _folder(session_id)
    meta = _meta(root, folder)
    if not meta:
        return None
    entries = []
    archive_name = None
    for path in reversed(_step_paths(root, folder)):
        with suppress(Damaged):
            record = decode_object(as_utf8(current_bytes(root, path) or b""))
            if shape_of(record) is Shape.MARKER:
                archive_name = as_text(record.get("archive_name")) or None
                break
            if shape_of(record) is Shape.MESSAGE and isinstance(record.get("message"), dict):
                entries.append(record)
    return WorkingContext(meta, entries[::-1], archive_name)


def why_daemon_may_run(root: Path) -> str:
    """Describe the sign of a running daemon, if there is one. Only names are looked at: its socket is never opened."""
    try:
        names = sorted(name for name in os.listdir(root / "run") if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        return f"A crabtalk daemon may be running: run/ cannot be listed ({error.strerror})."
    return f"A crabtalk daemon may be running, because run/{names[0]} is there." if names else ""


def create_session(
    root: Path, agent: str, created_by: str, *, avoiding: Container[str] = (), now: datetime | None = None
) -> Plan[str]:
    """Start the next-numbered session of an agent and a sender. The result is its id."""
    prefix = _prefix(checked_text("agent", agent, required=True), created_by)
    number = max(_numbered(root, prefix), default=0) + 1
    while f"{prefix}{number}" in avoiding:
        number += 1
    session_id = checked_name("agent" if len(agent) > len(created_by) else "created_by", f"{prefix}{number}")
    meta = {"agent": agent, "created_by": created_by, "created_at": _time(now)}
    data = checked_json("meta", {**meta, "title": "", "uptime_secs": 0, "topic": None})
    return Plan([Change(f"{_folder(session_id)}/{layout.META}", None, data)], session_id)


def append_messages(root: Path, session_id: str, entries: Sequence[Object]) -> Plan[list[int]]:
    """Add entries of the shape `{"message": {...}}`, with `agent` for a guest's. The result is the steps' numbers."""
    check_storable("entries", entries)
    return _append(root, session_id, [encode_entry(f"entries.{index}", entry) for index, entry in enumerate(entries)])


def append_events(root: Path, session_id: str, events: Sequence[Object]) -> Plan[list[int]]:
    check_storable("events", events)
    return _append(root, session_id, [encode_event(f"events.{index}", event) for index, event in enumerate(events)])


def append_compaction(
    root: Path, session_id: str, archive_name: str, *, now: datetime | None = None
) -> Plan[list[int]]:
    """Add a compaction marker. Its summary must be in memory.db already, which only the daemon writes."""
    marker = {"archive_name": checked_text("archive_name", archive_name, required=True), "archived_at": _time(now)}
    return _append(root, session_id, [checked_json("archive_name", marker)])


def update_meta(root: Path, session_id: str, changes: Mapping[str, Any]) -> Plan[Meta]:
    """Set the given keys and keep the others' bytes. Giving all the required keys also repairs a damaged `meta`."""
    path = _meta_path(root, session_id)
    if not path:
        raise NotFound(f"The store has no session {session_id!r}.")
    before = current_bytes(root, path)
    stored = as_utf8(before or b"")
    newline = rest = b""
    if layout.is_log(path):
        stored, newline, rest = stored.lstrip().partition(b"\n")
    try:
        members = {key: bytes(raw) for key, raw in msgspec.json.decode(stored, type=dict[str, msgspec.Raw]).items()}
    except ValueError:
        members = {}
    if layout.is_log(path) and "created_by" not in members:
        raise Conflict(f"The first line of {path} is not its meta, so the file is left as it is.")
    members |= {key: checked_json(key, value) for key, value in changes.items()}
    data = b"{%b}" % b",".join(checked_json("meta", key) + b":" + value for key, value in members.items())
    return Plan([Change(path, before, data + newline + rest)], converted(decode_object(data), Meta))


def delete_session(root: Path, session_id: str) -> Plan[bool]:
    """Delete a session's files, and say whether it existed. Its summaries stay in memory.db."""
    if layout.is_log(session_id):
        changes = [Change(path, current_bytes(root, path), None) for path in _log_paths(root, session_id)]
        return Plan(changes, bool(changes))
    folder = _folder(session_id)
    changes = []
    for entry in sorted(walk(root, folder, bool), reverse=True):
        if entry.fault:
            raise Conflict(f"{entry.path} cannot be deleted safely: {entry.fault}.")
        changes.append(Change(entry.path, current_bytes(root, entry.path), None))
    return Plan(changes, os.path.isdir(root / folder))


def check_no_step_loses_its_meta(root: Path, deleted_paths: Set[str]) -> None:
    """Refuse to undo the start of a session that has grown since."""
    for path in deleted_paths:
        folder, name = posixpath.split(path)
        if name == layout.META and any(f"{folder}/{each}" not in deleted_paths for each in os.listdir(root / folder)):
            raise Conflict(f"{folder} has had steps added since. Delete the session instead.")


def _append(root: Path, session_id: str, records: list[bytes]) -> Plan[list[int]]:
    if layout.is_log(session_id):
        raise Conflict(f"{session_id} is in the single-file layout, which current crabtalk releases no longer read.")
    folder = _folder(session_id)
    reason = why_daemon_may_run(root)
    if reason and os.path.isdir(root / folder):
        raise Conflict(f"{reason} If it has {session_id} open it would overwrite added steps, so stop it first.")
    highest = max((layout.step_number(path) or 0 for path in _step_paths(root, folder)), default=0)
    steps = dict(enumerate(records, highest + 1))
    return Plan([Change(f"{folder}/step-{number:06}", None, data) for number, data in steps.items()], list(steps))


def _folder(session_id: str) -> str:
    name = checked_name("native_id", checked_text("native_id", session_id))
    if ".tmp" in name or name == SHARED:
        raise Invalid("native_id", f"A session cannot be called {name!r}.")
    return f"{layout.SESSIONS}/{name}"


def _folder_names(root: Path) -> list[str]:
    try:
        with os.scandir(root / layout.SESSIONS) as children:
            return sorted(child.name for child in children if child.is_dir(follow_symlinks=False))
    except FileNotFoundError:
        return []
    except OSError as error:
        raise Refusal(f"{layout.SESSIONS} cannot be read: {error.strerror}.") from None


def _prefix(agent: str, created_by: str) -> str:
    return f"{layout.slug(checked_text('agent', agent))}_{layout.slug(checked_text('created_by', created_by))}_"


def _numbered(root: Path, prefix: str) -> dict[int, str]:
    pattern = re.compile(rf"{re.escape(prefix)}([0-9]+)")
    return {int(match[1]): match[0] for match in map(pattern.fullmatch, _folder_names(root)) if match}


def _step_paths(root: Path, folder: str) -> list[str]:
    return layout.step_paths(entry.path for entry in layout.session_files(root, folder) if entry.path != folder)


def _log_paths(root: Path, session_id: str) -> list[str]:
    """List a session's single-file logs. The titled name comes last."""
    logs = (entry.path for entry in walk(root, layout.SESSIONS, layout.is_log, depth=0) if not entry.fault)
    return sorted((path for path in logs if layout.unit_of(root, path) == session_id), key=len)


def _meta_path(root: Path, session_id: str) -> str | None:
    if layout.is_log(session_id):
        return next(reversed(_log_paths(root, session_id)), None)
    folder = _folder(session_id)
    return f"{folder}/{layout.META}" if os.path.isdir(root / folder) else None


def _meta(root: Path, folder: str) -> Meta | None:
    data = current_bytes(root, f"{folder}/{layout.META}")
    if data is None:
        return None
    try:
        return converted(decode_object(as_utf8(data)), Meta)
    except Damaged as damage:
        raise Conflict(f"{folder}/{layout.META} is damaged ({damage}).") from None
    except Invalid as fault:
        raise Conflict(f"{folder}/{layout.META} is damaged ({fault.with_field}).") from None


def _time(now: datetime | None) -> str:
    return (now or datetime.now(UTC)).astimezone(UTC).isoformat()
