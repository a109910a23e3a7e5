import pytest

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


@pytest.fixture
def chat(tmp_path):
    return Transcript(tmp_path)


@pytest.fixture
def imported(db, tmp_path):
    """`imported()` syncs what has been written, and returns the session of `chat`."""
    return lambda **settings: import_store(tmp_path, **settings).sessions.get(native_id="s1")
