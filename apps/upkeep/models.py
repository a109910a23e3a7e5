from django.db import models


class Remasking(models.Model):
    """How far the stored text has been masked by one version of the rules."""

    version = models.IntegerField(primary_key=True)
    last_session_id = models.BigIntegerField(default=0)
    finished = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"Masking by version {self.version}"
