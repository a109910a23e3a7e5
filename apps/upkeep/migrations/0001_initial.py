from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Remasking",
            fields=[
                ("version", models.IntegerField(primary_key=True, serialize=False)),
                ("last_session_id", models.BigIntegerField(default=0)),
                ("finished", models.BooleanField(default=False)),
            ],
        ),
    ]
