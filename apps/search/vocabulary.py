"""Every word in the index, for finding the words that contain a fragment.

Words are kept many to a row, with a space on each side, so that one pass over a few megabytes finds any part of any of
them. A word that is listed twice, or no longer indexed, does no harm. A missing one would hide results.
"""

import secrets
from collections.abc import Iterable, Iterator
from itertools import islice

from django.db import transaction

from apps.core.bulk import execute, select, stream
from apps.search.engines import engine

WORDS_PER_ROW = 500
MOST_REMEMBERED = 1_000_000

_listed: dict[str, set[bytes]] = {}
"""What this process knows to be listed and committed, by generation. Replacing the list starts a new generation."""


def add(words: set[bytes]) -> None:
    listed = _listed_words()
    if new := words - listed:
        _insert(word.decode() for word in new)
        transaction.on_commit(lambda: _remember(listed, new))


def replace(words: Iterable[str]) -> None:
    execute("DELETE FROM search_vocabulary")
    execute("UPDATE search_generation SET token = %s", [secrets.token_hex(8)])
    _listed.clear()
    _insert(words)


def all_words() -> Iterator[str]:
    for (row,) in stream("SELECT words FROM search_vocabulary"):
        yield from row.split()


def containing(fragment: str, limit: int) -> list[str] | None:
    """None if there are more than `limit`. A space at an end of the fragment ties it to that end of the word."""
    found = set()
    statement = f"SELECT words FROM search_vocabulary WHERE {engine().position_function}(words, %s) > 0"
    for (row,) in stream(statement, [fragment]):
        at = row.find(fragment)
        while at >= 0:
            start, end = row.rfind(" ", 0, at + 1) + 1, row.find(" ", at + 1)
            found.add(row[start:end])
            at = row.find(fragment, end)
        if len(found) > limit:
            return None
    return sorted(found)


def _insert(words: Iterable[str]) -> None:
    remaining = iter(words)
    while row := " ".join(islice(remaining, WORDS_PER_ROW)):
        execute("INSERT INTO search_vocabulary (words) VALUES (%s)", [f" {row} "])


def _listed_words() -> set[bytes]:
    [(generation,)] = select("SELECT token FROM search_generation")
    if (listed := _listed.get(generation)) is None:
        _listed.clear()
        listed = _listed[generation] = set(map(str.encode, islice(all_words(), MOST_REMEMBERED // 2)))
    return listed


def _remember(listed: set[bytes], words: set[bytes]) -> None:
    if len(listed) > MOST_REMEMBERED:
        listed.clear()
    listed.update(words)
