from django.db import models

from apps.accounts.models import User


class SamplePerson(models.Model):
    """Marks an account that came with the sample data, so that removal never goes by a name."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")

    def __str__(self) -> str:
        return str(self.user)
