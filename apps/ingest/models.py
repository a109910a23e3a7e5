import struct

from django.db import models
from django.utils import timezone

from apps.sessions.models import Session
from apps.sources.models import Source


class LooseTitle(models.Model):
    """A title that one file holds for whichever session has the anchor."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    unit = models.TextField()
    anchor = models.BigIntegerField()
    text = models.TextField()

    class Meta:
        db_table = "sync_loosetitle"
        indexes = [models.Index(fields=["source", "unit"])]

    def __str__(self) -> str:
        return self.text


class Anchors(models.Model):
    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    hashes = models.BinaryField()  # Little-endian 64-bit integers, in order.

    class Meta:
        db_table = "sync_anchors"

    def __str__(self) -> str:
        return f"Anchors of session {self.pk}"

    def in_order(self) -> tuple[int, ...]:
        return struct.unpack(f"<{len(self.hashes) // 8}q", self.hashes)


class Tombstone(models.Model):
    """A purged session, which no sync or push may bring back."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="tombstones", db_index=False)
    native_id = models.TextField()
    first_key = models.TextField(blank=True)  # Where ids are reused: `tombstones.first_key_of`.
    expired_at = models.DateTimeField(null=True)  # Set by retention: activity after this does bring it back.
    active_at = models.DateTimeField(null=True)  # Set by retention: a period that covers this brings it back too.
    made_at = models.DateTimeField(null=True, default=timezone.now)  # None: it is not to be purged on a team server.

    class Meta:
        db_table = "sync_tombstone"
        indexes = [models.Index(fields=["source", "native_id"])]

    def __str__(self) -> str:
        return self.native_id


class PurgedIdentity(models.Model):
    """The identity of a purged session, which keeps its copies out of every source."""

    identity = models.BigIntegerField(primary_key=True)

    def __str__(self) -> str:
        return str(self.identity)
