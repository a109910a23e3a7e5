from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("usage", "0005_service_tiers_and_searches"),
    ]

    operations = [
        migrations.AddField(
            model_name="request",
            name="secondhand",
            field=models.BooleanField(default=False),
        ),
    ]
