from typing import Any

from django.db import migrations

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_index USING fts5(words, content='', columnsize=0, detail=none, tokenize='ascii')",
        "INSERT INTO search_index (search_index, rank) VALUES ('hashsize', 33554432)",
        "INSERT INTO search_index (search_index, rank) VALUES ('automerge', 8)",
        "CREATE VIRTUAL TABLE search_index_words USING fts5vocab(search_index, row)",
    ],
    "postgresql": [
        'CREATE TABLE search_index (id bigint PRIMARY KEY, words text[] COLLATE "C" NOT NULL)',
        # Statistics would keep copies of words after a purge, and no query uses them.
        "ALTER TABLE search_index ALTER words SET STATISTICS 0",
        "CREATE INDEX search_index_words ON search_index USING gin (words) WITH (gin_pending_list_limit = 1024)",
    ],
}
SHARED = [
    "CREATE TABLE search_vocabulary (words text NOT NULL)",
    "CREATE TABLE search_generation (token text NOT NULL)",
    "INSERT INTO search_generation (token) VALUES ('')",
]


def create_index(apps: Any, schema_editor: Any) -> None:
    for statement in [*STATEMENTS[schema_editor.connection.vendor], *SHARED]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    operations = [migrations.RunPython(create_index)]
