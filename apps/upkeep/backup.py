"""Taking a backup: every table as of one moment, while others go on writing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.core.database import refuse_newer
from apps.core.sequences import last_ids
from apps.upkeep.backup_file import Header, write_file
from apps.upkeep.tables import read_rows, tables_of

LEFT_OUT = {"django_session"}  # Whoever read a browser's sign-in from a backup could use it.


def save_backup(path: Path) -> None:
    """The file appears only once it is whole, and only its owner can read it."""
    descriptor, partial = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as file:
            write_backup(file)
            file.flush()
            os.fsync(descriptor)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def write_backup(file: IO[bytes]) -> None:
    with _snapshot():
        loader = MigrationLoader(connection)
        applied = sorted(loader.applied_migrations)
        refuse_newer("The database", applied, loader)
        tables = tables_of(loader.project_state([key for key in applied if key in loader.graph.nodes]).apps)
        header = Header(timezone.now(), applied, last_ids())
        write_file(
            file, header, (rows for name in sorted(tables.keys() - LEFT_OUT) for rows in read_rows(tables[name]))
        )


@contextmanager
def _snapshot() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")  # Django's own transactions would keep every writer waiting.
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
        else:
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
