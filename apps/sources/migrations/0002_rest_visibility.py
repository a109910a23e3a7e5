from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="source",
            name="rest_visibility",
            field=models.CharField(
                choices=[("team", "Team can read"), ("totals", "Totals only"), ("private", "Private")],
                default="team",
                max_length=16,
            ),
        ),
    ]
