"""`python -m tests.secret_rates [FOLDER…]` prints the figures of docs/secrets.md.

They are the share of the made-up secrets that is caught, and each value that is masked in the folders' files.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from apps.lib.secrets import mask, secret_spans
from tests.support.secret_corpus import cases

SEED = 2026  # Not that of the tests, nor one that the rules were tuned on.
ROUNDS = 10
SUFFIXES = {".py", ".js", ".mjs", ".ts", ".json", ".yaml", ".yml", ".toml", ".cfg", ".sh", ".html", ".md", ".rst"}
SKIPPED_FOLDERS = {"test", "tests"}


def print_catch_rates():
    tried = Counter()
    caught = Counter()
    for case in cases(SEED, ROUNDS):
        is_caught = case.is_caught(mask(case.text))
        for row in (("form", case.group), ("kind", case.kind), ("frame", case.frame), ("whole", "All")):
            tried[row] += 1
            caught[row] += is_caught
    for row in sorted(tried, key=lambda row: row[0]):
        print(f"| {row[1]} | {tried[row]:,} | {caught[row] / tried[row]:.2%} |")


def texts_in(folder):
    for path in sorted(folder.rglob("*")):
        if path.suffix in SUFFIXES and path.is_file() and SKIPPED_FOLDERS.isdisjoint(path.relative_to(folder).parts):
            yield path.read_text(encoding="utf-8", errors="replace")


def print_masked_values(folder):
    places = {}
    size = 0
    seconds = 0
    for text in texts_in(folder):
        began = time.process_time()
        spans = secret_spans(text)
        seconds += time.process_time() - began
        size += len(text)
        for start, end in spans:
            places.setdefault(text[start:end], text[max(0, start - 40) : start].rpartition("\n")[2].lstrip())
    print(f"\n{folder}: {len(places)} different values in {size / 1e6:.0f} MB, at {size / 1e6 / seconds:.0f} MB/s")
    for value, before in places.items():
        print(f"    {before}«{value[:40]!r}»")


if __name__ == "__main__":
    print_catch_rates()
    for name in sys.argv[1:]:
        print_masked_values(Path(name))
