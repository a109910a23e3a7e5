import subprocess
import sys

from tests.support import growing

# In a process of its own, whose heap has no gaps from other tests to fill.
PEAK_GROWTH = """
import re, sys
from pathlib import Path
from apps.stores.format import Unit
from apps.sync.units import read_unit

def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024

paths, before = (sys.argv[2],), peak()
[session] = read_unit("tinyagents", Path(sys.argv[1]), Unit("long", paths, (), paths, None)).sessions
print(len(session.checkpoints), peak() - before)
"""


def test_reading_ever_longer_lines_takes_little_more_memory_than_the_file(tmp_path):
    growing.grow(tmp_path, growing.tinyagents(range(200)))
    [path] = tmp_path.rglob("*.jsonl")

    command = [sys.executable, "-c", PEAK_GROWTH, tmp_path, path.relative_to(tmp_path)]
    checkpoints, growth = map(int, subprocess.check_output(command).split())

    assert checkpoints == 800
    assert growth < 1.5 * path.stat().st_size
