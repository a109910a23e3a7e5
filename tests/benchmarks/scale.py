"""The corpus, and ten times the corpus."""

from tests.benchmarks.comparing import compared
from tests.benchmarks.corpus import corpus
from tests.benchmarks.measuring import print_table
from tests.benchmarks.tracedesk import Tracedesk


def run(work, scratch):
    small, large = (Tracedesk(scratch / str(sessions), *corpus(work, sessions)) for sessions in (2_000, 20_000))
    rows = [("Transcripts, MB", small.expected["bytes"] / 1e6, large.expected["bytes"] / 1e6), *compared(small, large)]
    print_table(
        ("Measure", "2,000 sessions", "20,000 sessions", "Ratio"), [(*row, f"{row[2] / row[1]:.1f}") for row in rows]
    )
