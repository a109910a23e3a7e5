"""Where VT Code keeps a session's files. A store's root is the workspace."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import dirname

from apps.stores.reading.jsonl import Object, Record, read_objects
from apps.stores.reading.listing import Entry, above, first_files, peek, peek_object, stream, walk
from apps.stores.reading.values import as_object, as_text, dig

HOME = ".vtcode"
HISTORY = f"{HOME}/history"
CHECKPOINTS = f"{HOME}/checkpoints"
SESSIONS = f"{HOME}/sessions"
OUTPUTS = f"{HOME}/context/tool_outputs/"
EVENTS = "/events.jsonl"
ARCHIVE = f"{HOME}#session-archive/"  # Stands for the folder outside the store that all workspaces share.


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    """List the workspaces that the session archive names."""
    named = {workspace_of(folder / entry.path) for folder, entry in _archives(home, environ)}
    return [Path(place) for place in sorted(named) if os.path.isabs(place) and "\0" not in place]


def find_root(folder: Path) -> Path | None:
    for root in (folder, above(folder, HOME, levels=2)):
        if root and (root / HOME).is_dir() and _holds_sessions(root):
            return root
    # Snapshots that someone copied out of their workspace.
    for path in first_files(folder, is_snapshot):
        if b'"_metadata"' in peek(path, 4096) and snapshot_metadata(folder, path.name):
            return folder
    return None


def list_files(root: Path) -> Iterator[Entry]:
    if not (root / HOME).is_dir():
        yield from walk(root, "", is_snapshot, 0)
        return
    yield from walk(root, HISTORY, is_snapshot, 0)
    yield from walk(root, CHECKPOINTS, is_checkpoint, 0)
    yield from walk(root, SESSIONS, is_events, 1)
    archives = {entry.path: entry for _, entry in reversed(list(_archives(Path.home(), os.environ)))}
    for name, entry in archives.items():
        yield entry._replace(path=ARCHIVE + name, file_stamp="")


def lists(path: str) -> bool:
    folder = dirname(path)
    if folder == HISTORY:
        return is_snapshot(path)
    if folder == CHECKPOINTS:
        return is_checkpoint(path)
    return dirname(folder) == SESSIONS and is_events(path)


def unit_of(root: Path, path: str) -> str | None:
    session_id = session_in(root, path)
    # A prefix keeps the id "*" apart from the unit key that has a meaning of its own.
    return f"session:{session_id}" if session_id else None


def session_in(root: Path, path: str) -> str:
    if is_archive(path):
        return path.removeprefix(ARCHIVE).removesuffix(".json")
    if is_events(path):
        return path.split("/")[-2]
    if is_checkpoint(path):
        return as_text(dig(peek_object(root / path), "metadata", "session_id"))
    return as_text(snapshot_metadata(root, path).get("session_id"))


def is_snapshot(path: str) -> bool:
    return path.endswith(".jsonl") and not is_events(path)


def is_checkpoint(path: str) -> bool:
    return path.startswith(f"{CHECKPOINTS}/turn_") and path.endswith(".json")


def is_recovery(path: str) -> bool:
    return path.startswith(f"{CHECKPOINTS}/turn_recovery_")


def is_events(path: str) -> bool:
    return path.startswith(SESSIONS) and path.endswith(EVENTS)


def is_archive(path: str) -> bool:
    return path.startswith(ARCHIVE)


def real_path(root: Path, path: str) -> Path | None:
    if not is_archive(path):
        return root / path
    places = (folder / path.removeprefix(ARCHIVE) for folder in _archive_folders(Path.home(), os.environ))
    return next((place for place in places if place.is_file()), None)


def workspace_of(archive: Path) -> str:
    return as_text(dig(peek_object(archive), "metadata", "workspace_path"))


def snapshot_metadata(root: Path, path: str) -> Object:
    """Read a history file's first line; empty if the file does not start as a snapshot does."""
    first = next(read_objects(stream(root / path), path), None)
    return metadata_in(first.value) if isinstance(first, Record) else {}


def metadata_in(line: Object) -> Object:
    metadata = as_object(line.get("_metadata"))
    return metadata if line.get("_type") == "metadata" and as_text(metadata.get("session_id")) else {}


def _holds_sessions(root: Path) -> bool:
    return (root / HISTORY).is_dir() or (root / CHECKPOINTS).is_dir() or any(walk(root, SESSIONS, is_events, 1))


def _archive_folders(home: Path, environ: Mapping[str, str]) -> list[Path]:
    if configured := environ.get("VT_SESSION_DIR"):
        return [Path(configured)]
    return [
        Path(environ.get("XDG_STATE_HOME") or home / ".local/state") / "vtcode/sessions",
        home / "Library/Application Support/com.vinhnx.vtcode/state/sessions",
        home / SESSIONS,
    ]


def _archives(home: Path, environ: Mapping[str, str]) -> Iterator[tuple[Path, Entry]]:
    for folder in _archive_folders(home, environ):
        entries = walk(folder, "", lambda name: name.endswith(".json"), 0)
        yield from ((folder, entry) for entry in entries if not entry.fault)
