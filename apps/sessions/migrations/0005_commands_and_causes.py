from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0004_step_housekeeping"),
    ]

    operations = [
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
    ]
