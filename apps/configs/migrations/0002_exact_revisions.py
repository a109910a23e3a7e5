import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("configs", "0001_initial")]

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
    ]
