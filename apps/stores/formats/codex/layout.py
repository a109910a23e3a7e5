"""Where Codex keeps a thread's files, and what else a reading of them depends on."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from posixpath import basename
from typing import NamedTuple

from apps.lib.disk import open_regular
from apps.lib.hashing import digest
from apps.stores.agent_configs import is_in_a_home
from apps.stores.format import Unit
from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object, first_objects
from apps.stores.reading.listing import PEEK_BYTES, Entry, above, first_files, holds_any, peek, walk
from apps.stores.reading.values import as_object, as_text, as_time
from apps.stores.records import Problem

FOLDERS = ("sessions", "archived_sessions")
INDEX = "session_index.jsonl"
ORIGINAL = "#original"  # Follows a fork's path, and stands for the thread that it was copied from.

_ROLLOUT = re.compile(r"(?:^|/)rollout-(?:[\d-]{10}T[\d-]{8}-)?([^/_]*)[^/]*\.jsonl(?:\.zst)?$")
_SERVERS = re.compile(rb"^\s*\[mcp_servers[.\]]", re.MULTILINE)
_TIMESTAMP = re.compile(rb'^\{"timestamp": ?"([^"]+)"', re.MULTILINE)
_ZSTD_MARK = b"\x28\xb5\x2f\xfd"


class Header(NamedTuple):
    thread: str
    replays: str  # The thread whose lines were copied in, if the file does not say where the copy ends.
    created_at: int


def default_places(home: Path, environ: Mapping[str, str]) -> list[Path]:
    return [Path(environ.get("CODEX_HOME") or home / ".codex")]


def find_root(folder: Path) -> Path | None:
    if any(_holds_rollouts(folder / name, depth=3) for name in FOLDERS) or _holds_configs(folder):
        return folder
    root = above(folder, FOLDERS[0], levels=3) or above(folder, FOLDERS[1], levels=3)
    if root and _holds_rollouts(folder, depth=3):
        return root
    # Rollouts that someone copied out of their store.
    return folder if _holds_rollouts(folder, depth=0) else None


def list_files(root: Path) -> Iterator[Entry]:
    entries = list(_rollouts(root))
    yield from entries
    headers = {entry: _header(root, entry) for entry in entries if not entry.fault}
    threads = {header.thread: entry for entry, header in sorted(headers.items())}
    for entry, header in headers.items():
        if original := threads.get(header.replays):
            # Once the original has been written past the time of the fork, nothing it gains was copied.
            is_complete = _last_time(root, original) >= header.created_at
            yield Entry(entry.path + ORIGINAL, "complete" if is_complete else original.stamp)
    titles, faults = _index(root)
    yield from faults
    for thread, title in titles.items():
        yield Entry(f"{INDEX}#{thread}", f"0:{digest(title.encode())}")


def lists(path: str) -> bool:
    return path.partition("/")[0] in FOLDERS and bool(_ROLLOUT.search(path))


def unit_of(root: Path, path: str) -> str | None:
    if path.startswith(f"{INDEX}#"):
        return path.partition("#")[2]
    return _read_header(root, path.removesuffix(ORIGINAL)).thread or None


def rollouts_of(unit: Unit) -> list[str]:
    """List a thread's files in the order they were begun. Of one file's copies, the live and plain one is read."""
    best: dict[str, str] = {}
    for paths in (unit.present, unit.vanished):
        for path in sorted(paths, key=lambda path: (path.startswith(FOLDERS[1]), path.endswith(".zst"))):
            if _ROLLOUT.search(path):
                best.setdefault(basename(path).removesuffix(".zst"), path)
    return [best[name] for name in sorted(best)]


def find_thread(root: Path, thread: str) -> list[str]:
    return [entry.path for entry in _rollouts(root) if not entry.fault and _header(root, entry).thread == thread]


def indexed_title(root: Path, thread: str) -> bytes | None:
    titles, _ = _index(root)
    return titles[thread].encode() if thread in titles else None


def meta_of(line: Object) -> Object:
    """Return the description of a thread, if this line is one. The oldest files have it without an envelope."""
    if line.get("type") == "session_meta":
        return as_object(line.get("payload"))
    is_bare = "type" not in line and "id" in line and "timestamp" in line
    return line if is_bare else {}


def replayed_thread(meta: Object) -> str:
    says_where = meta.get("history_base") or meta.get("subagent_history_start_ordinal") is not None
    return "" if says_where else as_text(meta.get("forked_from_id"))


def _rollouts(root: Path) -> Iterator[Entry]:
    yield from walk(root, "", _ROLLOUT.search, depth=0)
    for folder in FOLDERS:
        yield from walk(root, folder, _ROLLOUT.search)


@lru_cache(maxsize=100_000)
def _header(root: Path, entry: Entry) -> Header:
    return _read_header(root, entry.path)


def _read_header(root: Path, path: str) -> Header:
    meta = _meta_at(peek(root / path))
    name = _ROLLOUT.search(path)
    thread_in_name = name[1] if name else ""
    thread = as_text(meta.get("id")) or thread_in_name
    return Header(thread, replayed_thread(meta), as_time(meta.get("timestamp")) or 0)


@lru_cache(maxsize=10_000)
def _last_time(root: Path, entry: Entry) -> int:
    try:
        with open_regular(root / entry.path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - PEEK_BYTES))
            times = _TIMESTAMP.findall(file.read())
        return as_time(times[-1].decode(errors="replace")) or 0
    except (OSError, IndexError):
        return 0


def _index(root: Path) -> tuple[dict[str, str], list[Entry]]:
    """Return the threads' titles, and the index's faults."""
    listed = [entry for entry in walk(root, "", lambda path: path == INDEX, depth=0) if entry.path == INDEX]
    if not listed or listed[0].fault:
        return {}, listed
    try:
        return _read_index(root, listed[0].stamp)
    except OSError as error:
        return {}, [Entry(INDEX, "", f"it cannot be read ({error.strerror})")]


@lru_cache(maxsize=16)
def _read_index(root: Path, stamp: str) -> tuple[dict[str, str], list[Entry]]:
    titles = {}
    problems: list[Problem] = []
    for line, _ in Files(root).objects(INDEX, problems):
        thread = as_text(line.get("id"))
        if thread and thread.isprintable():
            titles[thread] = as_text(line.get("thread_name"))
    return titles, [Entry(f"{INDEX}#line {each.line}", "", each.cause) for each in problems if not each.cut_short]


def _holds_rollouts(folder: Path, depth: int) -> bool:
    starts = map(peek, first_files(folder, _ROLLOUT.search, depth))
    return any(start.startswith(_ZSTD_MARK) or _meta_at(start) for start in starts)


def _meta_at(start: bytes) -> Object:
    return meta_of(next(first_objects(start, 1), {}))


def _holds_configs(folder: Path) -> bool:
    """Whether this is a store with no sessions yet. A project's .codex has the same configs, and is none."""
    if folder.name == ".codex":
        is_in_use = holds_any(folder, "auth.json", "history.jsonl") or is_in_a_home(folder, default_places)
        return is_in_use and holds_any(folder, "config.toml", "skills")
    return not folder.name.startswith(".") and bool(_SERVERS.search(peek(folder / "config.toml")))
