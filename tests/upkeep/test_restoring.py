import json
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import psycopg
import pytest

from apps.reviews.models import Comment
from tests.formats.claude_code.writer import Transcript
from tests.support.desk import COMMAND
from tests.support.make_backup import BACKUPS, answers, essentials

pytestmark = pytest.mark.xdist_group("original")  # One worker makes it for all.


def query(desk, statement):
    url = desk.env.get("TRACEDESK_DATABASE_URL")
    with closing(psycopg.connect(url) if url else sqlite3.connect(desk.data / "tracedesk.sqlite3")) as database:
        return database.execute(statement).fetchall()


def tables(desk):
    on_postgres = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    return query(desk, on_postgres if "TRACEDESK_DATABASE_URL" in desk.env else "SELECT name FROM sqlite_master")


def served(desk, original):
    """With a token from before the backup."""
    original.api.base_url = f"{desk.serve('--no-discover').url}/api/v1"
    return original.api


def assert_purged_id_is_not_reused(desk, original):
    Transcript(desk.home / "claude", "fresh").prompt("hello")
    desk.run("import", desk.home / "claude")
    assert query(desk, "SELECT id FROM agent_sessions_session WHERE native_id = 'fresh'") == [(original.purged_id + 1,)]


def test_sqlite_to_postgresql_and_back_gives_the_same_answers(original, new_desk, postgres):
    on_postgres, on_sqlite = new_desk(TRACEDESK_DATABASE_URL=postgres.new_database()), new_desk()
    on_postgres.run("sync")  # Migrated and unused counts as empty.

    on_postgres.run("restore", original.backup)
    assert answers(served(on_postgres, original)) == original.answers
    piped = subprocess.run([*COMMAND, "backup", "-"], env=on_postgres.env, capture_output=True, check=True).stdout
    subprocess.run([*COMMAND, "restore", "-"], env=on_sqlite.env, input=piped, check=True)

    assert answers(served(on_sqlite, original)) == original.answers
    for desk in (on_postgres, on_sqlite):
        assert_purged_id_is_not_reused(desk, original)
    assert original.backup.stat().st_mode & 0o777 == 0o600


def test_a_database_in_use_is_refused_and_left_as_it_was(original):
    before = query(original, "SELECT * FROM accounts_auditentry")

    assert "is not empty" in original.run("restore", original.backup, status=1).stderr
    assert query(original, "SELECT * FROM accounts_auditentry") == before


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_restore_that_is_killed_leaves_nothing_and_can_be_run_again(
    original, new_desk, run_until_killed, request, database
):
    on_postgres = database == "postgresql"
    desk = new_desk(
        **{"TRACEDESK_DATABASE_URL": request.getfixturevalue("postgres").new_database()} if on_postgres else {}
    )
    chance = random.Random(database)

    for phase, statements in (("CREATE TABLE", 60), ("INSERT INTO accounts_", 30), ("DELETE FROM search_vocab", 3)):
        run_until_killed(desk, phase, chance.randrange(statements), "restore", original.backup)
        assert tables(desk) == []

    desk.run("restore", original.backup)
    assert query(desk, "SELECT COUNT(*) FROM agent_sessions_step") == query(
        original, "SELECT COUNT(*) FROM agent_sessions_step"
    )


def test_a_backup_made_at_earlier_migrations_is_upgraded(original, new_desk):
    old, new = new_desk(), new_desk()
    shutil.copytree(original.data, old.data)
    old.run("migrate", "push", "zero")
    save = f"from apps.upkeep.backup import *; save_backup(Path({str(old.home / 'old')!r}))"
    old.run("shell", "-c", save)

    new.run("restore", old.home / "old")

    assert sorted(tables(new)) == sorted(tables(original))
    comments = f"SELECT {', '.join(field.column for field in Comment._meta.fields)} FROM reviews_comment"
    assert query(new, comments) == query(original, comments) != []


@pytest.mark.parametrize("backup", sorted(BACKUPS.glob("*.backup")), ids=lambda path: path.stem)
def test_each_releases_backup_is_restored_and_migrated(backup, new_desk):
    desk = new_desk()

    desk.run("restore", backup)

    said = essentials(answers(desk.client(desk.serve("--no-discover"))))
    assert said == json.loads(backup.with_suffix(".json").read_text())
    assert "fault" not in desk.run("doctor").stdout
