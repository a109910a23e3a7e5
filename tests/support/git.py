"""Real git repositories for tests."""

import os
import subprocess
from datetime import timedelta

from tests.formats.claude_code.writer import START


class Clone:
    """A working tree whose clock starts an hour after that of a `Transcript`."""

    def __init__(self, folder, remote=None):
        self.folder = folder
        self.now = START + timedelta(hours=1)
        if not folder.exists():
            folder.mkdir(parents=True)
            self.git("init", "--quiet", "--template=", "--initial-branch=main")
        if remote:
            self.git("remote", "add", "origin", remote)

    def git(self, *words):
        environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "GIT_CONFIG_NOSYSTEM": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            environment |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"}
            environment[f"GIT_{role}_DATE"] = self.now.isoformat()
        done = subprocess.run(
            ["git", *map(str, words)], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject, files, *options, at=None):
        """Write files, commit them and return the hash."""
        self.now = at or self.now + timedelta(minutes=10)
        for path, text in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "-m", subject, *options)
        return self.head

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")


def code(name, lines=6):
    """Lines that are like no other name's."""
    return "".join(f"{name}_{number} = compute('{name}', {number})\n" for number in range(lines))


def writes(talk, path, text):
    return talk.call("Write", {"file_path": f"{talk.cwd}/{path}", "content": text})


def commits(talk, clone, subject, files, *options, quiet=False):
    """Have a session make a real commit, at its own time, and return the hash."""
    sha = clone.commit(subject, files, *options, at=talk.now + timedelta(seconds=1))
    output = "" if quiet else f"[{clone.git('branch', '--show-current')} {sha[:7]}] {subject}\n 1 file changed"
    talk.call("Bash", {"command": f"git commit {' '.join(options)} -m '{subject}'"}, output)
    return sha
