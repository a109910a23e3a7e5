"""The rows about sessions hold none of their text, so withdrawing or purging that leaves nothing here."""

from django.db import models
from django.utils import timezone

from apps.accounts.models import User
from apps.lib.checks import CheckKind
from apps.sessions.following import Followed, OfStep


class Check(OfStep):
    """One kind of check that a call ran."""

    kind = models.CharField(max_length=8)
    passed = models.BooleanField(null=True)  # None: unknown.
    is_in_background = models.BooleanField(default=False)  # A later step may have its result.
    suites = models.JSONField(default=list)  # A `Suite` for each command that has this verdict.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["step", "kind"], name="one_check_per_step_and_kind")]

    def __str__(self) -> str:
        return f"{self.kind} at step {self.step_id}"


class ShellEdit(OfStep):
    """A shell command that wrote to a file of the project, which no store records as an edit."""

    is_after_checks = models.BooleanField(default=False)  # After those of its own line.

    def __str__(self) -> str:
        return f"Edit at step {self.step_id}"


class Outcome(Followed):
    """How a session stands, with its subagents. Its commits are asked of `apps.repositories` for each reader."""

    last_checks = models.JSONField(default=list)  # A `LastCheck` for each kind that ran.
    checks_failing = models.BooleanField(default=False)
    edited_after_check = models.BooleanField(default=False)
    unchecked = models.BooleanField(default=False)  # It edited its project and ran no check.
    last_edit = models.BigIntegerField(null=True)  # A step's id, as is `first_correction`.
    corrections = models.IntegerField(null=True)  # None: the store records no refusals, and none was found otherwise.
    first_correction = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Outcome of session {self.pk}"


class CheckCommand(models.Model):
    """A command that an admin has named as one of the team's checks."""

    command = models.CharField(max_length=200)
    kind = models.CharField(max_length=8, choices=[(kind.value, kind.value) for kind in CheckKind])
    added_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    added_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["command", "kind"], name="one_check_command_per_kind")]

    def __str__(self) -> str:
        return self.command
