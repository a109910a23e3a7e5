"""Where tinycortex keeps its turns, and which session a turn belongs to."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from posixpath import basename

from apps.lib.errors import Refusal
from apps.stores.formats.tinycortex.turns import Dialect, Turn, decode_turn
from apps.stores.reading.files import read_document
from apps.stores.reading.jsonl import Damaged
from apps.stores.reading.listing import Entry, above, first_files, peek, walk

EPISODIC = "memory_tree/content/episodic"

_TURN_FILE = re.compile(r"(?:^|/)([0-9]+)\.md\Z")
_TURN_START = re.compile(rb"---\r?\nsession_id:")


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    """List OpenHuman's workspaces. The library has no place of its own."""
    if configured := environ.get("OPENHUMAN_WORKSPACE"):
        return [Path(configured), Path(configured) / "workspace"]
    return sorted(home.glob(".openhuman/users/*/workspace")) + sorted(home.glob(".openhuman-staging/users/*/workspace"))


def find_root(folder: Path) -> Path | None:
    for root in (folder, above(folder, "memory_tree", levels=3)):
        if root and os.path.isdir(root / EPISODIC):
            return root
    # Turns that someone copied out of their workspace.
    if not any(_TURN_START.match(peek(path, 64)) for path in first_files(folder, _TURN_FILE.search, count=10)):
        return None
    return folder.parent if folder.parent.name == "episodic" else folder


def sessions_folder(root: Path) -> str:
    """Name the folder of sessions; empty where the turns were copied out of their workspace."""
    is_copy = not os.path.isdir(root / EPISODIC) and any(walk(root, "", _TURN_FILE.search, depth=1))
    return "" if is_copy else EPISODIC


def list_files(root: Path) -> Iterator[Entry]:
    return walk(root, sessions_folder(root), _TURN_FILE.search, depth=1)


def lists(path: str) -> bool:
    return folder_of(folder_of(path)) == EPISODIC and bool(_TURN_FILE.search(path))


def turn_paths(root: Path, folder: str) -> list[str]:
    """List one folder's turns, by number."""
    try:
        names = os.listdir(root / folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise Refusal(f"{folder} cannot be read: {error.strerror}.") from None
    return sorted((f"{folder}/{name}" for name in names if _TURN_FILE.search(name)), key=number_of)


def folder_name(session_id: str, dialect: Dialect) -> str:
    name = re.sub(r"[^\w-]", "_", session_id)
    if dialect is Dialect.PLAIN or (name and name == session_id):
        return name
    return f"{name}-{hashlib.sha256(session_id.encode()).hexdigest()[:12]}"


def unit_of(root: Path, path: str) -> str | None:
    """Name a turn's session, with a prefix because it may have any id, that of the shared unit included."""
    try:
        turn, _ = decode_turn(read_document(root / path))
    except (Damaged, OSError):
        return None
    return f"session:{session_of(turn, path)}"


def session_of(turn: Turn, path: str) -> str:
    return turn.session_id or basename(folder_of(path)) or "unknown"


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def number_of(path: str) -> int:
    return int(basename(path).removesuffix(".md"))


def in_order(turns: Mapping[str, Turn]) -> list[str]:
    """Sort a session's paths. An upgrade starts a second folder, numbered from 0 again, so older folders go first."""
    began: dict[str, int] = {}
    for path, turn in turns.items():
        if turn.timestamp_ms:
            began[folder_of(path)] = min(turn.timestamp_ms, began.get(folder_of(path), turn.timestamp_ms))
    return sorted(turns, key=lambda path: (began.get(folder_of(path), 0), folder_of(path), number_of(path), path))
