from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("configs", "0002_exact_revisions")]

    operations = [
        migrations.RunSQL("DROP INDEX IF EXISTS configs_skill_steps"),
        migrations.RunSQL(
            "CREATE INDEX configs_named_steps ON agent_sessions_step (lower(substr(name, 1, 4))) "
            "WHERE kind = 'call' OR kind = 'context'"
        ),
        migrations.RunSQL("CREATE INDEX configs_command_steps ON agent_sessions_step (kind) WHERE kind = 'command'"),
    ]
