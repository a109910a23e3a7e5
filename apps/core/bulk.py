"""Plain SQL for the tables that an import fills. `bulk_create` costs about fifteen times as much a row."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import connection, models

T = TypeVar("T")

IDS_PER_QUERY = 500


def in_batches(ids: Sequence[T]) -> Iterator[Sequence[T]]:
    """Split ids into as many at a time as a statement can take."""
    return (ids[start : start + IDS_PER_QUERY] for start in range(0, len(ids), IDS_PER_QUERY))


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    marks = ", ".join(["%s"] * len(columns))
    execute_many(f"INSERT INTO {model._meta.db_table} ({_quoted(columns)}) VALUES ({marks})", list(rows))


def delete_rows(model: type[models.Model], ids: Iterable[int], column: str = "id") -> None:
    execute_many(f"DELETE FROM {model._meta.db_table} WHERE {column} = %s", [(row_id,) for row_id in ids])


def select_range(model: type[models.Model], columns: Sequence[str], ids: tuple[int, int]) -> list[Any]:
    """Read the rows whose id lies between two bounds, in order."""
    return select(f"SELECT {_quoted(columns)} FROM {model._meta.db_table} WHERE id BETWEEN %s AND %s ORDER BY id", ids)


def select_each(model: type[models.Model], columns: str, ids: Sequence[int]) -> Iterator[Any]:
    """Read the id and these columns of each row that exists, in no order."""
    for some in in_batches(ids):
        marks = ", ".join(["%s"] * len(some))
        yield from select(f"SELECT id, {columns} FROM {model._meta.db_table} WHERE id IN ({marks})", some)


def select(statement: str, values: Sequence[Any] = ()) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())


def stream(statement: str, values: Sequence[Any] = ()) -> Iterator[Any]:
    """`select`, for more rows than should be in memory at once."""
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        while rows := cursor.fetchmany(100):
            yield from rows


def execute(statement: str, values: Sequence[Any] = ()) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


def execute_many(statement: str, rows: Sequence[Sequence[Any]]) -> None:
    if rows:
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)


def _quoted(columns: Sequence[str]) -> str:
    return '"' + '", "'.join(columns) + '"'
