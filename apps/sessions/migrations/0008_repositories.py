from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agent_sessions", "0007_given_titles_and_stubs"),
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="session",
            name="checkout",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="found_project",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="main_checkout",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="remote",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="repository",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="session",
            name="root",
            field=models.TextField(null=True),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(condition=models.Q(("root", None)), fields=["source"], name="sessions_to_locate"),
        ),
    ]
