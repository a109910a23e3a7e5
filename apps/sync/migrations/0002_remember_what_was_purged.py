from django.db import migrations, models

VISIBILITIES = [("team", "Team can read"), ("totals", "Totals only"), ("private", "Private")]


class Migration(migrations.Migration):
    dependencies = [("sync", "0001_initial")]

    operations = [
        migrations.AddField("dismissedstore", "purged_sessions", models.JSONField(default=list)),
        migrations.AddField(
            "dismissedstore", "visibility", models.CharField(blank=True, choices=VISIBILITIES, max_length=16)
        ),
        migrations.AddField("tombstone", "active_at", models.DateTimeField(null=True)),
        # `ingest` takes these models over. Their tables stay as they are.
        migrations.SeparateDatabaseAndState(
            state_operations=[migrations.DeleteModel(name) for name in ("Anchors", "LooseTitle", "Tombstone")]
        ),
    ]
