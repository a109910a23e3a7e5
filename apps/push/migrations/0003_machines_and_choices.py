import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models
from django.db.migrations.state import StateApps


def keep_what_was_pushed(apps: StateApps, schema_editor: object) -> None:
    """Give each pushed source a machine that its key can claim, and each session the sharing of its source."""
    Machine = apps.get_model("push", "Machine")
    sessions = apps.get_model("agent_sessions", "Session").objects
    for pushed in apps.get_model("push", "PushedSource").objects.exclude(source=None).order_by("source__synced_at"):
        heard = {"heard_at": pushed.source.synced_at}
        pushed.machine, _ = Machine.objects.update_or_create(
            owner=pushed.owner, name=pushed.source.machine, defaults=heard
        )
        pushed.was_shared_whole = True
        pushed.save()
        offered = "private" if pushed.offered == "private" else "totals"
        bare = sessions.filter(source=pushed.source, native_id__startswith="totals-", path="")
        bare.update(offered=offered, visibility=offered)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_token_scope_and_expiry"),
        ("push", "0002_name_totals_only_sessions"),
        ("sources", "0002_rest_visibility"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="PersonalConfigs",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="sources.source",
                    ),
                ),
                ("are_shared", models.BooleanField()),
            ],
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("folder", models.TextField()),
                ("remote", models.TextField(blank=True)),
                (
                    "visibility",
                    models.CharField(
                        choices=[("team", "Team can read"), ("totals", "Totals only"), ("private", "Private")],
                        max_length=16,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="UsedLink",
            fields=[
                ("nonce", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("used_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RemoveField(
            model_name="pushedsession",
            name="has_text",
        ),
        migrations.RemoveField(
            model_name="pushedsource",
            name="has_text",
        ),
        migrations.AddField(
            model_name="identity",
            name="must_withdraw_all",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="identity",
            name="shares_all",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="identity",
            name="shares_configs",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="identity",
            name="shares_team_repositories",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="identity",
            name="withdrawals",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="pushedsession",
            name="kept_requests",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="pushedsession",
            name="kept_steps",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="pushedsource",
            name="was_shared_whole",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Machine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(blank=True, max_length=32)),
                ("name", models.CharField(max_length=200)),
                ("version", models.CharField(blank=True, max_length=200)),
                ("heard_at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("withdrawals", models.PositiveIntegerField(default=0)),
                (
                    "owner",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="machines",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "token",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="accounts.apitoken",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="pushedsource",
            name="machine",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="pushed_sources",
                to="push.machine",
            ),
        ),
        migrations.CreateModel(
            name="Sent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("alias", models.CharField(max_length=32, unique=True)),
                ("native_id", models.TextField()),
                ("mark", models.CharField(max_length=32)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="sources.source"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(fields=("owner", "name"), name="one_machine_per_name"),
        ),
        migrations.AddConstraint(
            model_name="machine",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("owner", "key"), name="one_machine_per_key"
            ),
        ),
        migrations.RunPython(keep_what_was_pushed, migrations.RunPython.noop, elidable=True),
    ]
