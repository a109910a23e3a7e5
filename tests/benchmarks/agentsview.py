"""The peer: installed from PyPI, given only the corpus, and asked the same questions as Tracedesk."""

import os
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

from tests.benchmarks.measuring import listening
from tests.support.desk import eventually

REQUIREMENT = "agentsview==0.46.1"
ALL = {"include_one_shot": "true", "include_automated": "true"}
DATES = {"from": "2026-06-01", "to": "2027-01-31"}


def install(work):
    folder = work / "agentsview"
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, REQUIREMENT], check=True)
    binary = folder / "agentsview/bin/agentsview"
    binary.chmod(0o755)
    return binary


class Agentsview:
    def __init__(self, binary, folder, store, expected):
        self.binary, self.data, self.expected = binary, folder / "data", expected
        self.messages = f"sessions/{expected['giant']['session']}/messages"
        (folder / "home").mkdir(parents=True)
        self.env = {
            "HOME": str(folder / "home"),
            "PATH": os.defpath,
            "AGENTSVIEW_TELEMETRY_ENABLED": "0",
            "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
            "AGENTSVIEW_DATA_DIR": str(self.data),
            "CLAUDE_PROJECTS_DIR": str(store / "projects"),
        }

    def cold_import(self, run):
        return run([self.binary, "sync", "--full"], {**self.env, "AGENTSVIEW_NO_DAEMON": "1"})

    @contextmanager
    def serving(self):
        flags = ["--no-browser", "--no-update-check", "--write-timeout", "0"]
        with listening(lambda port: [self.binary, "serve", *flags, "--port", str(port)], self.env) as self.client:
            # It refuses to sync until its work at start-up is over.
            eventually(lambda: "event: done" in self.client.post("/api/v1/sync").text, timeout_s=300)
            yield

    def get(self, route, **query):
        return self.client.get(f"/api/v1/{route}", params=query)

    def search(self, text):
        return self.get("search/content", pattern=text, limit=20, **ALL)

    def finds(self, needle):
        return needle["session"] in self.search(needle["query"]).text

    def newest_text(self):
        return self.get(self.messages, limit=30, direction="desc").text

    def window(self, start):
        return self.get(self.messages, limit=50, **{"from": start})

    def requests(self):
        starts = count(5_000, 60)
        return {
            "No-change sync, ms": lambda: self.client.post("/api/v1/sync"),
            "Search for `the`, ms": lambda: self.get("search", q="the", limit=20),
            "Usage report, ms": lambda: self.get("usage/summary", timezone="UTC", **DATES, **ALL),
            "Tool report, ms": lambda: self.get("analytics/tools", **DATES, **ALL),
            "Session list, JSON, ms": lambda: self.get("sessions", limit=50, **ALL),
            "Window of the giant session, JSON, ms": lambda: self.window(next(starts)),
        }
