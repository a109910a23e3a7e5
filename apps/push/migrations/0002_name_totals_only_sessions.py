from django.db import migrations, models
from django.db.migrations.state import StateApps


def name_sessions(apps: StateApps, schema_editor: object) -> None:
    pushed = apps.get_model("agent_sessions", "Session").objects.exclude(source__machine="")
    pushed.filter(native_id__startswith="totals-", title=models.F("native_id")).update(
        title="Session shared as totals only"
    )


class Migration(migrations.Migration):
    dependencies = [("push", "0001_initial")]

    operations = [migrations.RunPython(name_sessions, migrations.RunPython.noop, elidable=True)]
