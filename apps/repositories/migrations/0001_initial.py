import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agent_sessions", "0003_what_real_sessions_mean"),
        ("sources", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Commit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(max_length=64)),
                ("subject", models.TextField(blank=True)),
                ("author", models.TextField(blank=True)),
                ("authored_at", models.DateTimeField()),
                ("committed_at", models.DateTimeField()),
                ("parents", models.IntegerField()),
                ("identity", models.BigIntegerField()),
                ("merges_pull", models.IntegerField(null=True)),
                ("pull", models.IntegerField(null=True)),
                ("is_dropped", models.BooleanField(default=False)),
                ("is_linked", models.BooleanField(default=False)),
                ("file_names", models.JSONField(null=True)),
            ],
        ),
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
                ("inherited_steps", models.IntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="repository",
                        serialize=False,
                        to="sources.source",
                    ),
                ),
                ("is_mirror", models.BooleanField()),
                ("remote", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("version", models.TextField(blank=True)),
                ("tips", models.JSONField(default=list)),
                ("branches_digest", models.BigIntegerField(null=True)),
                ("shallow_ends", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "evidence",
                    models.IntegerField(
                        choices=[
                            (1, "Pull"),
                            (2, "Few Lines"),
                            (3, "Rewrite"),
                            (4, "Lines"),
                            (5, "Message"),
                            (6, "Hash"),
                        ]
                    ),
                ),
                ("lines", models.IntegerField()),
                ("of_lines", models.IntegerField()),
                ("weight", models.FloatField()),
                (
                    "commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="links", to="repositories.commit"
                    ),
                ),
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
                (
                    "step_session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agent_sessions.session"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LinkedFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField()),
                ("lines", models.IntegerField()),
                (
                    "link",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="files", to="repositories.link"
                    ),
                ),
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
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="PrintedCommit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha", models.CharField(blank=True, max_length=64)),
                ("subject", models.TextField(blank=True)),
                ("branch", models.TextField(blank=True)),
                ("began_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                ("needs_proof", models.BooleanField(default=False)),
                ("is_rewrite", models.BooleanField(default=False)),
                ("undoes", models.IntegerField(default=0)),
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
        ),
        migrations.AddField(
            model_name="link",
            name="printed",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links",
                to="repositories.printedcommit",
            ),
        ),
        migrations.AddField(
            model_name="commit",
            name="repository",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="commits",
                to="repositories.repository",
            ),
        ),
        migrations.CreateModel(
            name="Written",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.BigIntegerField()),
                ("path", models.TextField()),
                ("at", models.DateTimeField()),
                ("hashes", models.BinaryField()),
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
        migrations.AddIndex(
            model_name="printedcommit",
            index=models.Index(fields=["sha"], name="repositorie_sha_289493_idx"),
        ),
        migrations.AddIndex(
            model_name="printedcommit",
            index=models.Index(fields=["ended_at"], name="repositorie_ended_a_03757f_idx"),
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(fields=["repository", "committed_at"], name="repositorie_reposit_2b5d41_idx"),
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(fields=["repository", "pull"], name="repositorie_reposit_2ac3bb_idx"),
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(fields=["identity"], name="repositorie_identit_a0c3f7_idx"),
        ),
        migrations.AddIndex(
            model_name="commit",
            index=models.Index(condition=models.Q(("is_linked", False)), fields=["repository"], name="commits_to_link"),
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(fields=("sha", "repository"), name="one_commit_per_sha"),
        ),
        migrations.AddIndex(
            model_name="written",
            index=models.Index(fields=["name", "at"], name="repositorie_name_624a52_idx"),
        ),
        migrations.AddIndex(
            model_name="written",
            index=models.Index(fields=["at"], name="repositorie_at_ff345f_idx"),
        ),
    ]
