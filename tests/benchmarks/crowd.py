"""Twenty people browse, search and comment during a cold import, on each database."""

import random
import statistics
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.benchmarks.corpus import corpus
from tests.benchmarks.measuring import elapsed_ms, print_table, serving, signed_in
from tests.support.desk import Desk, eventually
from tests.support.postgres import running_server

PEOPLE = 20
READING_S = (1, 4)  # Between one click and the next.


def run(work, scratch):
    store, expected = corpus(work, 2_000)
    rows = [("SQLite", *_measure(Desk(scratch / "sqlite"), store, expected))]
    with running_server() as server:
        desk = Desk(scratch / "postgres", TRACEDESK_DATABASE_URL=server.new_database())
        rows.append(("PostgreSQL", *_measure(desk, store, expected)))
    actions = [f"{action} p95, ms" for action in ("List", "Transcript", "Search", "Comment")]
    print_table(("Database", "Import, s", "Requests", "Comments kept", *actions), rows)


def _measure(desk, store, expected):
    """Any failed request, lost comment or wrong total stops the benchmark."""
    with serving(desk) as (server, admin):
        for number in range(PEOPLE):
            desk.run("user", "add", f"reader{number}", "--role", "reviewer")
        clients = [signed_in(desk, server, f"reader{number}") for number in range(PEOPLE)]
        started, importing = time.perf_counter(), desk.start("import", store, "--visibility", "team")
        ids = [each["id"] for each in eventually(lambda: admin.get("/api/v1/sessions").json()["items"])]
        times = defaultdict(list)
        with ThreadPoolExecutor(PEOPLE) as pool:
            list(
                pool.map(
                    lambda number: _use(clients[number], random.Random(number), ids, importing, times), range(PEOPLE)
                )
            )
        seconds = time.perf_counter() - started
        assert importing.returncode == 0, importing.log.read_text()
        assert admin.get("/api/v1/usage").json()["totals"]["tokens"] == expected["tokens"]
        kept = sum(len(admin.get(f"/api/v1/sessions/{pk}/comments?limit=500").json()["items"]) for pk in ids)
        assert kept == len(times["comment"])
    p95 = [statistics.quantiles(times[action], n=20)[-1] for action in ("list", "transcript", "search", "comment")]
    return seconds, sum(map(len, times.values())), f"{kept} of {len(times['comment'])}", *p95


def _use(client, rng, ids, importing, times):
    actions = {
        "list": lambda: client.get("/"),
        "transcript": lambda: client.get(f"/sessions/{rng.choice(ids)}/"),
        "search": lambda: client.get("/search/", params={"q": rng.choice(["invoice", "retry timeout", "parseHeader"])}),
        "comment": lambda: client.post(f"/api/v1/sessions/{rng.choice(ids)}/comments", json={"body": "Worth a look"}),
    }
    while importing.poll() is None:
        time.sleep(rng.uniform(*READING_S))
        action = rng.choice(sorted(actions))
        times[action].append(elapsed_ms(actions[action]))
