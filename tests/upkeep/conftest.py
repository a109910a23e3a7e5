from pathlib import Path

import pytest

from tests.support.desk import Desk
from tests.support.forking import Forked
from tests.support.make_backup import answers, furnish

KILLED = Path(__file__).with_name("killed.py")


@pytest.fixture
def run_until_killed():
    """Runs a command, which is killed `later` SQL statements after the first that holds `start`."""
    return lambda desk, start, later, *arguments: desk.run(start, later, *arguments, script=KILLED, status=-9)


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A used installation, with a `backup` taken while it served, and the `answers` that its API gave."""
    desk = Desk(tmp_path_factory.mktemp("original"), Forked)
    try:
        desk.api = furnish(desk)
        desk.purged_id = max(each["id"] for each in desk.api.get("/sessions?include_subagents=true").json()["items"])
        desk.api.post(f"/sessions/{desk.purged_id}/purge").raise_for_status()
        desk.answers = answers(desk.api)
        desk.backup = Path(desk.run("backup", desk.home).stdout.strip())
    finally:
        desk.stop()
    return desk
