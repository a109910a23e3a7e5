"""Summing up a session's rows a block at a time, so that an append to a long session reads only its last block.

A summary is remembered under a fingerprint of its rows, and nothing has to tell this module when they change.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from django.db.models import Model

from apps.core.bulk import delete_rows, insert_rows, select, select_range
from apps.sessions.ids import id_range
from apps.sessions.models import Session
from apps.usage.models import Rollup

BLOCK_ROWS = 1024
BLOCKS_REMEMBERED = 256
_PRIME = 2**31 - 1

T = TypeVar("T")


@dataclass(frozen=True)
class Summariser(Generic[T]):
    model: type[Model]
    columns: tuple[str, ...]
    variation: str  # SQL for a number that tells apart the states in which a row with one digest can be.
    summarise: Callable[[list[Any]], T]  # Its results are shared, and must not be changed.

    def blocks(self, session: Session) -> list[T]:
        """In order. A short session is one block."""
        first, last = id_range(session.pk)
        if session.step_count < 2 * BLOCK_ROWS:
            return [self.read((first, last))]
        rows = f"FROM {self.model._meta.db_table} WHERE id BETWEEN %s AND %s"
        [(last,)] = select(f"SELECT MAX(id) {rows}", [first, last])
        mixed = f"(digest %% {_PRIME}) * (({self.variation}) %% {_PRIME} + 1) %% {_PRIME} * (id %% {BLOCK_ROWS} + 1)"
        ranges = [(start, start + BLOCK_ROWS - 1) for start in range(first, (last or first) + 1, BLOCK_ROWS)]
        return [_remembered(self, ids, *select(f"SELECT COUNT(*), SUM({mixed}) {rows}", ids)) for ids in ranges]

    def read(self, ids: tuple[int, int]) -> T:
        return self.summarise(select_range(self.model, self.columns, ids))


@lru_cache(maxsize=BLOCKS_REMEMBERED)
def _remembered(summariser: Summariser[Any], ids: tuple[int, int], fingerprint: tuple[Any, ...]) -> Any:
    return summariser.read(ids)


def write_rollup(
    model: type[Rollup], session: Session, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]
) -> None:
    """Make these the session's rows, writing only those that differ."""
    found = select(f"SELECT id, {', '.join(columns)} FROM {model._meta.db_table} WHERE session_id = %s", [session.pk])
    outdated = {row[1:]: row[0] for row in found}
    new = [(session.pk, *row) for row in rows if outdated.pop(row, None) is None]
    delete_rows(model, outdated.values())
    insert_rows(model, ("session_id", *columns), new)
