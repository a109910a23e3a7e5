"""Restoring a backup: build the tables as they were then, fill them, and upgrade, in one transaction."""

import shutil
from collections.abc import Callable

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, connection, models
from django.db.migrations.loader import MigrationLoader

from apps.accounts.audit import audit
from apps.core.bulk import select
from apps.core.database import migrate_to, migrate_to_latest, refuse_newer, schema_transaction
from apps.core.locks import lock
from apps.core.sequences import skip_used_ids
from apps.ingest.earlier_sessions import identify_earlier_sessions
from apps.lib.errors import Conflict, Refusal
from apps.projects.regrouping import locate_earlier_sessions
from apps.search import index
from apps.upkeep.backup_file import BackupFile, Damaged
from apps.upkeep.remasking import remask_if_needed
from apps.upkeep.tables import Model, tables_of, write_rows

FILLED_BY_MIGRATING = {"django_migrations", "django_content_type", "auth_permission", "upkeep_remasking"}
FILLED_BY_ANY_SYNC = {"django_tasks_database_dbtaskresult"}
SQLITE_ROOM = 3  # Times the rows' size: for them and their indexes, and for the log until it is merged.


def restore(backup: BackupFile, tell: Callable[[str], None]) -> None:
    loader = MigrationLoader(None)
    refuse_newer("The backup", backup.header.migrations, loader)
    _require_room(backup.size)
    with lock("migrate"), schema_transaction():
        _drop_empty_tables()
        tell(f"Restoring the backup of {backup.header.made_at:%Y-%m-%d %H:%M} UTC")
        newest = dict(sorted(key for key in backup.header.migrations if key in loader.graph.nodes))
        _fill(tables_of(migrate_to(list(newest.items())).apps), backup)
        migrate_to_latest()
        tell("Building the search index")
        index.rebuild()
        audit(None, "backup.restore", f"the backup of {backup.header.made_at:%Y-%m-%d %H:%M} UTC")
    locate_earlier_sessions()
    identify_earlier_sessions()
    remask_if_needed()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if connection.vendor == "sqlite" else "ANALYZE")


def _require_room(size: int) -> None:
    if connection.vendor == "sqlite" and shutil.disk_usage(settings.DATA_DIR).free < SQLITE_ROOM * size:
        megabytes = SQLITE_ROOM * size // 10**6 + 1
        raise Refusal(f"Restoring needs about {megabytes:,} MB free in {settings.DATA_DIR}. Nothing was changed.")


def _drop_empty_tables() -> None:
    """A database that has been migrated and never used counts as empty."""
    loader = MigrationLoader(connection)
    refuse_newer("The database", loader.applied_migrations, loader)
    tables = sorted(connection.introspection.table_names())
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    modelled = tables_of(apps).keys() - FILLED_BY_MIGRATING - FILLED_BY_ANY_SYNC
    with connection.cursor() as cursor:
        for table in tables:
            if table in modelled and connection.vendor != "sqlite":
                cursor.execute(f"LOCK TABLE {table}")
            is_ours = loader.applied_migrations and table.startswith(prefixes)
            if not is_ours or (table in modelled and select(f"SELECT 1 FROM {table} LIMIT 1")):
                raise Conflict(
                    f"The database is not empty (see its table {table}), so nothing was changed. "
                    "Restore into a new data folder, or a new PostgreSQL database."
                )
        for table in tables:
            cascade = "" if connection.vendor == "sqlite" else " CASCADE"
            cursor.execute(f"DROP TABLE IF EXISTS {connection.ops.quote_name(table)}{cascade}")


def _fill(tables: dict[str, Model], backup: BackupFile) -> None:
    with connection.cursor() as cursor:
        for table in tables:  # The backup has its own copy of any row that a migration adds.
            cursor.execute(f"DELETE FROM {table}")
    try:
        for batch in backup.batches():
            if batch.table not in tables:
                raise Damaged(f"the version that made it has no table {batch.table}")
            write_rows(tables[batch.table], batch)
        connection.check_constraints()
    except (DataError, IntegrityError, ValidationError, ValueError, TypeError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise Refusal(f"The backup holds a row that this database refuses ({cause}). Nothing was changed.") from None
    skip_used_ids(
        {
            table: max(
                backup.header.last_ids.get(table, 0), select(f"SELECT MAX({key.column}) FROM {table}")[0][0] or 0
            )
            for table, model in tables.items()
            if isinstance(key := model._meta.pk, models.AutoField)
        }
    )
