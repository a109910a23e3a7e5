from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0002_index_gone_steps"),
    ]

    operations = [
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
            name="correction",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="step",
            name="waiting_ms",
            field=models.BigIntegerField(null=True),
        ),
    ]
