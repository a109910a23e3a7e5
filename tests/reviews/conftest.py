import pytest

from tests.support.api import Api
from tests.support.claude import Transcript
from tests.support.stores import import_store


@pytest.fixture
def transcripts(tmp_path):
    return [
        Transcript(tmp_path / "store", f"s{number}").prompt(title).call("Bash", {"command": "pytest"}).reply("Done.")
        for number, title in enumerate(["Fix rounding", "=Drop the table", "Rename the queue"])
    ]


@pytest.fixture
def source(transcripts, tmp_path, admin):
    return import_store(tmp_path / "store", owner=admin)


@pytest.fixture
def sessions(source):
    return list(source.sessions.order_by("native_id"))


@pytest.fixture
def session(sessions):
    return sessions[0]


@pytest.fixture
def other(reviewer):
    """The API as a reviewer who does not own the source."""
    return Api(reviewer)
