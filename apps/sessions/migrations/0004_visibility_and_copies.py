import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0003_what_real_sessions_mean"),
        ("sources", "0002_rest_visibility"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="session",
            name="agent_sessi_source__507b16_idx",
        ),
        migrations.RemoveIndex(
            model_name="session",
            name="agent_sessi_parent__0f70e1_idx",
        ),
        migrations.AddField(
            model_name="session",
            name="copy_of",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="copies",
                to="agent_sessions.session",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="identity",
            field=models.BigIntegerField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="is_duplicate",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="offered",
            field=models.CharField(
                choices=[("team", "Team can read"), ("totals", "Totals only"), ("private", "Private")],
                default="team",
                max_length=16,
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="visibility",
            field=models.CharField(default="team", max_length=16),
        ),
        migrations.AddField(
            model_name="session",
            name="withheld",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                fields=["parent", "-active_at", "-id", "source", "is_stub", "visibility"],
                name="agent_sessi_parent__e73cfe_idx",
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                fields=["source", "project", "agent", "visibility"], name="agent_sessi_source__caf68f_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["visibility", "offered", "source"], name="agent_sessi_visibil_daa381_idx"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("copy_of__isnull", False)), fields=["copy_of"], name="copies_by_original"
            ),
        ),
    ]
