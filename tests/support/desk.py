"""A separate installation, driven through its command and over HTTP as a user would."""

import os
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

COMMAND = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def eventually(condition, timeout_s=60):
    """Wait for something that another thread or process does. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return result


class Desk:
    def __init__(self, folder, **variables):
        self.home, self.data = folder / "home", folder / "data"
        self.home.mkdir(parents=True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TRACEDESK_HOME": str(self.data), **variables}
        self.processes = []

    def run(self, *arguments, status=0):
        done = subprocess.run([*COMMAND, *map(str, arguments)], env=self.env, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    def start(self, *arguments):
        """Run in the background. Its output goes to the file `process.log`."""
        log = self.home / f"{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen([*COMMAND, *map(str, arguments)], env=self.env, stdout=output, stderr=output)
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *arguments):
        """Returns the process, with its address as `process.url`."""
        process = self.start("serve", "--port", 0, "--no-browser", *arguments)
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

    def make(**variables):
        desks.append(Desk(tmp_path / f"desk-{len(desks)}", **variables))
        return desks[-1]

    yield make
    for desk in desks:
        desk.stop()
