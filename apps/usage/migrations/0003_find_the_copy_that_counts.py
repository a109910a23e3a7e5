from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("usage", "0002_same_call")]

    operations = [
        migrations.AlterField("request", "key", models.BigIntegerField()),
        migrations.AddIndex("request", models.Index(fields=["key", "inherited"], name="requests_by_key")),
    ]
