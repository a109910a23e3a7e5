"""A new database is made from the models. An upgraded one has come through the migrations."""

import sqlite3
from collections import Counter
from contextlib import closing

import psycopg

SQLITE = [
    """SELECT m.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
       FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = 'table'""",
    """SELECT m.name, k."from", k."table", k."to" FROM sqlite_master m, pragma_foreign_key_list(m.name) k""",
    """SELECT m.name, i."unique", i.partial, (SELECT group_concat(name) FROM pragma_index_info(i.name))
       FROM sqlite_master m, pragma_index_list(m.name) i""",
    "SELECT name, sql FROM sqlite_master WHERE type <> 'table' AND sql NOT NULL",
    "SELECT name, sql LIKE '%AUTOINCREMENT%' FROM sqlite_master",
    "SELECT * FROM search_index_config",
]
POSTGRES = [
    """SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, is_identity, collation_name
       FROM information_schema.columns WHERE table_schema = 'public'
       AND table_name <> 'auth_group_permissions'""",  # Django's own model and migration disagree on its id's width.
    "SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid <> 0",
    "SELECT tablename, split_part(indexdef, ' USING ', 2) FROM pg_indexes WHERE schemaname = 'public'",
]
ROWS = [
    "SELECT app, name FROM django_migrations",
    "SELECT codename FROM auth_permission",
    "SELECT token FROM search_generation",
]


def described(connection, questions):
    with closing(connection):
        return Counter(row for question in [*questions, *ROWS] for row in connection.execute(question))


def test_on_sqlite_both_are_the_same(new_desk):
    made, migrated = new_desk(), new_desk()
    made.run("sync")
    migrated.run("migrate")

    ours, theirs = (described(sqlite3.connect(desk.data / "tracedesk.sqlite3"), SQLITE) for desk in (made, migrated))

    assert ours == theirs


def test_on_postgresql_both_are_the_same(new_desk, postgres):
    made, migrated = postgres.new_database(), postgres.new_database()
    new_desk(TRACEDESK_DATABASE_URL=made).run("sync")
    new_desk(TRACEDESK_DATABASE_URL=migrated).run("migrate")

    assert described(psycopg.connect(made), POSTGRES) == described(psycopg.connect(migrated), POSTGRES)
