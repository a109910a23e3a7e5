"""Stores at size, and what one more turn costs as a session of each format grows."""

import os
import re
import shutil
import statistics
import time
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import psutil

from apps.stores.registry import FORMATS
from tests.benchmarks.measuring import import_measured, median_ms, print_table, serving, size_mb
from tests.formats.vtcode import writer as vtcode_writer
from tests.formats.writers import writer_of
from tests.support import growing
from tests.support.desk import Desk

APPENDS = 5
TURNS_PER_SNAPSHOT = 20
LENGTHS = (100, 300, 1_000, 7_000)  # In turns of three steps.
MOST_TURNS = {"tinyagents": 300}  # Its file grows with the square of the turns, and is over 100 MB by then.
HEADS = ("Files, MB", "Cold import, s", "Peak memory, MB", "Stored, MB", "No-change sync, ms", "Append to visible, ms")


@dataclass
class Store:
    label: str
    write: Callable
    turns: int  # In each session.
    sessions: int = 1

    def files(self, session, turns):
        return growing.changes(self.write, turns, f"crab_user_{session + 1}")


def _writer(kind):
    return writer_of(kind).files


_snapshots = partial(vtcode_writer.snapshots, compact_every=TURNS_PER_SNAPSHOT)
_checkpoints = partial(vtcode_writer.with_logs, compact_every=TURNS_PER_SNAPSHOT)

STORES = [
    Store("arc-llama, 10,000 chats", _writer("arc-llama"), turns=4, sessions=10_000),
    Store("tinycortex, 100,000 turn files", _writer("tinycortex"), turns=50, sessions=1_000),
    Store("crabtalk, 100,800 step files", _writer("crabtalk"), turns=16, sessions=900),
    Store("VT Code, 500 snapshots", _snapshots, turns=500 * TURNS_PER_SNAPSHOT),
    Store("tinyagents, a thread of 1,000 checkpoints", _writer("tinyagents"), turns=250),
    Store("tinyagents, a thread of 2,000 checkpoints", _writer("tinyagents"), turns=500),
    Store("arc-llama, a chat of 21,000 steps", _writer("arc-llama"), turns=7_000),
    Store("tinycortex, a session of 14,000 files", _writer("tinycortex"), turns=7_000),
    Store("crabtalk, a session of 21,000 files", _writer("crabtalk"), turns=3_000),
    Store("VT Code, a session of 2,000 checkpoints and its log", _checkpoints, turns=2_000),
    Store("Claude Code, a session of 21,000 steps", _writer("claude-code"), turns=7_000),
    Store("Codex, a session of 21,000 steps", _writer("codex"), turns=7_000),
    Store("Gemini CLI, a session of 21,000 steps", _writer("gemini-cli"), turns=7_000),
    Store("OpenCode, a session of 21,000 steps", _writer("opencode"), turns=7_000),
    Store("ATIF, a trajectory of 21,000 steps", _writer("atif"), turns=7_000),
]


def run(work, scratch):
    """BENCH_STORES, a regular expression, picks rows by their labels."""
    wanted = re.compile(os.environ.get("BENCH_STORES", "")).search
    stores = [store for store in STORES if wanted(store.label)]
    print_table(("Store", *HEADS), (measure(store, generated(store, work), scratch) for store in stores))
    formats = [each for each in FORMATS.values() if each.has_sessions and wanted(f"{each.label}, growing")]
    heads = [f"{turns:,} turns, ms" for turns in LENGTHS]
    print_table(("Format", "Reads", *heads), (measure_growth(each, scratch) for each in formats))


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
    appends = {}
    if store.sessions > 1:  # `measure_growth` covers long sessions.
        appends = {turn: store.files(0, [turn]) for turn in range(store.turns, store.turns + APPENDS)}
    with _restoring(root, {path for files in appends.values() for path, _ in files}), serving(desk) as (_, client):
        assert client.get("/api/v1/problems").json()["items"] == []
        figures.append(median_ms(lambda: client.post("/api/v1/sync"), 3))
        waits = [_visible_ms(client, root, turn, files) for turn, files in appends.items()]
    shutil.rmtree(desk.data)
    return store.label, *figures, statistics.median(waits) if waits else ""


def measure_growth(store_format, scratch):
    """Shows whether a format's sessions need `Format.resumes` to take a new turn within a second."""
    write = _checkpoints if store_format.kind == "vtcode" else _writer(store_format.kind)
    figures = []
    for turns in LENGTHS:
        is_possible = turns <= MOST_TURNS.get(store_format.kind, turns)
        figures.append(_append_cpu_ms(Store("", write, turns), scratch / "growing") if is_possible else "")
    return store_format.label, "The end" if store_format.resumes else "Whole", *figures


def _append_cpu_ms(store, folder):
    """The server's processor time from the writing of one more turn to the end of a sync."""
    root = folder / "store"
    growing.grow(root, store.files(0, range(store.turns)))
    desk = Desk(folder / "desk")
    desk.run("import", root)
    spent = []
    with serving(desk) as (server, client):
        process = psutil.Process(server.pid)
        client.post("/api/v1/sync")
        for turn in range(store.turns, store.turns + APPENDS):
            files = store.files(0, [turn])
            before = sum(process.cpu_times())
            growing.grow(root, files)
            client.post("/api/v1/sync")
            spent.append(sum(process.cpu_times()) - before)
        [session] = client.get("/api/v1/sessions").json()["items"]
        assert session["prompts"] == store.turns + APPENDS
    shutil.rmtree(folder)
    return statistics.median(spent) * 1000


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
