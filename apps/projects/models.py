from django.db import models
from django.utils import timezone

from apps.accounts.models import User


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
