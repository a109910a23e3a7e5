"""ATIF has no place of its own. A store is a folder of trajectories, or of runs: folders with a trajectory.json."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from apps.lib.disk import stamp_of
from apps.stores.reading.files import read_document
from apps.stores.reading.jsonl import Damaged, decode
from apps.stores.reading.listing import PEEK_BYTES, Entry, peek, walk
from apps.stores.reading.values import as_text

MAIN_FILES = ("trajectory.json", "agent/trajectory.json")
RUN_DEPTH = 2  # How far below a run its other trajectories are looked for.
LOOKED_AT = 200  # Files or folders, when recognising one folder.

_MARK = re.compile(rb'"schema_version"\s*:\s*"ATIF-')


class Ids(msgspec.Struct):
    session_id: Any = None
    trajectory_id: Any = None


def find_root(folder: Path) -> Path | None:
    runs = (_is_run(folder / name) for name in ["", *_subfolders(folder)[:LOOKED_AT]])
    return folder if any(runs) or _holds_trajectories(folder) else None


def list_files(root: Path) -> Iterator[Entry]:
    if _main_file(root):
        yield from _run_files(root, "")
        return
    yield from walk(root, "", _is_json, depth=0)
    for name in _subfolders(root):
        yield from _run_files(root, name)


def unit_of(root: Path, path: str) -> str | None:
    """Subagents and continuations share their run's folder or its session id, and are read together."""
    if not is_trajectory(root / path):
        return None
    main = _main_file(root / path.partition("/")[0]) if "/" in path else None
    main = main or _main_file(root) or root / path
    try:
        ids = decode(read_document(main), msgspec.json.Decoder(Ids).decode)
    except (Damaged, OSError):
        return None
    return as_text(ids.session_id) or as_text(ids.trajectory_id) or main.relative_to(root).as_posix()


def is_trajectory(path: Path) -> bool:
    is_likely = "traj" in path.name or "atif" in path.name
    return bool(_MARK.search(peek(path, PEEK_BYTES if is_likely else 16_384)))


def _is_json(path: str) -> bool:
    return path.endswith(".json")


def _main_file(folder: Path) -> Path | None:
    return next((folder / name for name in MAIN_FILES if os.path.isfile(folder / name)), None)


def _is_run(folder: Path) -> bool:
    return bool((main := _main_file(folder)) and is_trajectory(main))


def _holds_trajectories(folder: Path) -> bool:
    return any(is_trajectory(folder / entry.path) for entry in islice(walk(folder, "", _is_json, 0), LOOKED_AT))


def _run_files(root: Path, run: str) -> Iterator[Entry]:
    """The main file decides the unit of all the others, so they change with it."""
    try:
        main_stamp = stamp_of(main.stat()) if (main := _main_file(root / run)) else ""
    except OSError:
        return
    for entry in walk(root, run, _is_json, RUN_DEPTH) if main_stamp else ():
        yield entry._replace(stamp=entry.stamp and f"{entry.stamp} {main_stamp}")


def _subfolders(folder: Path) -> list[str]:
    try:
        with os.scandir(folder) as scan:
            return sorted(child.name for child in scan if child.is_dir(follow_symlinks=False))
    except OSError:
        return []
