"""Any value of any record may be of the wrong type. The result is steps or problems, never a crash."""

import json
import random

import pytest

from apps.ingest.prepare import prepare
from apps.stores.format import Unit
from apps.stores.records import Reading
from tests.support.readers import read_store

ODD = [None, True, -1, 1e300, 10**30, "", "12", "\0", "\ud800", [], [None], [[{}]], {}, {"text": {}}, {"": []}]


def spoiled(value, rng):
    if rng.random() < 0.02:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: spoiled(item, rng) for key, item in value.items()}
    return [spoiled(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("case", ["tinyagents/edges", "vtcode/edges", "vtcode/with-logs"])
def test_odd_values_give_steps_or_problems(case, sample):
    root, kind, rng = sample(case), case.partition("/")[0], random.Random(1)
    records = {path: path.read_bytes().split(b"\n") for path in sorted(root.rglob("*.jsonl"))}
    records |= {path: [path.read_bytes()] for path in root.rglob("turn_*.json")}

    for _ in range(15):
        for path, lines in records.items():
            whole = (json.loads(line) for line in lines if line.rstrip().endswith(b"}"))
            path.write_text("".join(json.dumps(spoiled(value, rng)) + "\n" for value in whole))
        sessions, problems = read_store(kind, root)
        prepared = prepare(kind, Unit("", ()), Reading(list(sessions.values()), problems))

        assert prepared.sessions
        for session in sessions.values():
            assert len({step.key for step in session.steps}) == len(session.steps)
            assert all(step.origins for step in session.steps)
