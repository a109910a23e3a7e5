"""A finding holds no text of any session. Its title and counts come from the occurrences that its reader may see."""

from datetime import datetime
from typing import Self

from django.db import models
from django.db.models import Case, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.accounts.models import User
from apps.sessions.following import Followed
from apps.sessions.models import Session, Step


class Kind(models.TextChoices):
    FAILURE = "failure"
    CORRECTION = "correction"
    RISK = "risk"
    SECRET = "secret"
    WASTE = "waste"
    WATCH = "watch"


class State(models.TextChoices):
    OPEN = "open"
    FIXED = "fixed"
    IGNORED = "ignored"
    CAME_BACK = "came_back"  # Never stored: a fixed one has this state for whoever can see it in a later session.


class Finding(models.Model):
    kind = models.CharField(max_length=16, choices=Kind)
    fingerprint = models.BigIntegerField(unique=True)  # Of its kind and its sightings' key.
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    fixed_at = models.DateTimeField(null=True)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    merged_into = models.ForeignKey("self", models.SET_NULL, null=True, related_name="merged")  # Never a chain.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Finding {self.pk}"

    def comes_back_at(self, began: datetime) -> bool:
        return self.state == State.FIXED and self.fixed_at is not None and began > self.fixed_at


class Comment(models.Model):
    finding = models.ForeignKey(Finding, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    body = models.TextField()
    is_private = models.BooleanField(default=False)  # The team could not see its finding then, so it is its author's.
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Comment {self.pk}"


class Watch(models.Model):
    """A search that a person has made a finding of."""

    finding = models.OneToOneField(Finding, models.CASCADE, primary_key=True, related_name="watch")
    title = models.CharField(max_length=200)
    query = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return self.title


class RiskRule(models.Model):
    """An admin's own rule, or with no `command` the switch of a built-in one."""

    name = models.CharField(max_length=200, unique=True)
    command = models.CharField(max_length=500, blank=True)
    is_on = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name


# What began after a fix brings its finding back. A fix reaches only new sessions, and a rotation holds at once.
BEGAN = Case(When(detector="secrets", then="at"), default=Coalesce("top__started_at", "at"))


class OccurrenceQuerySet(models.QuerySet["Occurrence"]):
    def visible_to(self, user: User) -> Self:
        # Given a list of all sessions, SQLite would start from that, and not from the few findings or days asked for.
        return self.filter(models.Exists(Session.objects.visible_to(user).filter(pk=models.OuterRef("session"))))


class Occurrence(models.Model):
    """One step at which a finding happened. `examining.Sighting` explains the fields. It counts in its session."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="occurrences", db_index=False)  # After merges.
    found_as = models.ForeignKey(Finding, models.CASCADE, related_name="+")
    detector = models.CharField(max_length=32)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    # The session itself, or the one whose subagent it is.
    top = models.ForeignKey(Session, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    at = models.DateTimeField(db_index=True)
    title = models.TextField()
    detail = models.TextField(blank=True)
    was_refused = models.BooleanField(default=False)
    recovery_step_id = models.BigIntegerField(null=True)
    lost_ms = models.BigIntegerField(null=True)
    lost_microdollars = models.BigIntegerField(null=True)

    objects = OccurrenceQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(  # Answers a tally without reading a row.
                fields=["finding", "at", "session", "top", "detector", "was_refused", "lost_ms", "lost_microdollars"],
                name="occurrences_by_finding",
            )
        ]

    def __str__(self) -> str:
        return self.title


class Origin(models.Model):
    """A session in which a finding was ever found. It outlasts a change of rules, and keeps the finding in being."""

    finding = models.ForeignKey(Finding, models.CASCADE, related_name="origins", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["finding", "session"], name="one_origin_per_session")]

    def __str__(self) -> str:
        return f"Finding {self.finding_id} in session {self.session_id}"


class Examined(Followed):
    """How far a session has been examined, and what it was then. If that changes, all its steps are new again."""

    project = models.TextField(blank=True)
    root = models.TextField(blank=True)
    inherited_steps = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"Session {self.pk} at revision {self.revision}"
