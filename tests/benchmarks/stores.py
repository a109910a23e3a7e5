"""Each of the five stores at size, and one very long session in every format."""

import os
import re
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from tests.benchmarks.measuring import import_measured, median_ms, print_table, serving, size_mb
from tests.support import growing
from tests.support.desk import Desk

APPENDS = 5
HEADS = ("Files, MB", "Cold import, s", "Peak memory, MB", "Stored, MB", "No-change sync, ms", "Append to visible, ms")


@dataclass
class Store:
    label: str
    write: Callable
    turns: int  # In each session.
    sessions: int = 1
    turns_per_append: int = 1

    def files(self, session, turns):
        return self.write(turns, f"crab_user_{session + 1}")


_snapshots = partial(growing.vtcode, checkpoints=False)
_PER_SNAPSHOT = growing.TURNS_PER_SNAPSHOT

STORES = [
    Store("arc-llama, 10,000 chats", growing.arc_llama, turns=4, sessions=10_000),
    Store("tinycortex, 100,000 turn files", growing.tinycortex, turns=50, sessions=1_000),
    Store("crabtalk, 100,800 step files", growing.crabtalk, turns=16, sessions=900),
    Store("VT Code, 500 snapshots", _snapshots, turns=500 * _PER_SNAPSHOT, turns_per_append=_PER_SNAPSHOT),
    Store("tinyagents, a thread of 1,000 checkpoints", growing.tinyagents, turns=250),
    Store("tinyagents, a thread of 2,000 checkpoints", growing.tinyagents, turns=500),
    Store("arc-llama, a chat of 21,000 steps", growing.arc_llama, turns=7_000),
    Store("tinycortex, a session of 14,000 files", growing.tinycortex, turns=7_000),
    Store("crabtalk, a session of 21,000 files", growing.crabtalk, turns=3_000),
    Store("VT Code, a session of 2,000 checkpoints and its log", growing.vtcode, turns=2_000),
    Store("Claude Code, a session of 21,000 steps", growing.claude_code, turns=7_000),
    Store("Codex, a session of 21,000 steps", growing.codex, turns=7_000),
    Store("Gemini CLI, a session of 21,000 steps", growing.gemini_cli, turns=7_000),
    Store("OpenCode, a session of 21,000 steps", growing.opencode, turns=7_000),
    Store("ATIF, a trajectory of 21,000 steps", growing.atif, turns=7_000),
]


def run(work, scratch):
    """BENCH_STORES, a regular expression, picks rows by their labels."""
    chosen = [store for store in STORES if re.search(os.environ.get("BENCH_STORES", ""), store.label)]
    print_table(("Store", *HEADS), (measure(store, generated(store, work), scratch) for store in chosen))


def generated(store, work):
    """Kept for the next run. One that an interrupted run may have left half written is made again."""
    root = work / "stores" / re.sub(r"\W+", "-", store.label.replace(",", "")).lower()
    if not _seal_of(root).exists():
        shutil.rmtree(root, ignore_errors=True)
        for session in range(store.sessions):
            growing.grow(root, store.files(session, range(store.turns)))
        _seal_of(root).touch()
    return root


def measure(store, root, scratch):
    desk = Desk(scratch / root.name)
    cold = import_measured(desk, root)
    figures = [size_mb(root), cold.seconds, cold.peak_mb, size_mb(desk.data)]
    starts = [store.turns + number * store.turns_per_append for number in range(APPENDS)]
    appends = {turn: list(store.files(0, range(turn, turn + store.turns_per_append))) for turn in starts}
    with _restoring(root, {path for files in appends.values() for path, _ in files}), serving(desk) as (_, client):
        assert client.get("/api/v1/problems").json()["items"] == []
        figures.append(median_ms(lambda: client.post("/api/v1/sync"), 3))
        figures.append(statistics.median(_visible_ms(client, root, *append) for append in appends.items()))
    shutil.rmtree(desk.data)
    return store.label, *figures


def _visible_ms(client, root, turn, files):
    """From the end of writing a turn until a search finds its prompt."""
    time.sleep(0.3)
    growing.grow(root, files)
    started = time.perf_counter()
    while not client.get("/api/v1/search", params={"q": f"order{turn}x"}).json()["items"]:
        assert time.perf_counter() < started + 60, f"Turn {turn} never arrived in {root}"
        time.sleep(0.02)
    return (time.perf_counter() - started) * 1000


@contextmanager
def _restoring(root, paths):
    """Afterwards these files are as they were generated."""
    existing = [root / path for path in paths if (root / path).exists()]
    sizes = {path: path.stat().st_size for path in existing if path.suffix == ".jsonl"}
    contents = {path: path.read_bytes() for path in existing if path not in sizes}
    _seal_of(root).unlink()
    yield
    for path in (root / path for path in paths):
        if path in sizes:
            os.truncate(path, sizes[path])
        elif path in contents:
            path.write_bytes(contents[path])
        else:
            path.unlink()
    _seal_of(root).touch()


def _seal_of(root):
    return root.with_name(f"{root.name}.complete")
