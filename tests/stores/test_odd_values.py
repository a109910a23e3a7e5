"""Whatever type a field turns out to have, a reader gives records or problems, and never fails."""

import json
import random

import pytest

from apps.ingest.prepare import prepare
from apps.stores.format import Unit
from apps.stores.reading.files import Files
from apps.stores.registry import FORMATS

ODD_VALUES = [None, True, -1, 10**30, 1.5, "", "\0", "7", [], [None], [[]], [{}], {}, {"type": []}]


def scrambled(value, rng):
    if rng.random() < 0.04:
        return rng.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: scrambled(item, rng) for key, item in value.items()}
    return [scrambled(item, rng) for item in value] if isinstance(value, list) else value


def documents(path):
    lines = path.read_text(encoding="utf-8").split("\n") if path.suffix == ".jsonl" else [path.read_text("utf-8")]
    return [json.loads(line) for line in lines if line.rstrip().endswith("}")]


@pytest.mark.parametrize("case", ["atif/traps", "codex/traps", "gemini-cli/legacy-json"])
def test_fields_of_the_wrong_type_do_not_break_the_reader(case, sample):
    root, rng, store_format = sample(case), random.Random(1), FORMATS[case.partition("/")[0]]
    originals = {path: documents(path) for path in sorted(root.rglob("*")) if path.suffix in (".json", ".jsonl")}
    sessions = 0
    for _ in range(40):
        for path, values in originals.items():
            path.write_text("".join(json.dumps(scrambled(value, rng)) + "\n" for value in values))
        for path in (entry.path for entry in store_format.list_files(root) if not entry.fault):
            unit = Unit(store_format.unit_of(root, path) or path, (path,))
            sessions += len(prepare(store_format.kind, unit, store_format.read(unit, Files(root))).sessions)

    assert sessions >= 20
