"""Keeping the full-text index in step with the steps. An entry's id is its step's."""

from collections.abc import Iterable

from django.db import connection


def add(entries: Iterable[tuple[int, str]]) -> None:
    _execute("INSERT INTO search_index (rowid, text) VALUES (%s, %s)", entries)


def remove(entries: Iterable[tuple[int, str]]) -> None:
    """The index keeps no text, so it must be given exactly what was added."""
    _execute("INSERT INTO search_index (search_index, rowid, text) VALUES ('delete', %s, %s)", entries)


def _execute(statement: str, entries: Iterable[tuple[int, str]]) -> None:
    if rows := [entry for entry in entries if entry[1]]:
        with connection.cursor() as cursor:
            cursor.executemany(statement, rows)
