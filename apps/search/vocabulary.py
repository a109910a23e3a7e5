"""Every word in the index, for finding the words that contain a fragment.

Words are kept many to a row, with a space on each side, so that one pass over a few megabytes finds any part of any of
them. A word that is listed twice, or no longer indexed, does no harm. A missing one would hide results.
"""

import secrets
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from django.db import transaction

from apps.core.bulk import execute, select, stream
from apps.search.engines import engine

WORDS_PER_ROW = 500
MOST_REMEMBERED = 1_000_000

_listed: dict[str, set[bytes]] = {}
"""What this process knows to be listed and committed, by generation. Replacing the list starts a new generation."""


def add(entries: Iterable[bytes]) -> None:
    """List the new words of these entries."""
    [(generation,)] = select("SELECT token FROM search_generation")
    listed = _listed.get(generation)
    if listed is None:
        listed = set(map(str.encode, islice(all_words(), MOST_REMEMBERED // 2)))
    new = set(chain.from_iterable(map(bytes.split, entries))) - listed
    _insert(map(bytes.decode, new))
    # Even what was just read waits for the commit, as it may hold this transaction's own words.
    transaction.on_commit(lambda: _remember(generation, listed, new))


def copy_from_index() -> None:
    execute("DELETE FROM search_vocabulary")
    execute("UPDATE search_generation SET token = %s", [secrets.token_hex(8)])
    _listed.clear()
    _insert(word for word, _ in engine().word_counts())


def all_words() -> Iterator[str]:
    for (row,) in stream("SELECT words FROM search_vocabulary"):
        yield from row.split()


def containing(fragment: str, limit: int) -> list[str] | None:
    """Return the words that contain a fragment, or None if over `limit`. A space in it stands for a word's end."""
    found = set()
    query = f"SELECT words FROM search_vocabulary WHERE {engine().position_function}(words, %s) > 0"
    for (row,) in stream(query, [fragment]):
        at = row.find(fragment)
        while at >= 0:
            start = row.rfind(" ", 0, at + 1) + 1
            end = row.find(" ", at + 1)
            found.add(row[start:end])
            at = row.find(fragment, end)
        if len(found) > limit:
            return None
    return sorted(found)


def _insert(words: Iterable[str]) -> None:
    remaining = iter(words)
    while row := " ".join(islice(remaining, WORDS_PER_ROW)):
        execute("INSERT INTO search_vocabulary (words) VALUES (%s)", [f" {row} "])


def _remember(generation: str, listed: set[bytes], new: set[bytes]) -> None:
    if len(listed) > MOST_REMEMBERED:
        listed.clear()
    listed.update(new)
    if generation not in _listed:
        _listed.clear()
    _listed[generation] = listed
