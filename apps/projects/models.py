from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.sources.models import Visibility


class Change(models.Model):
    """An admin's merge or rename. Changes apply in the order of their ids, and deleting one undoes it."""

    class Action(models.TextChoices):
        MERGE = "merge"
        RENAME = "rename"

    action = models.CharField(max_length=16, choices=Action)
    former = models.TextField()
    name = models.TextField()
    # The repositories under each of the two names. They keep to the change when a namesake lengthens their found name.
    repositories = models.JSONField(default=list)
    kept_repositories = models.JSONField(default=list)
    # Set if the team could not read the project. The change then applies only to this person's unshared sources.
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.former} → {self.name}"


class ProjectChoice(models.Model):
    """How widely the project in a folder is shared. `choices.py` says which sessions that covers."""

    folder = models.TextField()
    remote = models.TextField(blank=True)  # In lower case.
    visibility = models.CharField(max_length=16, choices=Visibility)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.folder}: {self.visibility}"


class Choice(ProjectChoice):
    """An owner's choice, for their sessions in all their sources here."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+")
