"""Hands three models to `ingest`. Their tables stay as they are."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("sync", "0002_remember_what_was_purged"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RemoveField(
                    model_name="loosetitle",
                    name="source",
                ),
                migrations.RemoveField(
                    model_name="tombstone",
                    name="source",
                ),
                migrations.DeleteModel(
                    name="Anchors",
                ),
                migrations.DeleteModel(
                    name="LooseTitle",
                ),
                migrations.DeleteModel(
                    name="Tombstone",
                ),
            ]
        )
    ]
