"""Keeping the full-text index in step with the steps. An entry's id is its step's; position 0 is the title."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction

from apps.search import vocabulary
from apps.search.engines import Rows, engine
from apps.search.words import distinct_words, entry_words
from apps.sessions.content import searchable_text
from apps.sessions.ids import packed_id
from apps.sessions.models import Body, Session, indexed_title

Entries = Iterable[tuple[int, bytes]]
"""Each id with the `entry_words` of its text."""


_held_back: ContextVar[dict[int, bytes] | None] = ContextVar("held_back", default=None)


@contextmanager
def adding_at_once() -> Iterator[None]:
    """Add all entries at the end. FTS5 writes out a segment whenever a statement on another table comes between."""
    held: dict[int, bytes] = {}
    token = _held_back.set(held)
    try:
        yield
    finally:
        _held_back.reset(token)
    add(sorted(held.items()))


def title_entry(session_id: int, title: str | None) -> tuple[int, bytes]:
    return packed_id(session_id, 0), entry_words(title or "")


def add(entries: Entries) -> None:
    rows = _rows(entries)
    held = _held_back.get()
    if held is not None:
        held.update(rows)
    elif rows:
        with transaction.atomic(savepoint=False):
            engine().insert(rows)
            vocabulary.add(words for _, words in rows)


def remove(entries: Entries) -> None:
    """Remove entries. The index keeps no text, so it must be given exactly what was added."""
    held = _held_back.get() or {}
    rows = []
    for entry_id, words in _rows(entries):
        if held.pop(entry_id, None) is None:
            rows.append((entry_id, words))
    if rows:
        engine().delete(rows)


def clear() -> None:
    with transaction.atomic():
        engine().clear()
        vocabulary.copy_from_index()


def rebuild() -> int:
    """Index every stored title and step afresh, in one transaction. Returns how many there are."""
    count = 0
    with transaction.atomic():
        engine().clear()
        for entries in _stored_entries():
            engine().insert(_rows(entries))
            count += len(entries)
        vocabulary.copy_from_index()
    return count


def check() -> list[str]:
    """Return what is wrong with the index, as sentences. It reads all stored text, and syncing waits meanwhile."""
    with transaction.atomic():
        engine().lock()
        stored: Counter[bytes] = Counter()
        for entries in _stored_entries():
            for _, words in entries:
                stored.update(distinct_words(words))
        indexed = Counter({word.encode(): count for word, count in engine().word_counts()})
        unlisted = indexed.keys() - map(str.encode, vocabulary.all_words())
    faults = {
        "Words that the search index lacks for some steps": len(stored - indexed),
        "Words that the search index holds for steps without them": len(indexed - stored),
        "Words that cannot be found by their parts": len(unlisted),
    }
    return [f"{fault}: {count:,}." for fault, count in faults.items() if count]


def _rows(entries: Entries) -> Rows:
    return [(entry_id, words) for entry_id, words in entries if words]


def _stored_entries() -> Iterator[list[tuple[int, bytes]]]:
    titles = Session.objects.order_by("pk").values_list("pk", "given_title", "native_title")
    yield [title_entry(pk, indexed_title(given, native)) for pk, given, native in titles if given or native]
    last = 0
    while bodies := list(Body.objects.filter(pk__gt=last).order_by("pk")[:500]):
        yield [(body.pk, entry_words(searchable_text(body.content, body.output))) for body in bodies]
        last = bodies[-1].pk
