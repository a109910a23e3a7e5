from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="webhook",
            name="paused_until",
            field=models.DateTimeField(null=True),
        ),
    ]
