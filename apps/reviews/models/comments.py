"""Threads of comments, and the notifications that they cause."""

from collections.abc import Sequence

from django.db import models
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.core.confirming import fingerprint
from apps.sessions.models import Session


class Thread(models.Model):
    """It names its step by key and quotes it, since a re-import may rewrite or drop the step's row."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="threads")
    step_key = models.TextField(blank=True)  # Empty: about the whole session.
    quote = models.TextField(blank=True)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    detached = False  # Set by `comments.mark_detached`.

    def __str__(self) -> str:
        return f"Thread {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reviews:thread", args=[self.pk])

    @property
    def fingerprint(self) -> str:
        """Of all that people can change in it."""
        revisions = [(comment.pk, comment.revision) for comment in self.comments.all()]
        return fingerprint([self.assignee_id, self.resolved_by_id, revisions])


class Comment(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    body = models.TextField()
    mentions = models.JSONField(default=list)  # Names of people who could read the session.
    revision = models.IntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)

    warnings: Sequence[str] = ()  # Set by the API when it has just been written.

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Comment {self.pk}"


class Notification(models.Model):
    """A comment that waits in someone's inbox. It is deleted once they have dealt with it."""

    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    comment = models.ForeignKey(Comment, models.CASCADE, related_name="+")
    is_mention = models.BooleanField()  # Otherwise a reply in a thread that they are part of.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "comment"], name="one_notification_per_comment")]

    def __str__(self) -> str:
        return f"Comment {self.comment_id} for {self.person}"
