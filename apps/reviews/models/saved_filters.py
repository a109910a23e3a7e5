from django.db import models

from apps.accounts.models import User


class SavedFilter(models.Model):
    """Read these through `saved_filters.visible_filters`, since a shared one may name something hidden."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=60)
    query = models.TextField(blank=True)  # The session list's query string.
    shared = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_filter_per_name")]

    def __str__(self) -> str:
        return self.name
