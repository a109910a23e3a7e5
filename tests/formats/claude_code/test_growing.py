import pytest

from apps.stores.reading import files
from apps.sync import archiving, tracking
from apps.sync.named_files import sync_files
from tests.formats.contract import json_lines
from tests.formats.long_session import TURNS, LongSession
from tests.formats.writers import writer_of
from tests.support import growing
from tests.support.stores import append


@pytest.fixture
def long(db, tmp_path):
    return LongSession(writer_of("claude-code"), tmp_path / "store")


def reply(uuid, content, output_tokens):
    message = {"id": "late", "content": content, "usage": {"output_tokens": output_tokens}}
    return {"type": "assistant", "uuid": uuid, "requestId": "r1", "message": message}


@pytest.mark.parametrize(
    "halves",
    [
        [reply("x1", [{"type": "thinking", "thinking": ""}], 500), reply("x2", "Hello", 3)],
        [
            {"type": "queue-operation", "operation": "remove", "reason": "absorbed_mid_turn", "content": "Go on"},
            {"type": "attachment", "uuid": "x1", "attachment": {"commandMode": "prompt", "prompt": "Go on"}},
        ],
    ],
    ids=["a reply whose first line gave no step", "a steer that is recorded twice"],
)
def test_two_lines_that_belong_together_are_joined_however_far_apart(long, halves):
    first, second = halves
    [path] = long.root.rglob("*.jsonl")
    append(path, json_lines(first))
    growing.grow(long.root, growing.changes(long.folder.writer.files, range(TURNS, TURNS + 4)))
    long.sync()

    append(path, json_lines(second))
    long.sync()

    long.assert_equals_a_fresh_import()


def test_a_very_large_file_is_taken_on_trust_only_until_the_next_whole_sync(long, readings, monkeypatch):
    for module in (archiving, tracking):
        monkeypatch.setattr(module, "TRUSTED_BYTES", 1000)
    monkeypatch.setattr(files, "CHUNK_BYTES", 1000)
    paths = long.grow()
    long.reword("order3x", "ledgerx")

    sync_files(long.source, paths)
    assert readings[-1].resumed
    assert long.source.sessions.get().prompts == TURNS + 1

    assert "ledgerx" in long.sync().steps.filter(kind="prompt")[3].summary
    long.assert_equals_a_fresh_import()
