from typing import Any

from django.db import migrations, models


def keep_causes(apps: Any, schema_editor: Any) -> None:
    """Give failed steps the line that is known for them: a pushed session waits for its next push to be read again."""
    errors = apps.get_model("usage", "ToolError").objects
    steps = apps.get_model("agent_sessions", "Step").objects.filter(pk__in=errors.values("pk"))
    steps.update(cause=models.Subquery(errors.filter(pk=models.OuterRef("pk")).values("message")))


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0003_what_real_sessions_mean"),
        ("usage", "0002_same_call"),
    ]

    operations = [
        migrations.CreateModel(
            name="FetchedList",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("packed", models.BinaryField()),
                ("digest", models.BigIntegerField()),
                ("library_version", models.CharField(max_length=64)),
                ("fetched_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.AddField(
            model_name="modeluse",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="unpriced_web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="web_search_cost_microdollars",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="modeluse",
            name="web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="price",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="request",
            name="secondhand",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="request",
            name="tier",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="request",
            name="web_search_cost_microdollars",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="request",
            name="web_searches",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="toolerror",
            name="command",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="tooluse",
            name="command",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="tooluse",
            name="denials",
            field=models.IntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="price",
            name="model",
            field=models.TextField(),
        ),
        migrations.AlterField(
            model_name="request",
            name="key",
            field=models.BigIntegerField(),
        ),
        migrations.AddIndex(
            model_name="request",
            index=models.Index(fields=["key", "inherited"], name="requests_by_key"),
        ),
        migrations.AddConstraint(
            model_name="price",
            constraint=models.UniqueConstraint(fields=("model", "tier"), name="one_price_per_model_and_tier"),
        ),
        migrations.RunPython(keep_causes, migrations.RunPython.noop, elidable=True),
    ]
