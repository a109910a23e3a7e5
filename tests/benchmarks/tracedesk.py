"""Tracedesk with the corpus, and the questions that the benchmarks ask it."""

import time
from contextlib import contextmanager
from itertools import count, cycle

import psutil

from tests.benchmarks.measuring import import_measured, serving
from tests.support.desk import Desk

IDLE_S = 30


class Tracedesk:
    def __init__(self, folder, store, expected):
        self.desk, self.store, self.expected = Desk(folder), store, expected
        self.data = self.desk.data

    def cold_import(self, run):
        return import_measured(self.desk, self.store, run)

    @contextmanager
    def serving(self):
        with serving(self.desk) as (self.server, self.client):
            started = time.perf_counter()
            self.client.post("/api/v1/sync", timeout=600).raise_for_status()
            print(f"Outcomes, commits and findings were done after {time.perf_counter() - started:.0f} s", flush=True)
            assert self.get("/api/v1/usage").json()["totals"]["tokens"] == self.expected["tokens"]
            [self.giant] = self.get("/api/v1/sessions", sort="-steps", limit=1).json()["items"]
            self.steps = f"/api/v1/sessions/{self.giant['id']}/steps"
            self.seen = self.giant["step_count"]
            yield

    def get(self, route, **query):
        return self.client.get(route, params=query)

    def search(self, text):
        return self.get("/api/v1/search", q=f'"{text}"', limit=20)

    def finds(self, needle):
        ids = [hit["session_id"] for hit in self.search(needle["query"]).json()["items"]]
        return [self.get(f"/api/v1/sessions/{pk}").json()["native_id"] for pk in ids] == [needle["session"]]

    def newest_text(self):
        response = self.get(self.steps, after=self.seen)
        self.seen += len(response.json()["items"])
        return response.text

    def idle_percent(self):
        process = psutil.Process(self.server.pid)
        process.cpu_percent()
        time.sleep(IDLE_S)
        return process.cpu_percent()

    def requests(self):
        starts = count(5_000, 60)
        return {
            "No-change sync, ms": lambda: self.client.post("/api/v1/sync"),
            "Search for `the`, ms": lambda: self.get("/api/v1/search", q="the", limit=20),
            "Usage report, ms": lambda: self.get("/api/v1/usage"),
            "Tool report, ms": lambda: self.get("/api/v1/tools"),
            "Session list, JSON, ms": lambda: self.get("/api/v1/sessions", limit=50),
            "Window of the giant session, JSON, ms": lambda: self.get(self.steps, after=next(starts), limit=50),
            **self.pages(),
        }

    def pages(self):
        """Each request for a transcript is for another part of it, or another session."""
        giant = f"/sessions/{self.giant['id']}/"
        starts = count(10_000, 60)
        keys = cycle([self.get(self.steps, after=next(starts), limit=1).json()["items"][0]["key"] for _ in range(50)])
        longest = self.get("/api/v1/sessions", sort="-steps", limit=50).json()["items"]
        ids = cycle(session["id"] for session in longest[1:])
        return {
            "Session list page, ms": lambda: self.get("/"),
            "The same, filtered and by cost, ms": lambda: self.get("/", failing="true", sort="-cost"),
            "Transcript page of a long session, ms": lambda: self.get(f"/sessions/{next(ids)}/"),
            "Transcript page of the giant session, ms": lambda: self.get(giant, step=next(keys)),
            "A further window of it, ms": lambda: self.get(f"{giant}window/", after=next(starts)),
        }
