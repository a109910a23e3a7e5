from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0008_repositories"),
    ]

    operations = [
        migrations.AddField(
            model_name="fileedit",
            name="other_path",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="fileedit",
            name="other_project",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="fileedit",
            name="stray_path",
            field=models.TextField(blank=True),
        ),
        migrations.AddIndex(
            model_name="fileedit",
            index=models.Index(
                condition=models.Q(("stray_path", ""), _negated=True), fields=["session"], name="stray_edits"
            ),
        ),
        migrations.AddIndex(
            model_name="fileedit",
            index=models.Index(
                condition=models.Q(("other_path__isnull", False)), fields=["other_path"], name="edits_by_other_path"
            ),
        ),
    ]
