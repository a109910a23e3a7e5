"""What sync remembers between runs."""

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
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


class DismissedStore(models.Model):
    """A store whose source was purged. It is added again only when someone asks for that very store."""

    kind = models.CharField(max_length=32)
    path = models.TextField()
    machine = models.CharField(max_length=200, blank=True)
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    visibility = models.CharField(max_length=16, choices=Visibility, blank=True)  # Blank: it was not recorded.
    purged_sessions = models.JSONField(default=list)  # Each [native_id, first_key] of those purged before it was.
    made_at = models.DateTimeField(null=True, default=timezone.now)  # None: before a purge reached a team server.

    def __str__(self) -> str:
        return self.path
