import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from apps.core.database import migrate_if_needed
from apps.lib.errors import Refusal


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        tables = database.execute("SELECT name, sql FROM sqlite_master ORDER BY name").fetchall()
        rows = [
            database.execute(f"SELECT * FROM {table}").fetchall() for table in ("django_migrations", "accounts_user")
        ]
        return tables, rows


@pytest.mark.xdist_group("original")
def test_an_upgrade_is_whole_or_nothing_and_leaves_a_copy_from_before(original, new_desk, run_until_killed):
    desk, chance = new_desk(), random.Random(1)
    shutil.copytree(original.data, desk.data)
    for app in ("push", "reviews"):
        desk.run("migrate", app, "zero")
    database = desk.data / "tracedesk.sqlite3"
    before = dump(database)

    points = [("CREATE TABLE", chance.randrange(40)) for _ in range(2)] + [('INSERT INTO "django_migrations"', 0)]
    for start, later in points:
        run_until_killed(desk, start, later, "token", "create", "admin")
        assert dump(database) == before

    assert "is a copy of it as it was" in desk.run("token", "create", "admin").stderr
    assert [name for name, _ in dump(database)[0]] == [name for name, _ in dump(original.data / database.name)[0]]
    copies = list((desk.data / "backups").iterdir())
    assert 1 <= len(copies) <= 2
    assert [(dump(copy), copy.stat().st_mode & 0o777) for copy in copies] == [(before, 0o600)] * len(copies)
    assert not (original.data / "backups").exists()


@pytest.mark.parametrize("app", ["sync", "a_later_app"])
def test_a_database_from_a_newer_version_is_refused(db, app):
    MigrationRecorder(connection).record_applied(app, "9999_later")

    with pytest.raises(Refusal, match="newer version of Tracedesk"):
        migrate_if_needed()
