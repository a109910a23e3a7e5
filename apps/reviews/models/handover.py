"""What people attach to a whole session: an assignee, tags and verdicts."""

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.sessions.models import Session


class Assignment(models.Model):
    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="assignment")
    assignee = models.ForeignKey(User, models.PROTECT, related_name="+")
    assigned_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    assigned_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Session {self.pk} for {self.assignee}"


class Tag(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=40, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class Grade(models.TextChoices):
    GOOD = "good"
    MIXED = "mixed"
    BAD = "bad"


class Verdict(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="verdicts", db_index=False)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    grade = models.CharField(max_length=8, choices=Grade)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "author"], name="one_verdict_per_person")]

    def __str__(self) -> str:
        return self.get_grade_display()
