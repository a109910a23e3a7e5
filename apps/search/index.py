"""Keeping the full-text index in step with the steps. An entry's id is its step's; position 0 is the title."""

from collections import Counter
from collections.abc import Iterable, Iterator

from django.db import transaction

from apps.search import vocabulary
from apps.search.engines import engine
from apps.search.words import index_words
from apps.sessions.content import searchable_text
from apps.sessions.ids import packed_id
from apps.sessions.models import Body, Session

Entries = Iterable[tuple[int, str]]


def add(entries: Entries) -> None:
    rows, words = _rows(entries)
    if rows:
        with transaction.atomic(savepoint=False):
            engine().insert(rows)
            vocabulary.add(words)


def remove(entries: Entries) -> None:
    """The index keeps no text, so it must be given exactly what was added."""
    rows, _ = _rows(entries)
    if rows:
        engine().delete(rows)


def forget_removed() -> None:
    """Drop the words of removed entries, which linger until then. Call it after a purge has committed."""
    with transaction.atomic():
        engine().lock(exclusive=True)
        vocabulary.replace([word for word, _ in engine().word_counts()])
    engine().compact()


def clear() -> None:
    with transaction.atomic():
        engine().clear()
        vocabulary.replace([])


def rebuild() -> int:
    """Index every stored title and step afresh, in one transaction. Returns how many there are."""
    count, words = 0, set()
    with transaction.atomic():
        engine().clear()
        for entries in _stored_entries():
            rows, found = _rows(entries)
            engine().insert(rows)
            words |= found
            count += len(entries)
        vocabulary.replace(word.decode() for word in words)
    return count


def check() -> list[str]:
    """What is wrong with the index, as sentences. It reads all stored text, and syncing waits meanwhile."""
    with transaction.atomic():
        engine().lock(exclusive=True)
        stored: Counter[bytes] = Counter()
        for entries in _stored_entries():
            for _, text in entries:
                stored.update(index_words(text))
        indexed = Counter({word.encode(): count for word, count in engine().word_counts()})
        unlisted = indexed.keys() - map(str.encode, vocabulary.all_words())
    faults = {
        "Words that the search index lacks for some steps": len(stored - indexed),
        "Words that the search index holds for steps without them": len(indexed - stored),
        "Words that cannot be found by their parts": len(unlisted),
    }
    return [f"{fault}: {count:,}." for fault, count in faults.items() if count]


def _rows(entries: Entries) -> tuple[list[tuple[int, str]], set[bytes]]:
    rows, all_words = [], set()
    for entry_id, text in entries:
        if words := index_words(text):
            rows.append((entry_id, b" ".join(words).decode()))
            all_words |= words
    return rows, all_words


def _stored_entries() -> Iterator[list[tuple[int, str]]]:
    titles = Session.objects.order_by("pk").values_list("pk", "native_title")
    yield [(packed_id(pk, 0), title) for pk, title in titles if title]
    last = 0
    while bodies := list(Body.objects.filter(pk__gt=last).order_by("pk")[:500]):
        yield [(body.pk, searchable_text(body.content, body.output)) for body in bodies]
        last = bodies[-1].pk
