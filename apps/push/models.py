"""An alias names a source, session or config by a hash that only the sending machine can make.

A mark stands for one state of such a thing. The server keeps the marks, and so tells a sender what it lacks.
"""

from datetime import datetime

from django.db import models
from django.utils import timezone

from apps.accounts.models import ApiToken, User
from apps.configs.models import Entry
from apps.projects.models import ProjectChoice
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility


class Identity(models.Model):
    """This installation as a sender. There is one row, made when it is first needed."""

    machine = models.CharField(max_length=200)
    key = models.BinaryField()  # Makes its aliases, and is never sent.
    shares_all = models.BooleanField(default=False)  # Projects for which nothing is chosen.
    shares_team_repositories = models.BooleanField(default=False)  # Of those, the ones that the team has.
    shares_configs = models.BooleanField(default=False)  # The personal ones of every store.
    must_withdraw_all = models.BooleanField(default=False)  # Until the server has been told.
    withdrawals = models.PositiveIntegerField(default=0)  # If the server knows of more, this machine was restored.

    def __str__(self) -> str:
        return self.machine


class Share(ProjectChoice):
    """How much of a project may leave this machine."""


class PersonalConfigs(models.Model):
    """Whether a source's personal configs may leave this machine."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="+")
    are_shared = models.BooleanField()

    def __str__(self) -> str:
        return f"Personal configs of source {self.pk}"


class Sent(models.Model):
    """What this machine last sent of a session. If the server has another mark, it has forgotten something."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    alias = models.CharField(max_length=32, unique=True)
    native_id = models.TextField()  # As a tombstone would name it.
    mark = models.CharField(max_length=32)

    def __str__(self) -> str:
        return self.alias


class Machine(models.Model):
    """A machine that pushes to this server."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="machines", db_index=False)
    key = models.CharField(max_length=32, blank=True)  # Its alias. Empty if it has not pushed since it was upgraded.
    name = models.CharField(max_length=200)
    version = models.CharField(max_length=200, blank=True)
    token = models.OneToOneField(ApiToken, models.SET_NULL, null=True, related_name="+")  # The one that it joined for.
    heard_at = models.DateTimeField(null=True, default=timezone.now)
    revoked_at = models.DateTimeField(null=True)
    withdrawals = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["owner", "name"], name="one_machine_per_name"),
            models.UniqueConstraint(fields=["owner", "key"], condition=~models.Q(key=""), name="one_machine_per_key"),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_revoked(self) -> bool:
        return bool(self.revoked_at or (self.token and self.token.revoked_at))

    @property
    def expires_at(self) -> datetime | None:
        return self.token.expires_at if self.token else None

    @property
    def is_expired(self) -> bool:
        return bool(self.expires_at and self.expires_at <= timezone.now())


class UsedLink(models.Model):
    """A link for joining that has been used. Unused ones are only signed, and stored nowhere."""

    nonce = models.CharField(max_length=32, primary_key=True)
    used_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.nonce


class PushedSource(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    machine = models.ForeignKey(Machine, models.SET_NULL, null=True, related_name="pushed_sources")
    alias = models.CharField(max_length=32)
    source = models.OneToOneField(Source, models.SET_NULL, null=True, related_name="+")  # None: purged.
    offered = models.CharField(max_length=16, choices=Visibility)  # The widest that the machine shares any of it.
    applied = models.CharField(max_length=16, choices=Visibility)  # What the last push left it as here.
    ceiling = models.CharField(max_length=16, choices=Visibility, default=Visibility.TEAM)  # The owner's choice here.
    was_shared_whole = models.BooleanField(default=False)  # It last came from a version that had no choice by project.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "alias"], name="one_pushed_source_per_alias")]

    def __str__(self) -> str:
        return self.alias


class PushedSession(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    alias = models.CharField(max_length=32)
    session = models.OneToOneField(Session, models.SET_NULL, null=True, related_name="+")  # None: purged or expired.
    native_id = models.TextField()  # As it was last sent, and so as its tombstone names it.
    mark = models.CharField(max_length=32, blank=True)  # Empty until the last piece has arrived.
    kept_steps = models.JSONField(default=list)  # The keys of those that the machine has forgotten.
    kept_requests = models.JSONField(default=list)  # Likewise, by number.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "alias"], name="one_pushed_session_per_alias")]

    def __str__(self) -> str:
        return self.alias


class PushedConfig(models.Model):
    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True, related_name="+")
    alias = models.CharField(max_length=32)
    mark = models.CharField(max_length=32)
    revision = models.IntegerField()  # The last that arrived, as the sender numbers them.

    def __str__(self) -> str:
        return self.alias
