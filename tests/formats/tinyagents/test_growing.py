import json

import pytest

from apps.stores.reading import files
from apps.sync import archiving
from apps.sync.models import TrackedUnit
from apps.sync.named_files import sync_files
from apps.sync.run import sync_source
from tests.formats.contract import Talk, json_lines
from tests.formats.long_session import TURNS, LongSession
from tests.formats.writers import writer_of
from tests.support import growing
from tests.support.stores import append, import_store


@pytest.fixture
def long(db, tmp_path):
    return LongSession(writer_of("tinyagents"), tmp_path / "store")


def test_a_reply_that_was_cut_off_and_returns_in_a_later_checkpoint_counts_once(long):
    path = long.root / "long.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    long.sync()

    growing.grow(long.root, growing.changes(long.folder.writer.files, [TURNS]))

    assert long.sync().output_tokens == (TURNS + 1) * 9


def test_a_running_total_counts_once_as_it_grows(db, tmp_path):
    [text] = writer_of("tinyagents").files(Talk("long", growing.prompts(TURNS))).values()
    lines = [json.loads(line) for line in text.replace('"usage"', '"other"').splitlines()]
    for number, line in enumerate(lines, 1):
        line["state"]["spent"] = {"calls": number, "usage": {"output_tokens": number}}
    append(tmp_path / "long.jsonl", json_lines(*lines[:-1]))
    source = import_store(tmp_path)

    append(tmp_path / "long.jsonl", json_lines(lines[-1]))
    sync_source(source)

    assert source.sessions.get().output_tokens == len(lines)


def test_a_very_large_file_that_is_read_whole_is_not_taken_on_trust(long, monkeypatch):
    monkeypatch.setattr(archiving, "TRUSTED_BYTES", 1000)
    monkeypatch.setattr(files, "CHUNK_BYTES", 100)
    TrackedUnit.objects.update(resume=None)
    paths = long.grow()
    long.reword("order3x", "ledgerx")

    sync_files(long.source, paths)

    assert "order3x" in long.sync().steps.get(gone=True).summary
