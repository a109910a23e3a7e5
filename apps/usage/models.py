from collections.abc import Iterable, Sequence
from typing import Any, Self

from django.db import models

from apps.core.bulk import delete_rows, insert_rows, select
from apps.core.fields import RowIdField
from apps.core.times import to_ms
from apps.sessions.ids import MAX_NUMBER, id_range
from apps.sessions.models import Session
from apps.usage.tariffs import Service

QUARTER_MS = 900_000  # Every time zone's days begin on a quarter hour.
TOKEN_CLASSES = {"input": "Input", "cache_read": "Cache read", "cache_write": "Cache write", "output": "Output"}
COST_CLASSES = TOKEN_CLASSES | {"web_search": "Web searches"}


def quarter_of(at_ms: int | None, session: Session) -> int | None:
    """Return the quarter hour of a time, or for what has no time that of the session's start, if that is known."""
    if at_ms:
        return at_ms // QUARTER_MS
    if session.started_at:
        return to_ms(session.started_at) // QUARTER_MS
    return None


class RequestQuerySet(models.QuerySet["Request"]):
    def of(self, session_id: int) -> Self:
        return self.filter(id__range=id_range(session_id)).order_by("id")


class Request(models.Model):
    """One model request; `apps.stores.records.Request` explains the fields. Steps point here by `number`."""

    id = RowIdField(primary_key=True)
    key = models.BigIntegerField()  # A hash. Sessions that hold copies of one request share it.
    digest = models.BigIntegerField()
    inherited = models.BooleanField(default=False)  # Counted in another session, so not in this one.
    secondhand = models.BooleanField(default=False)
    model = models.TextField(blank=True)
    at_ms = models.BigIntegerField(null=True)
    duration_ms = models.BigIntegerField(null=True)
    derived = models.BooleanField(default=True)
    summed = models.BooleanField(default=False)
    stop_reason = models.TextField(blank=True)
    tier = models.TextField(blank=True)
    web_searches = models.BigIntegerField(default=0)
    input_tokens = models.BigIntegerField(null=True)  # The five counts are known or unknown together.
    output_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    cache_write_1h_tokens = models.BigIntegerField(null=True)
    recorded_cost_microdollars = models.BigIntegerField(null=True)
    cost_included = models.BooleanField(default=False)
    estimated_cost_microdollars = models.BigIntegerField(null=True)  # Only if no cost is recorded or included.
    input_cost_microdollars = models.BigIntegerField(null=True)  # These five add up to the estimate.
    cache_read_cost_microdollars = models.BigIntegerField(null=True)
    cache_write_cost_microdollars = models.BigIntegerField(null=True)
    output_cost_microdollars = models.BigIntegerField(null=True)
    web_search_cost_microdollars = models.BigIntegerField(null=True)

    objects = RequestQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["key", "inherited"], name="requests_by_key")]  # Finds the copy that counts.

    def __str__(self) -> str:
        return f"Request {self.number} to {self.model}"

    @property
    def number(self) -> int:
        return self.id & MAX_NUMBER


class Rollup(models.Model):
    """A summary of some of a session's own rows, in one quarter hour."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    quarter = models.BigIntegerField(null=True)  # Quarter hours since the epoch.

    class Meta:
        abstract = True

    @classmethod
    def rows_of(cls, session: Session, columns: Sequence[str]) -> list[Any]:
        return select(f"SELECT {', '.join(columns)} FROM {cls._meta.db_table} WHERE session_id = %s", [session.pk])

    @classmethod
    def replace_rows(cls, session: Session, columns: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
        """Make these the session's rows, writing only those that differ."""
        outdated = {tuple(values): pk for pk, *values in cls.rows_of(session, ["id", *columns])}
        new = []
        for row in rows:
            if outdated.pop(row, None) is None:
                new.append((session.pk, *row))
        delete_rows(cls, outdated.values())
        insert_rows(cls, ("session_id", *columns), new)


class ModelUse(Rollup):
    """A session's requests to one model at one service tier in one quarter hour."""

    model = models.TextField(blank=True)
    tier = models.TextField(blank=True)
    requests = models.IntegerField()
    unpriced_requests = models.IntegerField()
    input_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    recorded_cost_microdollars = models.BigIntegerField(null=True)
    estimated_cost_microdollars = models.BigIntegerField(null=True)
    input_cost_microdollars = models.BigIntegerField(null=True)
    cache_read_cost_microdollars = models.BigIntegerField(null=True)
    cache_write_cost_microdollars = models.BigIntegerField(null=True)
    output_cost_microdollars = models.BigIntegerField(null=True)
    web_search_cost_microdollars = models.BigIntegerField(null=True)
    web_searches = models.BigIntegerField(default=0)
    unpriced_web_searches = models.BigIntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["quarter"])]

    def __str__(self) -> str:
        return f"{self.requests} requests to {self.model}"


class ToolUse(Rollup):
    """A session's calls of one tool in one quarter hour, and for a shell those that ran one command."""

    tool = models.TextField(blank=True)
    command = models.TextField(blank=True)
    calls = models.IntegerField()
    successes = models.IntegerField()  # A call that is none of these three never ran, or its outcome is unknown.
    errors = models.IntegerField()
    denials = models.IntegerField(default=0)
    durations_ms = models.TextField(null=True)  # The known ones, with commas between.  # noqa: DJ001
    derived_durations = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.calls} calls of {self.tool}"


class ToolError(Rollup):
    """A failed call, and the line that says why."""

    id = RowIdField(primary_key=True)  # Its step's, like the digest.
    digest = models.BigIntegerField()
    tool = models.TextField(blank=True)
    command = models.TextField(blank=True)
    call_digest = models.BigIntegerField(null=True)  # See `apps.sessions.same_call`.
    message = models.TextField(blank=True)  # Its cause, with `#` for what differs between two tries.

    def __str__(self) -> str:
        return self.message


class Price(models.Model):
    """A model's tariffs at a service tier, as JSON, each empty if there is none. An admin's comes before the list's."""

    model = models.TextField()
    tier = models.TextField(blank=True)
    listed = models.TextField(blank=True)
    list_version = models.CharField(max_length=64)
    custom = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "tier"], name="one_price_per_model_and_tier")]

    def __str__(self) -> str:
        return str(self.service)

    @property
    def service(self) -> Service:
        return Service(self.model, self.tier)


class FetchedList(models.Model):
    """The one price list that an admin has fetched, if any."""

    packed = models.BinaryField()
    digest = models.BigIntegerField()
    library_version = models.CharField(max_length=64)  # Of genai-prices at the time.
    fetched_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"Price list of {self.fetched_at}"


class Budget(models.Model):
    """The team's one budget, if it has any."""

    daily_microdollars = models.BigIntegerField()

    def __str__(self) -> str:
        return f"{self.daily_microdollars} microdollars a day"
