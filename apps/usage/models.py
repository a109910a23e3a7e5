from typing import Self

from django.db import models

from apps.core.fields import RowIdField
from apps.sessions.ids import MAX_NUMBER, id_range


class RequestQuerySet(models.QuerySet["Request"]):
    def of(self, session_id: int) -> Self:
        return self.filter(id__range=id_range(session_id)).order_by("id")


class Request(models.Model):
    """One model request; `apps.stores.records.Request` explains the fields. Steps point here by `number`."""

    id = RowIdField(primary_key=True)
    key = models.BigIntegerField(db_index=True)  # A hash. Sessions that hold copies of one request share it.
    digest = models.BigIntegerField()
    inherited = models.BooleanField(default=False)  # Counted in another session, so not in this one.
    model = models.TextField(blank=True)
    at_ms = models.BigIntegerField(null=True)
    duration_ms = models.BigIntegerField(null=True)
    derived = models.BooleanField(default=True)
    summed = models.BooleanField(default=False)
    stop_reason = models.TextField(blank=True)
    input_tokens = models.BigIntegerField(null=True)  # The five counts are known or unknown together.
    output_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    cache_write_1h_tokens = models.BigIntegerField(null=True)
    recorded_cost_microdollars = models.BigIntegerField(null=True)
    cost_included = models.BooleanField(default=False)
    estimated_cost_microdollars = models.BigIntegerField(null=True)

    objects = RequestQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Request {self.number} to {self.model}"

    @property
    def number(self) -> int:
        return self.id & MAX_NUMBER
