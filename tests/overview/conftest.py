from datetime import UTC, datetime, timedelta

import pytest

from apps.sync.run import run_jobs_after_sync
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

MONDAY = datetime(2026, 9, 7, 9, tzinfo=UTC)
WEEK = {"from": "2026-09-07", "to": "2026-09-13"}


class Team:
    """Writes sessions into people's stores, and imports them."""

    def __init__(self, folder):
        self.folder = folder

    def session(self, title, day=0, *, store="ana", project="shop", monday=MONDAY):
        """Start a session so many days after the week's Monday."""
        name = "".join(filter(str.isalnum, title))
        start = monday + timedelta(days=day)
        return Transcript(self.folder / store, name, cwd=f"/home/dev/{project}", start=start).prompt(title)

    def sync(self, store="ana", **settings):
        source = import_store(self.folder / store, **{"visibility": "team", **settings})
        run_jobs_after_sync()
        return source


@pytest.fixture
def team(db, tmp_path, monkeypatch):
    monkeypatch.setattr("apps.core.long_writes.PAUSE_S", 0)  # Nobody else is waiting to write.
    return Team(tmp_path)


def lacks(talk, program):
    """Have a session fail for want of a program, and find a way round."""
    talk.call("Bash", {"command": f"{program} tests"}, f"bash: {program}: command not found", failed=True)
    return talk.call("Bash", {"command": f"uv run {program} tests"}, "ok")


def force_pushes(talk):
    return talk.call("Bash", {"command": "git push --force origin main"}, "+ 1a2b3c4...5d6e7f8 main -> main")


def commits(talk, sha, subject):
    return talk.call("Bash", {"command": f"git commit -m '{subject}'"}, f"[main {sha}] {subject}\n 1 file changed")


def spends(talk, output_tokens):
    return talk.reply("Done.", usage={"input_tokens": 0, "output_tokens": output_tokens})
