"""The corpus, and ten times the corpus."""

import statistics

from tests.benchmarks.corpus import corpus
from tests.benchmarks.measuring import import_measured, median_ms, print_table, serving, size_mb
from tests.benchmarks.peer import measure_pages
from tests.support.desk import Desk


def run(work, scratch):
    small, large = (_measure(*corpus(work, sessions), Desk(scratch / str(sessions))) for sessions in (2_000, 20_000))
    rows = [(name, value, large[name], f"{large[name] / value:.1f}") for name, value in small.items()]
    print_table(("Measure", "2,000 sessions", "20,000 sessions", "Ratio"), rows)


def _measure(store, expected, desk):
    cold = import_measured(desk, store)
    figures = {
        "Transcripts, MB": expected["bytes"] / 1e6,
        "Cold import, s": cold.seconds,
        "Peak memory, MB": cold.peak_mb,
        "Size on disk, MB": size_mb(desk.data),
    }
    with serving(desk) as (_, client):

        def search_ms(text):
            return median_ms(lambda: client.get("/api/v1/search", params={"q": f'"{text}"', "limit": 20}), 3)

        assert client.get("/api/v1/usage").json()["totals"]["tokens"] == expected["tokens"]
        return figures | {
            "No-change sync, ms": median_ms(lambda: client.post("/api/v1/sync")),
            "Search, median needle, ms": statistics.median(search_ms(each["query"]) for each in expected["needles"]),
            "Search for `the`, ms": search_ms("the"),
            **measure_pages(client),
        }
