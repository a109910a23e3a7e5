"""Tracedesk beside agentsview, on the same corpus and over HTTP."""

import os
import statistics
import subprocess
import sys
import time

import psutil

from tests.benchmarks.corpus import APPENDS, append_to_visible_ms, corpus
from tests.benchmarks.measuring import (
    import_measured,
    listening,
    median_ms,
    print_table,
    run_measured,
    serving,
    size_mb,
)
from tests.support.desk import Desk, eventually

PEER = "agentsview==0.46.1"
ALL = {"include_one_shot": "true", "include_automated": "true"}
DATES = {"from": "2026-06-01", "to": "2027-01-31"}
IDLE_S = 30


def install_peer(work):
    folder = work / "agentsview"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, PEER], check=True)
    binary = folder / "agentsview/bin/agentsview"
    binary.chmod(0o755)
    return binary


def run(work, scratch):
    store, expected = corpus(work, 2_000)
    theirs, ours = measure_peer(install_peer(work), store, expected, scratch), measure_us(store, expected, scratch)
    rows = []
    for name, value in ours.items():
        other = theirs.get(name.replace("HTML", "JSON"))
        is_ratio = isinstance(other, float)
        rows.append((name, "–" if other is None else other, value, f"{other / value:.2f}" if is_ratio else "–"))
    print_table(("Measure", "agentsview", "Tracedesk", "Theirs ÷ ours"), rows)


def measure_peer(binary, store, expected, scratch):
    (home := scratch / "peer-home").mkdir()
    data, giant = scratch / "peer-data", expected["giant"]
    env = {
        "HOME": str(home),
        "PATH": os.defpath,
        "AGENTSVIEW_TELEMETRY_ENABLED": "0",
        "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
        "AGENTSVIEW_DATA_DIR": str(data),
        "CLAUDE_PROJECTS_DIR": str(store / "projects"),
    }
    cold = run_measured([binary, "sync", "--full"], {**env, "AGENTSVIEW_NO_DAEMON": "1"})
    figures = _import_figures(cold, data)
    flags = ["--no-browser", "--no-update-check", "--write-timeout", "0"]
    with listening(lambda port: [binary, "serve", *flags, "--port", str(port)], env) as client:

        def get(route, **query):
            return lambda: client.get(f"/api/v1/{route}", params=query)

        def search(text):
            return get("search/content", pattern=text, limit=20, **ALL)

        messages = f"sessions/{giant['session']}/messages"
        found = [needle["session"] in search(needle["query"])().text for needle in expected["needles"]]
        figures |= {
            "Needles found, of 15": sum(found),
            "Search, median needle, ms": _median_needle(search, expected),
            "Search for `the`, ms": median_ms(get("search", q="the", limit=20)),
            "Usage report, ms": median_ms(get("usage/summary", timezone="UTC", **DATES, **ALL)),
            "Tool report, ms": median_ms(get("analytics/tools", **DATES, **ALL)),
            "Session list, JSON, ms": median_ms(get("sessions", limit=50, **ALL), 25),
            "Window of the giant session, JSON, ms": median_ms(get(messages, limit=50, **{"from": 10_000}), 25),
        }
        # Only a sync that runs to its end counts.
        eventually(lambda: "event: done" in client.post("/api/v1/sync").text, timeout_s=120)
        figures["No-change sync, ms"] = median_ms(lambda: client.post("/api/v1/sync"))
        newest = get(messages, limit=APPENDS, direction="desc")
        figures["Append to visible, ms"] = append_to_visible_ms(store / giant["path"], lambda: newest().text)
    return figures


def measure_us(store, expected, scratch):
    desk = Desk(scratch / "tracedesk")
    figures = _import_figures(import_measured(desk, store), desk.data)
    with serving(desk) as (server, client):

        def get(route, **query):
            return lambda: client.get(route, params=query)

        def search(text):
            return get("/api/v1/search", q=f'"{text}"', limit=20)

        def finds(needle):
            hits = search(needle["query"])().json()["items"]
            return [get(f"/api/v1/sessions/{hit['session_id']}")().json()["native_id"] for hit in hits] == [
                needle["session"]
            ]

        figures["No-change sync, ms"] = median_ms(lambda: client.post("/api/v1/sync"))
        figures |= {
            "Needles found, of 15": sum(map(finds, expected["needles"])),
            "Search, median needle, ms": _median_needle(search, expected),
            "Search for `the`, ms": median_ms(get("/api/v1/search", q="the", limit=20)),
            **measure_pages(client),
            "Idle, % of a core": _idle_percent(server),
        }
        newest = get(f"/api/v1/sessions/{giant_of(client)['id']}/steps", after=giant_of(client)["step_count"])
        path = store / expected["giant"]["path"]
        figures["Append to visible, ms"] = append_to_visible_ms(path, lambda: newest().text)
    return figures


def giant_of(client):
    [hit] = client.get("/api/v1/search", params={"q": '"yodel quiver waxwing"'}).json()["items"]
    return client.get(f"/api/v1/sessions/{hit['session_id']}").json()


def measure_pages(client):
    def timed(route, times=25, **query):
        return median_ms(lambda: client.get(route, params=query), times)

    giant = giant_of(client)
    steps, middle = f"/api/v1/sessions/{giant['id']}/steps", giant["step_count"] // 2
    key = client.get(steps, params={"after": middle, "limit": 1}).json()["items"][0]["key"]
    return {
        "Usage report, ms": timed("/api/v1/usage", 9),
        "Tool report, ms": timed("/api/v1/tools", 9),
        "Session list, JSON, ms": timed("/api/v1/sessions", limit=50),
        "Session list, HTML, ms": timed("/"),
        "Window of the giant session, JSON, ms": timed(steps, after=middle, limit=50),
        "Window of the giant session, HTML, ms": timed(f"/sessions/{giant['id']}/", step=key),
    }


def _import_figures(cold, data):
    return {"Cold import, s": cold.seconds, "Peak memory, MB": cold.peak_mb, "Size on disk, MB": size_mb(data)}


def _median_needle(search, expected):
    return statistics.median(median_ms(search(needle["query"]), 3) for needle in expected["needles"])


def _idle_percent(server):
    process = psutil.Process(server.pid)
    process.cpu_percent()
    time.sleep(IDLE_S)
    return process.cpu_percent()
