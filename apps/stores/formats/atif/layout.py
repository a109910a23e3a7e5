"""ATIF has no place of its own. A store is a folder of trajectories, or of runs: folders with a trajectory.json."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from apps.lib.disk import stamp_of
from apps.stores.reading.listing import PEEK_BYTES, Entry, first_files, peek, peek_object, subfolders, walk
from apps.stores.reading.values import as_text

MAIN_FILES = ("trajectory.json", "agent/trajectory.json")
RUN_DEPTH = 2  # How far below a run its other trajectories are looked for.
LOOKED_AT = 200  # Files or folders, when recognising one folder.

_MARK = re.compile(rb'"schema_version"\s*:\s*"ATIF-')


def find_root(folder: Path) -> Path | None:
    runs = [folder / name for name in ["", *subfolders(folder)[:LOOKED_AT]]]
    candidates = chain(filter(None, map(_main_file, runs)), first_files(folder, _is_json, count=LOOKED_AT))
    return folder if any(map(is_trajectory, candidates)) else None


def list_files(root: Path) -> Iterator[Entry]:
    if _main_file(root):
        yield from _run_files(root, "")
        return
    yield from walk(root, "", _is_json, depth=0)
    for name in subfolders(root):
        yield from _run_files(root, name)


def unit_of(root: Path, path: str) -> str | None:
    """Name a trajectory's run. Subagents and continuations share its folder or its id, and are read together."""
    if not is_trajectory(root / path):
        return None
    run, _, _ = path.partition("/")
    main = _main_file(root / run) or _main_file(root) or root / path
    fields = peek_object(main)
    if fields is None:
        return None
    recorded_id = as_text(fields.get("session_id")) or as_text(fields.get("trajectory_id"))
    return recorded_id or main.relative_to(root).as_posix()


def is_trajectory(path: Path) -> bool:
    is_likely = "traj" in path.name or "atif" in path.name
    return bool(_MARK.search(peek(path, PEEK_BYTES if is_likely else 16_384)))


def _is_json(path: str) -> bool:
    return path.endswith(".json")


def _main_file(folder: Path) -> Path | None:
    return next((folder / name for name in MAIN_FILES if os.path.isfile(folder / name)), None)


def _run_files(root: Path, run: str) -> Iterator[Entry]:
    """List a run's files. The main one decides the unit of all the others, so their stamps include its own."""
    main = _main_file(root / run)
    if not main:
        return
    with suppress(OSError):
        main_stamp = stamp_of(main.stat())
        for entry in walk(root, run, _is_json, RUN_DEPTH):
            yield entry._replace(stamp=f"{entry.stamp} {main_stamp}") if entry.stamp else entry
