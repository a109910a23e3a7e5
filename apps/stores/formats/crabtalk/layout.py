"""Where crabtalk keeps its sessions, and how it names them."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from posixpath import basename

from apps.stores.format import SHARED
from apps.stores.formats.crabtalk import memory
from apps.stores.reading.jsonl import first_objects
from apps.stores.reading.listing import Entry, above, holds_any, peek, walk
from apps.stores.reading.values import as_text

SESSIONS = "sessions"
META = "meta"
LOG_STORE = "store.crmem"
SCAFFOLD = ("local/agents", "local/skills", SESSIONS)
HEAD_BYTES = 16 * 1024

_SESSION_FILE = re.compile(r"sessions/(?:[^/]+/(?:meta|step-[0-9]+)|[^/]+\.jsonl)")
_SETTINGS_TABLE = re.compile(rb"^\s*\[+\s*(?:agents|mcps)\s*[.\]]", re.MULTILINE)
_CONFIG_TABLE = re.compile(rb"^\s*\[\s*(?:provider\.|llm\s*\])", re.MULTILINE)


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    """List both places: releases ignore the variable, so the fixed one counts even when it is set."""
    return [Path(place) for place in (environ.get("CRABTALK_HOME"), home / ".crabtalk") if place]


def find_root(folder: Path) -> Path | None:
    parents = [above(folder, name, levels=2) for name in (SESSIONS, "local", "agents")]
    return next((root for root in [folder, *parents] if root and _is_store(root)), None)


def list_files(root: Path) -> Iterator[Entry]:
    for entry in walk(root, "", lambda name: name in (memory.FILE, LOG_STORE), depth=0):
        if entry.path == LOG_STORE:
            yield Entry(LOG_STORE, "", "this layout, from crabtalk builds since 18 August 2026, is not supported")
        else:
            yield entry
    yield from session_files(root, SESSIONS)


def session_files(root: Path, folder: str) -> Iterator[Entry]:
    return walk(root, folder, lists, depth=1)


def lists(path: str) -> bool:
    return ".tmp" not in path and bool(_SESSION_FILE.fullmatch(path))


def unit_of(root: Path, path: str) -> str:
    if path == memory.FILE:
        return SHARED
    name = path.split("/")[1]
    if not is_log(path):
        return name
    # A log is renamed when it gets a title. Its id is the name it had before.
    meta = next(first_objects(peek(root / path, HEAD_BYTES), 1), {})
    sender = re.escape(slug(as_text(meta["created_by"]))) if "created_by" in meta else "[^_]*"
    untitled = re.fullmatch(rf"(.+?_{sender}_[0-9]+)(?:_[^_]*)?\.jsonl", name)
    return f"{untitled[1]}.jsonl" if untitled else name


def is_log(path: str) -> bool:
    """Whether this is a whole session in one file, as 0.0.13 to 0.0.20 wrote it."""
    return path.endswith(".jsonl")


def step_number(path: str) -> int | None:
    name = basename(path)
    return int(name.removeprefix("step-")) if name.startswith("step-") and not is_log(name) else None


def step_paths(paths: Iterable[str]) -> list[str]:
    steps = [path for path in paths if step_number(path) is not None]
    return sorted(steps, key=lambda path: (step_number(path), path))


def slug(name: str) -> str:
    """Spell a name as it is in a file's name. Only ASCII letters are lower-cased."""
    return "-".join(re.findall(r"[^\W_]+", name)).encode().lower().decode()


def _is_store(root: Path) -> bool:
    return (
        _holds_sessions(root)
        or bool(_SETTINGS_TABLE.search(peek(root / "local" / "settings.toml", HEAD_BYTES)))
        or any(peek(root / name, len(memory.MAGIC)) == memory.MAGIC for name in (memory.FILE, LOG_STORE))
        or all(os.path.isdir(root / folder) for folder in SCAFFOLD)
        or _is_configured(root)
    )


def _is_configured(root: Path) -> bool:
    if root.name == ".crabtalk":
        return holds_any(root, "config.toml", "local", SESSIONS)
    has_local = holds_any(root / "local", "settings.toml", "skills", "agents")
    return has_local and bool(_CONFIG_TABLE.search(peek(root / "config.toml", HEAD_BYTES)))


def _holds_sessions(root: Path) -> bool:
    for entry in islice(session_files(root, SESSIONS), 20):
        if entry.fault:
            continue
        if is_log(entry.path):
            head = peek(root / entry.path, HEAD_BYTES)
        else:
            head = peek((root / entry.path).with_name(META), HEAD_BYTES).replace(b"\n", b" ")
        meta = next(first_objects(head, 1), {})
        if {"agent", "created_by", "created_at"} <= meta.keys():
            return True
    return False
