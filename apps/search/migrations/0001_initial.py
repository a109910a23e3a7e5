from typing import Any

from django.db import migrations

SQLITE = [
    "CREATE VIRTUAL TABLE search_index USING fts5(text, content='', columnsize=0, tokenize='unicode61')",
    "INSERT INTO search_index (search_index, rank) VALUES ('hashsize', 33554432)",
    "INSERT INTO search_index (search_index, rank) VALUES ('automerge', 8)",
]


def create_index(apps: Any, schema_editor: Any) -> None:
    for statement in SQLITE:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    operations = [migrations.RunPython(create_index)]
