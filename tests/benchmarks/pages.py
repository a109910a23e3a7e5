"""Tracedesk's own targets on the corpus: how long a page takes, and how long until an append shows."""

from tests.benchmarks.corpus import append_to_visible_ms, corpus
from tests.benchmarks.measuring import median_ms, print_table, run_seconds
from tests.benchmarks.tracedesk import Tracedesk

PAGE_TARGET_MS = 100
APPEND_TARGET_MS = 1_000
TURNS = 21


def run(work, scratch):
    store, expected = corpus(work, 2_000)
    tracedesk = Tracedesk(scratch / "tracedesk", store, expected)
    tracedesk.cold_import(run_seconds)
    with tracedesk.serving():
        rows = [(name, median_ms(request, TURNS), PAGE_TARGET_MS) for name, request in tracedesk.pages().items()]
        wait_ms = append_to_visible_ms(store / expected["giant"]["path"], tracedesk.newest_text)
        rows.append(("Append to the giant session, until visible, ms", wait_ms, APPEND_TARGET_MS))
    judged = [(name, measured, target, "yes" if measured <= target else "NO") for name, measured, target in rows]
    print_table(("Measure", "Median", "Target", "Met"), judged)
