import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sync", "0002_remember_what_was_purged"),
    ]

    operations = [
        # In two steps, so that the rows that are there already get no time.
        migrations.AddField(model_name="dismissedstore", name="made_at", field=models.DateTimeField(null=True)),
        migrations.AlterField(
            model_name="dismissedstore",
            name="made_at",
            field=models.DateTimeField(default=django.utils.timezone.now, null=True),
        ),
    ]
