from collections import Counter
from typing import Any

from django.db import migrations, models

from apps.core.bulk import in_batches
from apps.sessions.content import Content
from apps.sessions.same_call import call_digest


def tell_calls_apart(apps: Any, schema_editor: Any) -> None:
    """Count repeated failures by their arguments, from the stored steps: a pushed session is never read again."""
    tool_errors = apps.get_model("usage", "ToolError").objects
    bodies = apps.get_model("agent_sessions", "Body").objects
    sessions = apps.get_model("agent_sessions", "Session").objects
    for session_id in list(tool_errors.values_list("session", flat=True).distinct()):
        errors = {error.pk: error for error in tool_errors.filter(session=session_id)}
        for ids in in_batches(list(errors)):
            for pk, packed in bodies.filter(pk__in=ids).values_list("pk", "packed_content"):
                errors[pk].call_digest = call_digest(errors[pk].tool, Content.unpacked(packed))
        tool_errors.bulk_update(errors.values(), ["call_digest"], batch_size=200)
        repeats = Counter(error.call_digest for error in errors.values() if error.call_digest is not None)
        sessions.filter(pk=session_id).update(repeated_failures=max(repeats.values(), default=1))


class Migration(migrations.Migration):
    dependencies = [("usage", "0001_initial")]

    operations = [
        migrations.AddField("toolerror", "call_digest", models.BigIntegerField(null=True)),
        migrations.RunPython(tell_calls_apart, migrations.RunPython.noop, elidable=True),
    ]
