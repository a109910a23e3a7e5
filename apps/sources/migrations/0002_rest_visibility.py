from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("sources", "0001_initial"),
        ("writeback", "0001_count_copies_once"),  # It knows the tables as 0.1.0 had them.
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
