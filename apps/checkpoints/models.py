from typing import Any

import msgspec
from django.db import models

from apps.lib.packing import unpack
from apps.sessions.content import RawSpan, decode_spans
from apps.sessions.models import Session
from apps.stores.reading.values import as_object


class Checkpoint(models.Model):
    """A graph's whole state after one step; `apps.stores.records.Checkpoint` explains the fields."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="checkpoints", db_index=False)
    key = models.TextField()
    position = models.IntegerField()
    digest = models.BigIntegerField()
    gone = models.BooleanField(default=False)
    spans = models.BinaryField()
    checkpoint_id = models.TextField()
    parent_checkpoint_id = models.TextField(null=True)  # noqa: DJ001
    parent_key = models.TextField(null=True)  # noqa: DJ001
    run_id = models.TextField(null=True)  # noqa: DJ001
    namespace = models.JSONField()
    source = models.TextField()
    step = models.BigIntegerField()
    next_nodes = models.JSONField()
    completed_tasks = models.JSONField()
    interrupts = models.JSONField()
    pending_writes = models.JSONField()
    metadata = models.JSONField(null=True)
    packed_state = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "key"], name="one_checkpoint_per_key")]

    def __str__(self) -> str:
        return self.checkpoint_id

    @property
    def state(self) -> Any:
        return msgspec.json.decode(unpack(self.packed_state))

    @property
    def error(self) -> Any:
        """Why the step failed, if it did."""
        return as_object(self.metadata).get("error")

    @property
    def raw_spans(self) -> list[RawSpan]:
        return decode_spans(self.spans)
