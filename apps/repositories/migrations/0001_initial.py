import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agent_sessions", "0003_what_real_sessions_mean"),
    ]

    operations = [
        migrations.CreateModel(
            name="ReadSession",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="agent_sessions.session",
                    ),
                ),
                ("revision", models.IntegerField(default=-1)),
                ("version", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OpenedPull",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                ("remote", models.TextField()),
                ("number", models.IntegerField()),
                ("title", models.TextField(blank=True)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agent_sessions.session"
                    ),
                ),
                (
                    "step",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agent_sessions.step",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["remote", "number"], name="repositorie_remote_251fab_idx")],
            },
        ),
        migrations.CreateModel(
            name="PrintedCommit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(blank=True, max_length=64)),
                ("subject", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("is_scratch", models.BooleanField(default=False)),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agent_sessions.session"
                    ),
                ),
                (
                    "step",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agent_sessions.step",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["sha"], name="repositorie_sha_289493_idx")],
            },
        ),
    ]
