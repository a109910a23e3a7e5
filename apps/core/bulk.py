"""Plain SQL for the tables that an import fills. `bulk_create` costs about fifteen times as much a row."""

import sqlite3
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models

T = TypeVar("T")

IDS_PER_QUERY = 500

# For a value of these types, sqlite3 otherwise raises and catches an exception. These bind the same values as it would.
sqlite3.register_adapter(bool, int)
sqlite3.register_adapter(bytes, bytes)
sqlite3.register_adapter(type(None), {None: None}.get)


def in_batches(ids: Sequence[T]) -> Iterator[Sequence[T]]:
    """As many at a time as a statement can take."""
    return (ids[start : start + IDS_PER_QUERY] for start in range(0, len(ids), IDS_PER_QUERY))


def insert_rows(model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    if rows := list(rows):
        names, marks = ", ".join(f'"{column}"' for column in columns), ", ".join(["%s"] * len(columns))
        execute_many(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})", rows)


def delete_rows(model: type[models.Model], ids: Iterable[int], column: str = "id") -> None:
    execute_many(f"DELETE FROM {model._meta.db_table} WHERE {column} = %s", [(row_id,) for row_id in ids])


def select_range(model: type[models.Model], columns: Sequence[str], ids: tuple[int, int]) -> list[Any]:
    """The rows whose id lies between two bounds, in order."""
    names = ", ".join(f'"{column}"' for column in columns)
    return select(f"SELECT {names} FROM {model._meta.db_table} WHERE id BETWEEN %s AND %s ORDER BY id", ids)


def select_each(model: type[models.Model], columns: str, ids: Sequence[int]) -> Iterator[Any]:
    """The id and these columns of each row that exists, in no order."""
    for some in in_batches(ids):
        marks = ", ".join(["%s"] * len(some))
        yield from select(f"SELECT id, {columns} FROM {model._meta.db_table} WHERE id IN ({marks})", some)


def insert_object(instance: models.Model) -> None:
    """`save` for a new row, without building a query."""
    fields = [field for field in instance._meta.concrete_fields if not field.primary_key]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    statement = f"INSERT INTO {instance._meta.db_table} ({names}) VALUES ({marks}) RETURNING id"
    [(instance.pk,)] = select(statement, _stored_values(instance, fields))
    instance._state.adding, instance._state.db = False, connection.alias


def update_object(instance: models.Model, *, leaving: Container[str] = ()) -> None:
    """`save` for a stored row, without building a query."""
    fields = [each for each in instance._meta.concrete_fields if not each.primary_key and each.name not in leaving]
    assignments = ", ".join(f'"{field.column}" = %s' for field in fields)
    values = [*_stored_values(instance, fields), instance.pk]
    execute(f"UPDATE {instance._meta.db_table} SET {assignments} WHERE id = %s", values)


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


def _stored_values(instance: models.Model, fields: Iterable["models.Field[Any, Any]"]) -> list[Any]:
    database, values = connections[DEFAULT_DB_ALIAS], vars(instance)
    converted = (models.DateTimeField, models.JSONField)
    return [
        field.get_db_prep_save(values[field.attname], database)
        if isinstance(field, converted)
        else values[field.attname]
        for field in fields
    ]
