"""Tracedesk beside agentsview, on the same corpus and over HTTP. It has no HTML pages, so only JSON is compared."""

from tests.benchmarks import agentsview
from tests.benchmarks.comparing import compared
from tests.benchmarks.corpus import append_to_visible_ms, corpus
from tests.benchmarks.measuring import print_table
from tests.benchmarks.tracedesk import Tracedesk


def run(work, scratch):
    store, expected = corpus(work, 2_000)
    giant = store / expected["giant"]["path"]
    theirs = agentsview.Agentsview(agentsview.install(work), scratch / "peer", store, expected)
    ours = Tracedesk(scratch / "tracedesk", store, expected)
    rows = list(compared(theirs, ours, timed_imports=5))
    # One at a time, since both would read the same lines.
    with ours.serving():
        idle, our_wait = ours.idle_percent(), append_to_visible_ms(giant, ours.newest_text)
    with theirs.serving():
        rows.append(("Append to visible, ms", append_to_visible_ms(giant, theirs.newest_text), our_wait))
    rows = [(*row, f"{row[1] / row[2]:.2f}" if isinstance(row[1], float) else "–") for row in rows]
    print_table(("Measure", "agentsview", "Tracedesk", "Theirs ÷ ours"), [*rows, ("Idle, % of a core", "–", idle, "–")])
