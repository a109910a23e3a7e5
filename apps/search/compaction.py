"""Dropping the words of removed entries, which linger in the index and the list of words until then."""

from django.db import connection, transaction

from apps.core.bulk import execute
from apps.search import vocabulary
from apps.search.engines import engine


def compact(*, rewrite_files: bool) -> None:
    """Rewrite the index and the list without them.

    PostgreSQL only frees their space for reuse, unless `rewrite_files` is given, which locks out searches meanwhile.
    """
    with transaction.atomic():
        engine().lock()
        vocabulary.copy_from_index()
    if connection.vendor == "sqlite":
        execute("INSERT INTO search_index (search_index) VALUES ('optimize')")
    elif not connection.in_atomic_block:
        execute(f"VACUUM (FULL {rewrite_files}) search_index, search_vocabulary")
