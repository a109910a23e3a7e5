"""Timing requests and processes, and printing the results."""

import statistics
import subprocess
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

from tests.support.desk import COMMAND, Desk, eventually
from tests.support.postgres import free_port


@dataclass
class Run:
    seconds: float
    peak_mb: float


def run_measured(command, env):
    """Memory is the proportional set size of the process and its children together, sampled every 100 ms."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.1)
    assert process.returncode == 0, f"{command} exited with {process.returncode}"
    return Run(time.perf_counter() - started, peak / 1e6)


def run_seconds(command, env):
    """With nothing else running. Sampling memory takes time from a program that uses every core."""
    started = time.perf_counter()
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def size_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6


def median_ms(request, times=9):
    """After one request that warms the caches."""
    request().raise_for_status()
    return statistics.median(elapsed_ms(request) for _ in range(times))


def elapsed_ms(request):
    started = time.perf_counter()
    request().raise_for_status()
    return (time.perf_counter() - started) * 1000


def import_measured(desk, store, run=run_measured):
    return run([*COMMAND, "import", str(store)], desk.env)


@contextmanager
def serving(desk: Desk):
    """Yields the server and a client that is signed in for pages and has a token for the API."""
    server = desk.serve("--no-discover")
    try:
        yield server, signed_in(desk, server, "admin")
    finally:
        server.terminate()
        server.wait()


def signed_in(desk, server, name):
    client = desk.client(server, name)
    client.base_url = server.url
    client.get(desk.run("user", "link", name).stdout.strip())
    return client


@contextmanager
def listening(command_for, env):
    port = free_port()
    process = subprocess.Popen(command_for(port), env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    url = f"http://127.0.0.1:{port}"
    client = httpx.Client(base_url=url, headers={"Origin": url}, trust_env=False, timeout=600)

    def answers():
        with suppress(httpx.TransportError):
            return client.get("/api/v1/sessions").is_success

    try:
        eventually(answers, timeout_s=600)
        yield client
    finally:
        process.terminate()
        process.wait()


def print_table(heads, rows):
    def cell(value):
        return (f"{value:,.0f}" if value >= 100 else f"{value:.1f}") if isinstance(value, float) else str(value)

    print(f"\n| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
