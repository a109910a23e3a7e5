"""A throwaway PostgreSQL server on loopback. `python -m tests.support.postgres COMMAND…` runs the suite on one."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from glob import glob
from pathlib import Path

import psycopg
import pytest

INITDB = shutil.which("initdb") or max(glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
# PostgreSQL refuses to run as root.
ACCOUNT = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
NOT_DURABLE = "-c fsync=off -c synchronous_commit=off -c full_page_writes=off"
# Its input ends when this process does, however that comes about.
CLEAN_UP = 'read -r _; "$0" stop -D "$1/data" -m immediate >/dev/null 2>&1; rm -rf "$1"'


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()

    def url(self, database="postgres"):
        return f"postgresql://tracedesk@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"desk_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def run(self, program, *arguments):
        command = [Path(INITDB).with_name(program), "-D", f"{self.folder}/data", *arguments]
        subprocess.run(command, user=ACCOUNT, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def control(self, action):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {NOT_DURABLE}"
        self.run("pg_ctl", action, "--wait", "-m", "fast", "-l", f"{self.folder}/log", "-o", options)


@contextmanager
def running_server():
    folder = tempfile.mkdtemp(prefix="tracedesk-pg-")
    if ACCOUNT:
        shutil.chown(folder, ACCOUNT)
    clean_up = ["sh", "-c", CLEAN_UP, Path(INITDB).with_name("pg_ctl"), folder]
    with subprocess.Popen(clean_up, stdin=subprocess.PIPE, user=ACCOUNT, cwd="/", start_new_session=True):
        server = Server(folder)
        server.run("initdb", "-U", "tracedesk", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
        server.control("start")
        yield server


@pytest.fixture(scope="session")
def postgres():
    if not INITDB:
        pytest.skip("PostgreSQL is not installed")
    with running_server() as server:
        yield server


if __name__ == "__main__":
    if not INITDB:
        sys.exit("PostgreSQL is not installed")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the command ends too.
    with running_server() as started:
        environment = {**os.environ, "TRACEDESK_TEST_DATABASE_URL": started.url()}
        sys.exit(subprocess.run(sys.argv[1:], env=environment, check=False).returncode)
