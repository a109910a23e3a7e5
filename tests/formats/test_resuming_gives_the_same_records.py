"""A reading that resumes gives what a whole one gives, after every single line or file, in any order."""

import dataclasses
import random
import shutil
from collections import defaultdict

import pytest
from msgspec.structs import replace

from apps.lib.packing import unpack
from apps.stores.format import SHARED, Unit
from apps.stores.reading import resuming
from apps.stores.reading.files import Files, Kept
from apps.stores.registry import FORMATS
from tests.formats.writers import with_resuming
from tests.support import growing
from tests.support.samples import sample_path
from tests.support.stores import append

pytestmark = with_resuming


@pytest.fixture(autouse=True)
def _resume_the_shortest_session(monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)


class Follower:
    """Reads one unit again and again as sync would, and joins each tail to what it had."""

    def __init__(self, kind, root, key):
        self.format, self.root, self.key = FORMATS[kind], root, key
        self.paths, self.archive, self.last, self.resumed = set(), {}, None, 0

    def check(self, changed):
        self.paths |= changed
        unit = Unit(self.key, tuple(sorted(self.paths)), changed=frozenset(changed))
        whole, files = self.format.read(unit, Files(self.root, self.archive)), Files(self.root, self.archive)
        try:
            reading = self.format.read(dataclasses.replace(unit, resume=self.last and self.last.resume), files)
        except resuming.NeedsEarlierLines:
            reading = self.format.read(unit, files)
        if reading.resumed:
            reading.sessions = [self._joined(reading)]
            self.resumed += 1
        assert reading.sessions == whole.sessions
        self.last = reading
        self._keep(files)

    def _joined(self, reading):
        [earlier], [tail], point = self.last.sessions, reading.sessions, reading.resumed
        checkpoints = {each.key: each for each in (*earlier.checkpoints, *tail.checkpoints)}
        return replace(
            tail,
            steps=earlier.steps[: point.steps] + tail.steps,
            requests=[each for each in earlier.requests if each not in point.requests] + tail.requests,
            checkpoints=list(checkpoints.values()),
            anchors=list(dict.fromkeys(earlier.anchors + tail.anchors)),
        )

    def _keep(self, files):
        for path, copy in files.copies.items():
            kept = self.archive[path].blocks(0) if copy.extends else ()
            data = b"".join([*kept, *(unpack(chunk) for _, chunk in copy.chunks)])
            self.archive[path] = Kept(copy.size, copy.checksum, lambda start, data=data: iter([data[start:]]))


def pieces_of(path, data, rng, disorder):
    """Lines, of which some are cut in two, repeated, left out or late."""
    if not path.endswith(".jsonl"):
        return [data]
    first, *lines = data.splitlines(keepends=True) or [b""]
    places = [(n + rng.expovariate(0.3) * (rng.random() < disorder), line) for n, line in enumerate(lines)]
    places += [(n + rng.randint(0, 9), line) for n, line in enumerate(lines) if rng.random() < disorder / 2]
    lines = [first, *(line for _, line in sorted(places) if rng.random() >= disorder / 2)]
    cuts = (rng.randint(0, len(line) * 6) for line in lines)
    return [piece for line, cut in zip(lines, cuts, strict=True) for piece in (line[:cut], line[cut:]) if piece]


def follow(kind, written, root, rng, disorder):
    """Write the store at `written` anew, a piece at a time. Returns how many readings resumed."""
    store_format, units = FORMATS[kind], defaultdict(list)
    shutil.copytree(written, root)
    paths = sorted(entry.path for entry in store_format.list_files(root) if (root / entry.path).is_file())
    for path in sorted(paths, key=lambda path: (path.rpartition("/")[0], len(path))):
        units[store_format.unit_of(root, path) or f"file:{path}"].append(path)
    resumed = 0
    for key in sorted(units.keys() - {SHARED}):
        follower, timeline = Follower(kind, root, key), []
        for folder in sorted({path.rpartition("/")[0] for path in units[key]}):
            own = [path for path in units[key] if path.rpartition("/")[0] == folder]
            pieces = [
                (path, each) for path in own for each in pieces_of(path, (root / path).read_bytes(), rng, disorder)
            ]
            timeline += [((number + 1) / len(pieces), *piece) for number, piece in enumerate(pieces)]
        for path in units[key]:
            (root / path).unlink()
        changed = set()
        for _, path, piece in sorted(timeline):
            append(root / path, piece)
            changed.add(path)
            if rng.random() < 0.7:
                follower.check(changed)
                changed = set()
        resumed += follower.resumed
    return resumed


@pytest.mark.parametrize("disorder", [0, 0.2])
def test_the_samples_give_the_same_at_every_line(writer, disorder, tmp_path):
    kind = writer.kind
    stores = sorted(sample_path(kind).glob("*/store"))
    rng = random.Random(kind)

    resumed = [follow(kind, store, tmp_path / store.parent.name, rng, disorder) for store in stores]

    assert sum(resumed) > 0


@pytest.mark.parametrize("disorder", [0, 0.1])
def test_a_long_session_gives_the_same_at_every_line(writer, disorder, tmp_path):
    growing.grow(tmp_path / "written", growing.changes(writer.files, range(8)))

    resumed = follow(writer.kind, tmp_path / "written", tmp_path / "store", random.Random(1), disorder)

    assert resumed > (0 if disorder else 8)
