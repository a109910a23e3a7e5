import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    # SQLite adds a column to the steps by making their table anew, which drops indexes made by hand.
    dependencies = [("configs", "0001_initial"), ("agent_sessions", "0005_commands_and_causes")]

    operations = [
        migrations.AddField("entry", "ignored", models.TextField(blank=True)),
        migrations.AddField("entry", "files_json", models.TextField(blank=True)),
        migrations.AlterField(
            "revision",
            "action",
            models.CharField(
                choices=[
                    ("found", "First seen"),
                    ("changed-on-disk", "Changed on disk"),
                    ("removed-on-disk", "Removed on disk"),
                    ("not-read", "Not read by its agent"),
                    ("create", "Created"),
                    ("edit", "Edited"),
                    ("rename", "Renamed"),
                    ("delete", "Deleted"),
                    ("restore", "Restored"),
                ],
                max_length=16,
            ),
        ),
        migrations.CreateModel(
            name="RevisionCopy",
            fields=[
                (
                    "revision",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="copy",
                        serialize=False,
                        to="configs.revision",
                    ),
                ),
                ("digest", models.CharField(max_length=64)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.RunSQL("DROP INDEX IF EXISTS configs_skill_steps", migrations.RunSQL.noop),
        migrations.RunSQL(
            "CREATE INDEX configs_named_steps ON agent_sessions_step (lower(substr(name, 1, 4))) "
            "WHERE kind = 'call' OR kind = 'context'",
            "DROP INDEX configs_named_steps",
        ),
        migrations.RunSQL(
            "CREATE INDEX configs_command_steps ON agent_sessions_step (kind) WHERE kind = 'command'",
            "DROP INDEX configs_command_steps",
        ),
    ]
