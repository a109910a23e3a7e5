from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0006_more_signals"),
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="session",
            name="agent_sessi_parent__f1279e_idx",
        ),
        migrations.AddField(
            model_name="session",
            name="given_title",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="is_stub",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                fields=["parent", "-active_at", "-id", "source", "is_stub"], name="agent_sessi_parent__0f70e1_idx"
            ),
        ),
    ]
