"""The same measures of two programs. Their requests take turns, so that a busy moment slows both alike."""

import os
import shutil
import statistics
import sys
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.measuring import elapsed_ms, run_measured, run_seconds, size_mb

TURNS, TURNS_A_NEEDLE = 21, 3


def compared(*programs, timed_imports=0):
    """Yields each measure's name, and then every program's figure.

    Without `timed_imports`, the import whose memory is sampled is the one that is timed.
    """
    for row in _rows(programs, timed_imports):
        print(*row, file=sys.stderr)
        yield row


def _rows(programs, timed_imports):
    sampled = [_cold_import(program, run_measured) for program in programs]
    times = [[_cold_import(program, run_seconds) for program in programs] for _ in range(timed_imports)]
    times = times or [[each.seconds for each in sampled]]
    print("Each turn's imports, s:", times, file=sys.stderr)
    yield "Cold import, s", *map(statistics.median, zip(*times, strict=True))
    yield "Peak memory, MB", *(each.peak_mb for each in sampled)
    yield "Size on disk, MB", *(size_mb(program.data) for program in programs)
    with ExitStack() as servers:
        for program in programs:
            servers.enter_context(program.serving())
        needles = [program.expected["needles"] for program in programs]
        yield "Needles found, of 15", *(sum(map(each.finds, each.expected["needles"])) for each in programs)
        searches = [
            [partial(each.search, needle["query"]) for needle in own]
            for each, own in zip(programs, needles, strict=True)
        ]
        medians = [_medians_ms(requests, TURNS_A_NEEDLE) for requests in zip(*searches, strict=True)]
        yield "Search, median needle, ms", *map(statistics.median, zip(*medians, strict=True))
        requests = [program.requests() for program in programs]
        for name in requests[0]:
            yield name, *_medians_ms([each[name] for each in requests], TURNS)


def _cold_import(program, run):
    shutil.rmtree(program.data, ignore_errors=True)
    os.sync()  # Or it would share the machine with the writing out of the run before.
    return program.cold_import(run)


def _medians_ms(requests, turns):
    """The first turn warms the caches."""
    times = [[elapsed_ms(request) for request in requests] for _ in range(1 + turns)]
    return [statistics.median(each) for each in zip(*times[1:], strict=True)]
