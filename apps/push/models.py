"""An alias names a source, session or config by a hash that only the sending machine can make.

A mark stands for one state of such a thing. The server keeps the marks, so a sender has nothing to remember.
"""

from django.db import models

from apps.accounts.models import User
from apps.configs.models import Entry
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility


class Identity(models.Model):
    """This installation as a sender. There is one row, made at the first push."""

    machine = models.CharField(max_length=200)
    key = models.BinaryField()  # Makes its aliases, and is never sent.

    def __str__(self) -> str:
        return self.machine


class PushedSource(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    alias = models.CharField(max_length=32)
    source = models.OneToOneField(Source, models.SET_NULL, null=True, related_name="+")  # None: purged.
    offered = models.CharField(max_length=16, choices=Visibility)  # Its visibility on the sending machine.
    applied = models.CharField(max_length=16, choices=Visibility)  # What the last push left it as here.
    ceiling = models.CharField(max_length=16, choices=Visibility, default=Visibility.TEAM)  # The owner's choice here.
    has_text = models.BooleanField(default=False)  # Stays set until all of it has been removed.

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
    has_text = models.BooleanField(default=False)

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
