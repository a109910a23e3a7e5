"""Takes over three models from `sync`. Their tables stay as they are."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0002_index_gone_steps"),
        ("sync", "0003_move_to_ingest"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Anchors",
                    fields=[
                        (
                            "session",
                            models.OneToOneField(
                                on_delete=django.db.models.deletion.CASCADE,
                                primary_key=True,
                                related_name="+",
                                serialize=False,
                                to="agent_sessions.session",
                            ),
                        ),
                        ("hashes", models.BinaryField()),
                    ],
                    options={
                        "db_table": "sync_anchors",
                    },
                ),
                migrations.CreateModel(
                    name="LooseTitle",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("unit", models.TextField()),
                        ("anchor", models.BigIntegerField()),
                        ("text", models.TextField()),
                        (
                            "source",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="+",
                                to="sources.source",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "sync_loosetitle",
                        "indexes": [models.Index(fields=["source", "unit"], name="sync_looset_source__a49b4c_idx")],
                    },
                ),
                migrations.CreateModel(
                    name="Tombstone",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        ("native_id", models.TextField()),
                        ("first_key", models.TextField(blank=True)),
                        ("expired_at", models.DateTimeField(null=True)),
                        ("active_at", models.DateTimeField(null=True)),
                        (
                            "source",
                            models.ForeignKey(
                                db_index=False,
                                on_delete=django.db.models.deletion.CASCADE,
                                related_name="tombstones",
                                to="sources.source",
                            ),
                        ),
                    ],
                    options={
                        "db_table": "sync_tombstone",
                        "indexes": [
                            models.Index(fields=["source", "native_id"], name="sync_tombst_source__4a8fe4_idx")
                        ],
                    },
                ),
            ]
        )
    ]
