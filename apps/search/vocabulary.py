"""Every word in the index, for finding the words that contain a fragment.

Words are kept many to a row, with a space on each side, so that one pass over a few megabytes finds any part of any of
them. A word that is listed twice, or no longer indexed, does no harm. A missing one would hide results.

Picking out the new words costs a tenth of an import. So a large one may let the list fall behind, and copy it from the
index at its end, or as soon as someone searches or writes. Until then a search reads the index's own words, which is as
exact and much slower.
"""

import secrets
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from django.db import transaction

from apps.core.bulk import execute, select, stream
from apps.core.long_writes import ask_for_a_turn
from apps.search.engines import engine

WORDS_PER_ROW = 500
MOST_REMEMBERED = 1_000_000
BEHIND = "behind"  # In place of a generation.

_INDEXED = "(SELECT ' ' || term || ' ' AS words FROM search_index_words)"
_listed: dict[str, set[bytes]] = {}
"""What this process knows to be listed and committed, by generation. Replacing the list starts a new generation."""


def add(entries: Iterable[bytes]) -> None:
    """Given each entry's words."""
    if (generation := _generation()) == BEHIND:
        return
    if (listed := _listed.get(generation)) is None:
        listed = set(map(str.encode, islice(all_words(), MOST_REMEMBERED // 2)))
    if new := set(chain.from_iterable(map(bytes.split, entries))) - listed:
        _insert(map(bytes.decode, new))
    # Even what was just read waits for the commit, as it may hold this transaction's own words.
    transaction.on_commit(lambda: _remember(generation, listed, new))


def fall_behind() -> None:
    if engine().knows_its_words:
        execute("UPDATE search_generation SET token = %s", [BEHIND])


def catch_up() -> None:
    if _generation() == BEHIND:
        with transaction.atomic():
            copy_from_index()


def copy_from_index() -> None:
    execute("DELETE FROM search_vocabulary")
    execute("UPDATE search_generation SET token = %s", [secrets.token_hex(8)])
    _listed.clear()
    _insert(_indexed_words())


def all_words() -> Iterator[str]:
    if _generation() == BEHIND:
        return _indexed_words()
    return (word for (row,) in stream("SELECT words FROM search_vocabulary") for word in row.split())


def containing(fragment: str, limit: int) -> list[str] | None:
    """None if there are more than `limit`. A space at an end of the fragment ties it to that end of the word."""
    found = set()
    listing = "search_vocabulary"
    if _generation() == BEHIND:
        listing = _INDEXED
        ask_for_a_turn()
    for (row,) in stream(f"SELECT words FROM {listing} WHERE {engine().position_function}(words, %s) > 0", [fragment]):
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


def _generation() -> str:
    return str(select("SELECT token FROM search_generation")[0][0])


def _indexed_words() -> Iterator[str]:
    return (word for word, _ in engine().word_counts())


def _remember(generation: str, listed: set[bytes], new: set[bytes]) -> None:
    if len(listed) > MOST_REMEMBERED:
        listed.clear()
    listed.update(new)
    if generation not in _listed:
        _listed.clear()
    _listed[generation] = listed
