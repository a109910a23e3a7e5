"""Takes over three models from `sync`, whose tables stay as they are."""

from typing import Any

from django.db import migrations, models


def _of_a_source(name: str, related_name: str, index: models.Index, **fields: Any) -> migrations.CreateModel:
    fields["id"] = models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")
    fields["source"] = models.ForeignKey("sources.source", models.CASCADE, related_name=related_name, db_index=False)
    return migrations.CreateModel(name, list(fields.items()), {"db_table": f"sync_{name.lower()}", "indexes": [index]})


SESSION = models.OneToOneField(
    "agent_sessions.session", models.CASCADE, primary_key=True, related_name="+", serialize=False
)
MODELS = [
    migrations.CreateModel(
        "Anchors", [("session", SESSION), ("hashes", models.BinaryField())], {"db_table": "sync_anchors"}
    ),
    _of_a_source(
        "LooseTitle",
        "+",
        models.Index(fields=["source", "unit"], name="sync_looset_source__a49b4c_idx"),
        unit=models.TextField(),
        anchor=models.BigIntegerField(),
        text=models.TextField(),
    ),
    _of_a_source(
        "Tombstone",
        "tombstones",
        models.Index(fields=["source", "native_id"], name="sync_tombst_source__4a8fe4_idx"),
        native_id=models.TextField(),
        first_key=models.TextField(blank=True),
        expired_at=models.DateTimeField(null=True),
        active_at=models.DateTimeField(null=True),
    ),
]


class Migration(migrations.Migration):
    dependencies = [("agent_sessions", "0002_index_gone_steps"), ("sync", "0002_remember_what_was_purged")]

    operations = [
        migrations.SeparateDatabaseAndState(state_operations=MODELS),
    ]
