"""Creating and upgrading the database. An upgrade is one transaction, so it happens whole or not at all."""

import logging
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import cast

from django.apps import apps
from django.conf import settings
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations import Migration, RunPython, RunSQL
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.migrations.state import ProjectState, StateApps
from django.dispatch import Signal
from django.utils import timezone

from apps.core.locks import lock
from apps.core.sequences import last_ids, skip_used_ids
from apps.lib.errors import Refusal

logger = logging.getLogger(__name__)

COPIES_KEPT = 2

MigrationKey = tuple[str, str]
"""An app's label and a migration's name."""

database_migrated = Signal()
"""Sent at every start, once the tables are up to date, for work on their rows that is too long for one transaction."""


def migrate_if_needed() -> None:
    with lock("migrate"):
        executor = MigrationExecutor(connection)
        refuse_newer("The database", executor.loader.applied_migrations, executor.loader)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if executor.loader.applied_migrations and connection.vendor == "sqlite":
                _copy_before_upgrade()
            with schema_transaction():
                migrate_to_latest()
    database_migrated.send(None)


def refuse_newer(what: str, applied: Iterable[MigrationKey], loader: MigrationLoader) -> None:
    known = {*loader.disk_migrations, *(key for each in loader.disk_migrations.values() for key in each.replaces)}
    if unknown := sorted(set(applied) - known):
        raise Refusal(
            f"{what} is from a newer version of Tracedesk (it has the migration {'.'.join(unknown[0])}). "
            "Nothing was changed. Upgrade Tracedesk to use it."
        )


@contextmanager
def schema_transaction() -> Iterator[None]:
    """SQLite can alter tables inside a transaction only if foreign keys were switched off before it began."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def migrate_to(targets: list[MigrationKey]) -> ProjectState:
    """Inside a `schema_transaction`. Returns the models as they then are."""
    executor = MigrationExecutor(connection, _after_each)
    if not executor.loader.applied_migrations and set(targets) == set(executor.loader.graph.leaf_nodes()):
        _create([step for step, _ in executor.migration_plan(targets)])
        return ProjectState.from_apps(apps)
    used = last_ids()  # SQLite alters a table by making a new one, which forgets the ids of deleted rows.
    state = executor.migrate(targets)
    skip_used_ids(used)
    return state


def migrate_to_latest() -> None:
    migrate_to(MigrationLoader(None).graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)


def _create(plan: Sequence[Migration]) -> None:
    """Straight from the models, since replaying their history takes seconds.

    What our migrations make by hand is made too, unless it is `elidable`, as one that only converts rows must be.
    """
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
    with connection.schema_editor() as editor:
        for migration in (each for each in plan if each.__module__.startswith("apps.")):
            for operation in (each for each in migration.operations if not each.elidable):
                if isinstance(operation, RunPython):
                    operation.code(cast(StateApps, apps), editor)
                elif isinstance(operation, RunSQL):
                    operation.database_forwards(migration.app_label, editor, ProjectState(), ProjectState())
    recorder = MigrationRecorder(connection)
    recorder.ensure_schema()
    recorder.migration_qs.bulk_create(recorder.Migration(app=each.app_label, name=each.name) for each in plan)


def _after_each(action: str, *_: object) -> None:
    """PostgreSQL alters no table whose changed rows still wait to be checked."""
    if action == "apply_success" and connection.vendor != "sqlite":
        connection.check_constraints()


def _copy_before_upgrade() -> None:
    folder = settings.DATA_DIR / "backups"
    partial, path = folder / "partial", folder / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        for leftover in folder.glob("partial*"):
            leftover.unlink()
        partial.touch(mode=0o600)
        with closing(sqlite3.connect(partial)) as copy:
            connection.connection.backup(copy)
        partial.replace(path)
    except (OSError, sqlite3.Error) as error:
        with suppress(OSError):
            partial.unlink()
        raise Refusal(f"The database was not upgraded, since it could not be copied to {folder}: {error}.") from None
    for old in sorted(folder.glob("before-upgrade-*.sqlite3"))[:-COPIES_KEPT]:
        old.unlink()
    logger.warning("Upgrading the database. %s is a copy of it as it was.", path)
