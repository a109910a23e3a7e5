"""What the contract does for a format that gives only its five required fields."""

import msgspec
import pytest

from apps.stores.format import Format, Unit
from apps.stores.reading.files import Files
from apps.stores.reading.listing import walk
from apps.stores.reading.resuming import NeedsEarlierLines
from apps.stores.reading.values import as_time
from apps.stores.records import Kind, Reading, Resume, Session, Step


def read(unit, files):
    [path] = unit.paths
    problems = []
    steps = [Step(line["id"], Kind.PROMPT, at=as_time(line["at"])) for line, _ in files.objects(path, problems)]
    return Reading([Session(path, path, steps=steps)], problems)


BARE = Format(
    kind="bare",
    label="Bare",
    find_root=lambda folder: folder,
    list_files=lambda root: walk(root, "", lambda path: path.endswith(".jsonl")),
    read=read,
)


def test_files_of_one_name_are_read_apart(tmp_path):
    assert BARE.unit_of(tmp_path, "a/log.jsonl") != BARE.unit_of(tmp_path, "b/log.jsonl")


def test_damaged_lines_and_unreadable_values_are_reported(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": "a", "at": 1788253200}\nnonsense\n{"id": "b", "at": "noon"}\n')

    reading = BARE.read(Unit("a", ("a.jsonl",)), Files(tmp_path))

    assert [step.at for step in reading.sessions[0].steps] == [1_788_253_200_000, None]
    assert [(each.line, each.cause[:14]) for each in reading.problems] == [(2, "not valid JSON"), (3, "'noon' is not ")]


def test_a_resume_point_from_an_earlier_release_leads_to_a_whole_reading(tmp_path):
    stored = msgspec.msgpack.encode({"path": "a.jsonl", "offset": 9, "line": 2, "steps": 1, "keys": b"\0a"})
    unit = Unit("a", ("a.jsonl",), resume=msgspec.msgpack.decode(stored, type=Resume))

    with pytest.raises(NeedsEarlierLines):
        BARE.read(unit, Files(tmp_path))
