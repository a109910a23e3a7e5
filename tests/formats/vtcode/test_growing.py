import json

import pytest

from tests.formats.contract import iso
from tests.formats.folder import write_files
from tests.formats.long_session import TURNS, LongSession
from tests.formats.writers import writer_of
from tests.support import growing
from tests.support.stores import append


@pytest.fixture
def long(db, tmp_path):
    return LongSession(writer_of("vtcode", "logs"), tmp_path / "store")


def test_a_checkpoint_that_is_deleted_with_an_append_still_counts(long):
    long.grow()
    (long.root / ".vtcode/checkpoints/turn_1.json").unlink()

    assert long.sync().prompts == TURNS + 1


def test_the_newest_checkpoint_keeps_its_steps_when_another_session_overwrites_it(long):
    (log, events), (checkpoint, text) = growing.changes(long.folder.writer.files, [TURNS])
    unfinished = "".join(events.splitlines(keepends=True)[:3])
    append(long.root / log, unfinished)
    write_files(long.root, {checkpoint: text})
    keys = set(long.sync().steps.values_list("key", flat=True))

    write_files(long.root, {checkpoint: text.replace('"long"', '"other"')})

    assert set(long.sync().steps.values_list("key", flat=True)) == keys


def test_a_session_archive_that_is_rewritten_each_turn_gives_the_prompt_just_typed(long, tmp_path, monkeypatch):
    monkeypatch.setenv("VT_SESSION_DIR", str(tmp_path / "archive"))
    for turns in range(TURNS + 1, TURNS + 4):
        long.grow()
        checkpoint = json.loads((long.root / f".vtcode/checkpoints/turn_{turns}.json").read_text())
        typed = {"role": "User", "content": growing.prompts(turns + 1)[-1]}
        archive = {
            "metadata": {"workspace_path": str(long.root), "model": "small"},
            "ended_at": iso((checkpoint["metadata"]["created_at"] + 10) * 1000),
            "messages": [*checkpoint["conversation"], typed],
        }
        write_files(tmp_path, {"archive/long.json": json.dumps(archive)})
        assert long.sync().prompts == turns + 1

    long.assert_equals_a_fresh_import()
