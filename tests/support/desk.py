"""A separate installation, driven through its command and over HTTP as a user would."""

import os
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from tests.support.forking import Forked

SCRIPT = Path(__file__).parents[2] / "manage.py"
COMMAND = [sys.executable, str(SCRIPT)]


def eventually(condition, timeout_s=60):
    """Wait for something that another thread or process does. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return result


def spawned(script, arguments, env, stdout, stderr):
    """In a new interpreter, for tests of how the command starts and ends."""
    with stdout.open("ab") as output, stderr.open("ab") as errors:
        return subprocess.Popen([sys.executable, script, *arguments], env=env, stdout=output, stderr=errors)


class Desk:
    def __init__(self, folder, launch=spawned, **variables):
        self.home, self.data, self.launch = folder / "home", folder / "data", launch
        self.home.mkdir(parents=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TRACEDESK_HOME": str(self.data), **variables}
        self.processes = []

    def run(self, *arguments, status=0, script=SCRIPT):
        outputs = [self.home.with_name(f"{len(self.processes)}.{name}") for name in ("stdout", "stderr")]
        self.processes.append(process := self.launch(script, list(map(str, arguments)), self.env, *outputs))
        done = subprocess.CompletedProcess(arguments, process.wait(), *(path.read_text() for path in outputs))
        assert done.returncode == status, done.stderr
        return done

    def start(self, *arguments, script=SCRIPT):
        """Run in the background. Its output goes to the file `process.log`."""
        log = self.home / f"{len(self.processes)}.log"
        log.write_text("")
        self.processes.append(process := self.launch(script, list(map(str, arguments)), self.env, log, log))
        process.log = log
        return process

    def serve(self, *arguments, script=SCRIPT):
        """Returns the process, with its address as `process.url`."""
        process = self.start("serve", "--port", 0, "--no-browser", *arguments, script=script)
        eventually(lambda: "is at" in process.log.read_text() or process.poll() is not None)
        assert process.poll() is None, process.log.read_text()
        process.url = (self.data / "last-address").read_text()
        return process

    def client(self, server, name="admin"):
        headers = {"Authorization": f"Bearer {self.run('token', 'create', name).stdout.strip()}"}
        return httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, trust_env=False, timeout=120)

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture
def new_desk(tmp_path):
    """`new_desk(**environment)` is an installation with its own home and data folder."""
    desks = []

    def make(launch=Forked, **variables):
        desks.append(Desk(tmp_path / f"desk-{len(desks)}", launch, **variables))
        return desks[-1]

    yield make
    for desk in desks:
        desk.stop()
