import subprocess

import pytest

from apps.sessions.models import Session
from tests.formats.claude_code.writer import Transcript
from tests.formats.codex.writer import Rollout
from tests.support.stores import import_store


def git(folder, *arguments):
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", "-C", folder, *identity, *map(str, arguments)], check=True, capture_output=True)


def repository(folder, remote=None):
    folder.mkdir(parents=True)
    git(folder, "init")
    git(folder, "commit", "--allow-empty", "-m", "Start")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def write(store, name, cwd, *edited, branch="main"):
    """Write a Claude Code session that starts in a folder and edits these files."""
    transcript = Transcript(store, name, cwd=str(cwd))
    transcript.prompt("Fix the footer", gitBranch=branch)
    for path in edited:
        transcript.call("Edit", {"file_path": str(path), "old_string": "a", "new_string": "b"})
    return transcript


def record(store, name, cwd, remote):
    """Import a Codex session, which records its remote."""
    rollout = Rollout(store, name, git={"branch": "main", "repository_url": remote})
    rollout.turn("1", "Fix the footer")
    rollout.path.write_text(rollout.path.read_text().replace("/home/dev/shop", cwd))
    return import_store(store)


def projects():
    return dict(Session.objects.values_list("native_id", "project"))


@pytest.fixture
def start_in(db, tmp_path):
    """`start_in(a="/home/dev/shop")` imports a session `a` of that folder, and returns its source."""

    def start(store="claude", owner=None, visibility="team", **folders):
        for name, cwd in folders.items():
            write(tmp_path / store, name, cwd)
        return import_store(tmp_path / store, owner=owner, visibility=visibility)

    return start
