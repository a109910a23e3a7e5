from typing import Any

from django.db import migrations


def list_all_words(apps: Any, schema_editor: Any) -> None:
    """Fill the word list from the index, where 0.1.0 was stopped during a large import that left it for its end."""
    if schema_editor.connection.vendor == "sqlite":
        schema_editor.execute(
            "INSERT INTO search_vocabulary SELECT ' ' || group_concat(term, ' ') || ' ' FROM search_index_words"
            " WHERE (SELECT token FROM search_generation) = 'behind' GROUP BY substr(term, 1, 2)"
        )


class Migration(migrations.Migration):
    dependencies = [("search", "0001_initial")]

    operations = [migrations.RunPython(list_all_words, migrations.RunPython.noop, elidable=True)]
