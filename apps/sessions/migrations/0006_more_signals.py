from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0005_commands_and_causes"),
    ]

    operations = [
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
    ]
