import shutil

import pytest

from apps.sync.named_files import sync_files
from tests.formats.contract import Talk
from tests.formats.folder import write_files
from tests.formats.long_session import LongSession
from tests.formats.writers import writer_of


@pytest.fixture
def long(db, tmp_path):
    return LongSession(writer_of("crabtalk"), tmp_path / "store")


def test_an_event_does_not_mix_a_new_session_with_the_deleted_one_whose_id_it_has(long):
    shutil.rmtree(long.root / "sessions")
    written = long.folder.writer.files(Talk("long", ["a refund"]))
    paths = ["sessions/long/step-000001", "sessions/long/meta"]
    write_files(long.root, {path: written[path] for path in paths})

    assert sync_files(long.source, {str(long.root / path) for path in paths}) is None

    assert long.sync().prompts == 1
    assert not long.source.sessions.get(replaced=True).steps.filter(gone=True).exists()
