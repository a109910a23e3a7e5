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
from tests.support import growing
from tests.support.samples import sample_path
from tests.support.stores import append

KINDS = [kind for kind, each in FORMATS.items() if each.resumes]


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
@pytest.mark.parametrize("kind", KINDS)
def test_the_samples_give_the_same_at_every_line(kind, disorder, tmp_path):
    stores = sorted((sample_path(kind)).glob("*/store"))
    rng = random.Random(kind)

    resumed = [follow(kind, store, tmp_path / store.parent.name, rng, disorder) for store in stores]

    assert sum(resumed) > 0


@pytest.mark.parametrize("disorder", [0, 0.1])
@pytest.mark.parametrize("kind", KINDS)
def test_a_long_session_gives_the_same_at_every_line(kind, disorder, tmp_path, monkeypatch):
    monkeypatch.setattr(growing, "TURNS_PER_SNAPSHOT", 3)
    growing.grow(tmp_path / "written", growing.WRITERS[kind](range(8)))

    assert follow(kind, tmp_path / "written", tmp_path / "store", random.Random(1), disorder) > (0 if disorder else 8)


def test_crabtalk_resumes_where_no_events_divide_the_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("apps.stores.formats.crabtalk.transcript.LONG_RUN_STEPS", 2, raising=False)
    files = list(growing.crabtalk(range(8)))
    growing.grow(tmp_path / "written", [each for each in files[:42] if '"event"' not in each[1]] + files[42:])

    resumed = follow("crabtalk", tmp_path / "written", tmp_path / "store", random.Random(1), 0)

    assert resumed > 15 or not FORMATS["crabtalk"].resumes


def wandering_thread(rng):
    """It is rewound, trimmed, paused and restarted, runs subgraphs, repeats itself and uses ids again."""
    states, ids = [[]], [None]
    for number in range(60):
        messages = rng.choice([states[-1]] * 12 + [rng.choice(states), states[-1][2:], []])
        usage = {"usage": {"output_tokens": 1}} if number > 30 else {}
        said, call_id = [{"text": f"Word {rng.randrange(3)}"}], f"t{rng.randrange(2)}"
        new = [{"user": {"content": said}}, {"assistant": {"content": said, **usage}}] * 2
        new += [{"assistant": {"tool_calls": [{"id": call_id}]}}, {"tool": {"tool_call_id": call_id, "content": said}}]
        messages = messages + rng.sample(new, rng.randrange(3))
        namespace = rng.choice([[]] * 8 + [["a"], ["a"], ["a", "b"]])
        spent = {"spent": {"calls": 1, "usage": {"output_tokens": number}}} if rng.random() < 0.5 else {}
        yield {
            "thread_id": "t",
            "checkpoint_id": f"c{number % 40}",
            "parent_checkpoint_id": rng.choice([ids[-1]] * 8 + [rng.choice(ids), None]),
            "run_id": f"r{number // 4}",
            "namespace": namespace,
            "state": {"messages": messages, **spent},
            "next_nodes": [],
            "interrupts": [{"node": "ask"}] if rng.random() < 0.15 else [],
            "metadata": {"source": rng.choice(["loop"] * 10 + ["fork", "update"])},
        }
        ids.append(f"c{number % 40}")
        states += [] if namespace else [messages]


def wandering_chat(rng):
    """Its messages are written again, patched, removed, reordered and rewound."""
    yield {"sessionId": "s", "projectHash": "ab"}
    for number in range(60):
        some = [f"m{number - rng.randrange(8)}" for _ in range(2)]
        message = {"type": rng.choice(["user", "gemini", "info"]), "timestamp": growing.iso(number), "content": "Hi"}
        message |= {"tokens": {"output": number}, "toolCalls": [{"id": "t", "name": "ls"}]}
        changes = [
            message | {"id": some[0]},
            {"$patch": {"id": some[0], "content": "Patched"}},
            {"$patch": {"removeIds": some}},
            {"$patch": {"orderIds": some}},
            {"$rewindTo": some[0]},
            {"$set": {"summary": some[0]}},
            {"$set": {"messages": [message | {"id": some[0]}]}},
        ]
        yield rng.choice(changes) if rng.random() < 0.25 else message | {"id": f"m{number}"}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("kind", "path", "write"),
    [("tinyagents", "t.jsonl", wandering_thread), ("gemini-cli", "session-s.jsonl", wandering_chat)],
)
def test_lines_that_reach_back_give_the_same_at_every_line(kind, path, write, seed, tmp_path):
    rng = random.Random(seed)
    append(tmp_path / "written" / path, growing.lines(write(rng)))

    resumed = follow(kind, tmp_path / "written", tmp_path / "store", rng, 0)

    assert resumed > 3 or not FORMATS[kind].resumes
