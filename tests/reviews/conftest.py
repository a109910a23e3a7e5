import pytest

from tests.formats.claude_code.writer import Transcript
from tests.reviews.queueing import DONE
from tests.support.api import Api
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


@pytest.fixture
def make(api, reviewer, sessions):
    def make_queue(**fields):
        chosen = {} if {"query", "filter_id"} & fields.keys() else {"session_ids": [each.pk for each in sessions]}
        body = {"name": "Weekly", "questions": [DONE], "reviewers": ["admin", "reviewer"], **chosen, **fields}
        response = api.call("POST", "/queues", body)
        assert response.status_code == 201, response.content
        return f"/queues/{response.json()['id']}"

    return make_queue


@pytest.fixture
def private_session(tmp_path, admin, sessions):
    """One that only the admin can read."""
    Transcript(tmp_path / "own", "own", cwd="/home/dev/diary").prompt("Mine alone").reply("Done.")
    return import_store(tmp_path / "own", owner=admin, visibility="private").sessions.get()
