from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0003_waiting_and_denials"),
    ]

    operations = [
        migrations.AddField(
            model_name="step",
            name="housekeeping",
            field=models.BooleanField(default=False),
        ),
    ]
