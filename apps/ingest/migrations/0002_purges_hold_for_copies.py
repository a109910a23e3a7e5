import hashlib
import re

import django.utils.timezone
from django.db import migrations, models
from django.db.migrations.state import StateApps

RANDOM_ID = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=\d{0,15}[a-f])[0-9a-f]{16}|[0-7][0-9A-HJKMNP-TV-Z]{25}"
)


def keep_out_copies(apps: StateApps, schema_editor: object) -> None:
    """Give the sessions that were purged earlier an identity, where their id alone makes one."""
    tombstones = apps.get_model("ingest", "Tombstone").objects.filter(expired_at=None)
    purged = set(tombstones.values_list("source__kind", "native_id"))
    for store in apps.get_model("sync", "DismissedStore").objects.all():
        purged.update((store.kind, native_id) for native_id, _ in store.purged_sessions)
    PurgedIdentity = apps.get_model("ingest", "PurgedIdentity")
    for kind, native_id in purged:
        if RANDOM_ID.search(native_id) and not native_id.startswith("totals-"):
            hashed = hashlib.sha1(f"{kind} {native_id}".encode(), usedforsecurity=False).digest()
            PurgedIdentity.objects.get_or_create(identity=int.from_bytes(hashed[:8], signed=True))


class Migration(migrations.Migration):
    dependencies = [
        ("ingest", "0001_initial"),
        ("sync", "0002_remember_what_was_purged"),
    ]

    operations = [
        migrations.CreateModel(
            name="PurgedIdentity",
            fields=[
                ("identity", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        # In two steps, so that the rows that are there already get no time.
        migrations.AddField(model_name="tombstone", name="made_at", field=models.DateTimeField(null=True)),
        migrations.AlterField(
            model_name="tombstone",
            name="made_at",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
        migrations.RunPython(keep_out_copies, migrations.RunPython.noop, elidable=True),
    ]
