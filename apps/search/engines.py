"""The only SQL that differs by database: a table from words to the entries that hold them, with no positions."""

import json
from collections.abc import Iterator, Sequence

import msgspec
from django.db import connection

from apps.core.bulk import execute, execute_many, select, stream
from apps.search.words import distinct_words

Rows = Sequence[tuple[int, bytes]]
"""An entry's id, and its `entry_words`."""
Span = tuple[int, int]
"""The lowest and the highest id wanted."""
EVERYWHERE = (0, 2**63 - 1)


class Sqlite:
    """A contentless FTS5 table. Ids come back as one JSON array, several times faster than as rows."""

    position_function = "instr"  # SQL for where one text is in another, or 0.

    def lock(self) -> None:
        """Keep other writers out until the transaction ends, as every transaction here does anyway."""

    def insert(self, rows: Rows) -> None:
        execute_many("INSERT INTO search_index (rowid, words) VALUES (%s, %s)", rows)

    def delete(self, rows: Rows) -> None:
        # FTS5 takes the index for corrupt if it is told to delete more words than it was given.
        statement = "INSERT INTO search_index (search_index, rowid, words) VALUES ('delete', %s, %s)"
        execute_many(statement, _without_repeats(rows))

    def clear(self) -> None:
        execute("INSERT INTO search_index (search_index) VALUES ('delete-all')")

    def holding_all(self, words: Sequence[str], span: Span) -> list[int]:
        return self._matching([" ".join(f'"{word}"' for word in words)], span)

    def holding_any(self, words: Sequence[str], span: Span) -> list[int]:
        """May name an entry twice. It looks each word up, since FTS5's own OR visits every word for every entry."""
        return self._matching([f'"{word}"' for word in words], span)

    def word_counts(self) -> Iterator[tuple[str, int]]:
        """Yield each word with the number of entries that hold it."""
        return stream("SELECT term, doc FROM search_index_words")

    def _matching(self, expressions: list[str], span: Span) -> list[int]:
        [(ids,)] = select(
            "SELECT json_group_array(search_index.rowid) FROM json_each(%s) AS wanted CROSS JOIN search_index"
            " WHERE search_index MATCH wanted.value AND search_index.rowid BETWEEN %s AND %s",
            [json.dumps(expressions), *span],
        )
        return msgspec.json.decode(ids, type=list[int])


class Postgres:
    """An array of words under a GIN index. Unlike a tsvector, an array has no size limit that text can reach."""

    position_function = "strpos"

    def lock(self) -> None:
        execute("LOCK TABLE search_index IN EXCLUSIVE MODE")

    def insert(self, rows: Rows) -> None:
        execute_many(
            "INSERT INTO search_index (id, words) VALUES (%s, string_to_array(%s, ' '))", _without_repeats(rows)
        )

    def delete(self, rows: Rows) -> None:
        execute("DELETE FROM search_index WHERE id = ANY(%s)", [[entry_id for entry_id, _ in rows]])

    def clear(self) -> None:
        execute("TRUNCATE search_index")

    def holding_all(self, words: Sequence[str], span: Span) -> list[int]:
        return self._matching("@>", words, span)

    def holding_any(self, words: Sequence[str], span: Span) -> list[int]:
        return self._matching("&&", words, span)

    def word_counts(self) -> Iterator[tuple[str, int]]:
        return stream("SELECT word, count(*) FROM search_index, unnest(words) AS word GROUP BY word")

    def _matching(self, operator: str, words: Sequence[str], span: Span) -> list[int]:
        # Shown the words or the span, the planner may choose to unpack every array instead of using the index.
        [(ids,)] = select(
            "SELECT coalesce(json_agg(id), '[]')::text FROM search_index"
            f" WHERE words {operator} (SELECT string_to_array(%s, ' ')) AND id + 0 BETWEEN %s AND %s",
            [" ".join(words), *span],
        )
        return msgspec.json.decode(ids, type=list[int])


def _without_repeats(rows: Rows) -> list[tuple[int, str]]:
    return [(entry_id, b" ".join(distinct_words(words)).decode()) for entry_id, words in rows]


def engine() -> Sqlite | Postgres:
    return Sqlite() if connection.vendor == "sqlite" else Postgres()
