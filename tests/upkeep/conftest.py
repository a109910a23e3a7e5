import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.desk import Desk
from tests.support.make_backup import answers, furnish

KILLED = """
import os, signal, sys
import django
from django.db import connection
from config.cli import run

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()
start, left = sys.argv[1], int(sys.argv[2])

def count(execute, statement, *rest):
    global start, left
    if start in str(statement):
        start = ""
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    return execute(statement, *rest)

with connection.execute_wrapper(count):
    sys.exit(run(sys.argv[3:]))
"""


@pytest.fixture
def run_until_killed():
    """Runs a command, which is killed `later` SQL statements after the first that holds `start`."""

    def run(desk, start, later, *arguments):
        command = [sys.executable, "-c", KILLED, start, str(later), *map(str, arguments)]
        done = subprocess.run(command, env=desk.env, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert done.returncode == -9, done.stderr

    return run


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """A used installation, with a `backup` taken while it served, and the `answers` that its API gave."""
    desk = Desk(tmp_path_factory.mktemp("original"))
    try:
        desk.api = furnish(desk)
        desk.purged_id = max(each["id"] for each in desk.api.get("/sessions?include_subagents=true").json()["items"])
        desk.api.post(f"/sessions/{desk.purged_id}/purge").raise_for_status()
        desk.answers = answers(desk.api)
        desk.backup = Path(desk.run("backup", desk.home).stdout.strip())
    finally:
        desk.stop()
    return desk
