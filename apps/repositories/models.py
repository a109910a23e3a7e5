from typing import Self

from django.db import models

from apps.sessions.following import Followed
from apps.sessions.models import Session, Step


class ReadSession(Followed):
    """How far a session has been read for its commits, pull requests and written lines."""

    def __str__(self) -> str:
        return f"Session {self.pk} at revision {self.revision}"


class OfStepQuerySet(models.QuerySet):  # type: ignore[type-arg]
    def own(self) -> Self:
        """Keep the rows whose step counts in its session: not inherited, and still in the store."""
        return self.filter(step__inherited=False, step__gone=False)


class OfStep(models.Model):
    """Something that one step did."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")

    objects = OfStepQuerySet.as_manager()

    class Meta:
        abstract = True


class PrintedCommit(OfStep):
    """A commit that a transcript shows being made."""

    sha = models.CharField(max_length=64, blank=True)  # As short as git printed it. Empty for a quiet commit.
    subject = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    is_scratch = models.BooleanField(default=False)  # Made in a temporary folder, so probably only a trial.

    class Meta:
        indexes = [models.Index(fields=["sha"])]

    def __str__(self) -> str:
        return self.sha or self.subject


class OpenedPull(OfStep):
    """A pull request or merge request that a transcript shows being opened."""

    url = models.TextField()
    remote = models.TextField()  # In lower case.
    number = models.IntegerField()
    title = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["remote", "number"])]

    def __str__(self) -> str:
        return self.url
