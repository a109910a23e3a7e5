"""Plain SQL for the tables that an import fills. `bulk_create` costs about fifteen times as much a row."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, models


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        names, marks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
        with connection.cursor() as cursor:
            cursor.executemany(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})", rows)


def delete_rows(model: type[models.Model], ids: Iterable[int], column: str = "id") -> None:
    if rows := [(row_id,) for row_id in ids]:
        with connection.cursor() as cursor:
            cursor.executemany(f"DELETE FROM {model._meta.db_table} WHERE {column} = %s", rows)


def select_range(model: type[models.Model], columns: Sequence[str], ids: tuple[int, int]) -> list[Any]:
    """The rows whose id lies between two bounds, in order."""
    names = ", ".join(f'"{column}"' for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {names} FROM {model._meta.db_table} WHERE id BETWEEN %s AND %s ORDER BY id", ids)
        return list(cursor.fetchall())
