"""The outgoing webhook and its deliveries."""

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.reviews.models.comments import Comment
from apps.sessions.models import Session


class Webhook(models.Model):
    """At most one row."""

    url = models.TextField()
    paused_until = models.DateTimeField(null=True)  # As its server last asked with Retry-After.
    weekly_overview = models.BooleanField(default=False)
    announced_week = models.DateField(null=True)  # The first day of the last week whose overview was queued.

    def __str__(self) -> str:
        return "Webhook"


class Event(models.TextChoices):
    MENTION = "mention"
    THREAD = "thread", "Thread assigned"
    SESSION = "session", "Session assigned"
    OVERVIEW = "overview", "Weekly overview"
    TEST = "test"


class Delivery(models.Model):
    """An announcement. It holds no text: that is worded when it is sent, under the visibility of that moment."""

    event = models.CharField(max_length=16, choices=Event)
    actor = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")  # None for an overview.
    week = models.DateField(null=True)  # An overview's first day.
    names = models.JSONField(default=list)
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="+")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    session_count = models.IntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # None: sent, or given up.
    error = models.TextField(blank=True)  # Of the last attempt.

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
