"""What sync remembers between runs."""

from django.db import models

from apps.accounts.models import User
from apps.sessions.models import Session
from apps.sources.models import Source, Visibility


class TrackedFile(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    unit = models.TextField()
    path = models.TextField()
    stamp = models.TextField()  # Empty once the file has vanished.

    class Meta:
        indexes = [models.Index(fields=["source", "unit"])]

    def __str__(self) -> str:
        return self.path


class TrackedUnit(models.Model):
    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    unit = models.TextField()
    version = models.CharField(max_length=32)  # Of the parser and the masking rules that read it.
    resume = models.BinaryField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "unit"], name="one_row_per_unit")]

    def __str__(self) -> str:
        return self.unit


class LooseTitle(models.Model):
    """A title that one file holds for whichever session has the anchor."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    unit = models.TextField()
    anchor = models.BigIntegerField()
    text = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["source", "unit"])]

    def __str__(self) -> str:
        return self.text


class Anchors(models.Model):
    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    hashes = models.BinaryField()  # Little-endian 64-bit integers, in order.

    def __str__(self) -> str:
        return f"Anchors of session {self.pk}"


class Tombstone(models.Model):
    """A purged session, which no sync or push may bring back."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="tombstones", db_index=False)
    native_id = models.TextField()
    first_key = models.TextField(blank=True)  # Where ids are reused, tells it from a later one: `reuse.epitaph`.
    expired_at = models.DateTimeField(null=True)  # Set by retention: activity after this does bring it back.
    active_at = models.DateTimeField(null=True)  # Set by retention: a period that covers this brings it back too.

    class Meta:
        indexes = [models.Index(fields=["source", "native_id"])]

    def __str__(self) -> str:
        return self.native_id


class DismissedStore(models.Model):
    """A store whose source was purged. It is added again only when someone asks for that very store."""

    kind = models.CharField(max_length=32)
    path = models.TextField()
    machine = models.CharField(max_length=200, blank=True)
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    visibility = models.CharField(max_length=16, choices=Visibility, blank=True)  # Blank: it was not recorded.
    purged_sessions = models.JSONField(default=list)  # Each [native_id, first_key] of those purged before it was.

    def __str__(self) -> str:
        return self.path
