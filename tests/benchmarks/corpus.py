"""The synthetic Claude Code store, and an agent that keeps writing to it."""

import json
import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime

from tests.formats.claude_code.writer import Transcript

APPENDS = 60
SECONDS_BETWEEN_APPENDS = 0.5


def corpus(work, sessions):
    """Returns its folder and its expected figures. It is made once and kept."""
    folder = work / f"corpus-{sessions}"
    if not (folder / "expected.json").exists():
        command = ["-m", "tests.support.make_corpus", str(folder), "--sessions", str(sessions), "--giant", "20000"]
        subprocess.run([sys.executable, *command], check=True, stdout=sys.stderr)
    expected = json.loads((folder / "expected.json").read_text())
    size = sum(len(path.read_bytes()) for path in folder.rglob("*.jsonl"))  # This also warms the file cache.
    assert size == expected["bytes"], f"A run that was cut short has changed {folder}. Delete it."
    return folder, expected


@contextmanager
def _appending(path):
    size, status = path.stat().st_size, path.stat()
    transcript = Transcript(path.parents[2], path.stem, start=datetime.now(UTC))
    transcript.path = path
    transcript.last_uuid = json.loads(path.read_bytes()[-200_000:].splitlines()[-1])["uuid"]
    try:
        yield transcript
    finally:
        with path.open("r+b") as file:
            file.truncate(size)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def append_to_visible_ms(path, newest_text):
    """The median wait, under steady writes, until `newest_text()` holds a line that was appended."""
    waits, written = [], {}
    with _appending(path) as transcript:
        due, deadline = time.perf_counter(), time.perf_counter() + 300
        while len(waits) < APPENDS:
            assert time.perf_counter() < deadline, "The appended lines never arrived"
            if time.perf_counter() >= due and (number := len(waits) + len(written)) < APPENDS:
                transcript.prompt(f"appended{number}x")
                written[f"appended{number}x"], due = time.perf_counter(), due + SECONDS_BETWEEN_APPENDS
            text = newest_text()
            waits += [time.perf_counter() - written.pop(word) for word in list(written) if word in text]
            time.sleep(0.03)
    return statistics.median(waits) * 1000
