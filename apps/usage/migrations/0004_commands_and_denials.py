from typing import Any

from django.db import migrations, models


def keep_causes(apps: Any, schema_editor: Any) -> None:
    """Give failed steps the line that is known for them: a pushed session waits for its next push to be read again."""
    errors = apps.get_model("usage", "ToolError").objects
    steps = apps.get_model("agent_sessions", "Step").objects.filter(pk__in=errors.values("pk"))
    steps.update(cause=models.Subquery(errors.filter(pk=models.OuterRef("pk")).values("message")))


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0005_commands_and_causes"),
        ("usage", "0003_find_the_copy_that_counts"),
    ]

    operations = [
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
        migrations.RunPython(keep_causes, migrations.RunPython.noop, elidable=True),
    ]
