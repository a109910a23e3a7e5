"""Reading the text behind index entries."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from apps.core.bulk import select
from apps.search.filters import TITLE
from apps.search.query import Term
from apps.search.words import fold
from apps.sessions.content import Content, searchable_text, unpacked_output
from apps.sessions.ids import MAX_NUMBER, NUMBER_BITS
from apps.sessions.models import Body, Session, Step, indexed_title

FIRST_BATCH = 4
LARGEST_BATCH = 128


@dataclass(frozen=True)
class Entry:
    id: int
    key: str | None  # None for a session's title.
    kind: str
    name: str
    status: str
    texts: tuple[str, str]  # The output is the second.

    @property
    def position(self) -> int:
        return self.id & MAX_NUMBER

    @cached_property
    def folded(self) -> list[str]:
        return [fold(text) for text in self.texts]

    def holds(self, term: Term) -> bool:
        return any(map(term.pattern.search, self.folded))


def read_entries(ids: Iterable[int]) -> Iterator[Entry]:
    """Read entries in the order given, in batches that grow, since most callers stop after a few."""
    remaining = iter(ids)
    size = FIRST_BATCH
    while batch := list(islice(remaining, size)):
        rows = {pk: row for pk, *row in select(_steps_statement(len(batch)), batch)}
        for entry_id in batch:
            if entry_id in rows:
                key, kind, name, status, content, output = rows[entry_id]
                texts = searchable_text(Content.unpacked(content), None), unpacked_output(output) or ""
                yield Entry(entry_id, key, kind, name, status, texts)
            elif not entry_id & MAX_NUMBER:
                yield from _title(entry_id)
        size = min(size * 4, LARGEST_BATCH)


def _steps_statement(count: int) -> str:
    # Building this query through the ORM would cost ten times as much as running it.
    return (
        f'SELECT step.id, "key", kind, name, status, packed_content, packed_output FROM {Step._meta.db_table} AS step'
        f" JOIN {Body._meta.db_table} AS body ON body.id = step.id WHERE step.id IN ({', '.join(['%s'] * count)})"
    )


def _title(entry_id: int) -> list[Entry]:
    rows = select(
        f"SELECT given_title, native_title FROM {Session._meta.db_table} WHERE id = %s", [entry_id >> NUMBER_BITS]
    )
    return [Entry(entry_id, None, TITLE, "", "", (indexed_title(*row), "")) for row in rows if any(row)]
