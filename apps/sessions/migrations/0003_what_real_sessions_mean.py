from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0002_index_gone_steps"),
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="session",
            name="agent_sessi_parent__f1279e_idx",
        ),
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
        migrations.AddField(
            model_name="session",
            name="checkout",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="found_project",
            field=models.TextField(blank=True),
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
        migrations.AddField(
            model_name="session",
            name="main_checkout",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="many_failures",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="recurring_error",
            field=models.IntegerField(default=0),
        ),
        migrations.AddField(
            model_name="session",
            name="remote",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="repository",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="root",
            field=models.TextField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="tool_denials",
            field=models.IntegerField(null=True),
        ),
        migrations.AddField(
            model_name="session",
            name="waiting_ms",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="step",
            name="cause",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="step",
            name="command",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="step",
            name="correction",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="housekeeping",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="waiting_ms",
            field=models.BigIntegerField(null=True),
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
        migrations.AddIndex(
            model_name="session",
            index=models.Index(fields=["source", "native_id"], name="sessions_by_native_id"),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                fields=["parent", "-active_at", "-id", "source", "is_stub"], name="agent_sessi_parent__0f70e1_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(condition=models.Q(("root", None)), fields=["source"], name="sessions_to_locate"),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(
                condition=models.Q(("at_ms__isnull", False)), fields=["at_ms", "inherited"], name="steps_by_time"
            ),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(
                models.Func("name", output_field=models.TextField(), template="lower(substr(%(expressions)s, 1, 4))"),
                condition=models.Q(("kind", "call"), ("kind", "context"), _connector="OR"),
                name="steps_by_name",
            ),
        ),
        migrations.AddIndex(
            model_name="step",
            index=models.Index(condition=models.Q(("kind", "command")), fields=["kind"], name="command_steps"),
        ),
    ]
