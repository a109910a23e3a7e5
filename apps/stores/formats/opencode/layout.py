"""Where OpenCode keeps its sessions. Each is listed as FILE#SESSION, a part of its database or of `storage`."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from apps.stores.formats.opencode import database, storage
from apps.stores.reading.listing import Entry, above, walk

_DATABASE = re.compile(r"opencode(?:-[^/#]+)?\.db")


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    root = Path(environ.get("XDG_DATA_HOME") or home / ".local" / "share") / "opencode"
    return [root, (root / environ["OPENCODE_DB"]).parent] if environ.get("OPENCODE_DB") else [root]


def find_root(folder: Path) -> Path | None:
    if any(not entry.fault and database.is_opencode(folder / entry.path) for entry in _databases(folder)):
        return folder
    root = above(folder, "storage", levels=2) or folder
    return root if storage.holds_sessions(root) else None


def list_files(root: Path) -> Iterator[Entry]:
    migrated: set[str] = set()
    for file in _databases(root):
        entries = [file] if file.fault else database.list_sessions(root, file.path)
        migrated.update(unit_of(root, entry.path) for entry in entries)
        yield from entries
    yield from storage.list_sessions(root, without=migrated)


def unit_of(root: Path, path: str) -> str:
    return path.rpartition("#")[2]


def _databases(root: Path) -> Iterator[Entry]:
    configured = Path(os.environ.get("OPENCODE_DB", "")).name
    return walk(root, "", lambda name: name == configured or _DATABASE.fullmatch(name), depth=0)
