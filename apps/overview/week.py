"""The days that an overview covers, and what its reader may see of them."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Self

from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone
from ninja import Field, Schema

from apps.accounts.models import User
from apps.core.date_range import FIRST_DAY, LAST_DAY
from apps.findings.models import Occurrence, Watch
from apps.findings.sight import hidden_watches
from apps.lib.errors import Invalid
from apps.sessions.models import Session, SessionQuerySet
from apps.usage.days import DAY
from apps.usage.models import ModelUse
from apps.usage.scope import Day, Filters, Scope, Text

WEEK_DAYS = 7


class WeekQuery(Schema):
    first: Day | None = Field(None, alias="from", description="The first day. By default, six days before the last.")
    last: Day | None = Field(None, alias="to", description="The last day, which is included. By default, today.")
    tz: Text | None = Field(None, description="The time zone of the days, such as Asia/Kolkata. UTC by default.")
    project: Text | None = Field(None, description="Only this project.")


def whole_team() -> User:
    """Return a reader who owns nothing, and so sees exactly what everyone may. It is never saved."""
    return User(pk=0)


def days_after(day: date, days: int) -> date:
    """Move a day, but not beyond those that a filter takes."""
    ordinal = max(day.toordinal() + days, FIRST_DAY.toordinal())
    return date.fromordinal(min(ordinal, LAST_DAY.toordinal()))


@dataclass(frozen=True)
class Week:
    """Seven days, unless others were asked for."""

    user: User
    all_time: Scope
    first: date
    last: date
    hidden_findings: list[int]  # Watches whose searches name what the reader may not see.

    @classmethod
    def of(cls, user: User, query: WeekQuery) -> Self:
        scope = Scope.of(user, Filters.model_construct(tz=query.tz, project=query.project or None))
        today = timezone.localdate(timezone=scope.zone)
        last = query.last or max(today, query.first or today)
        first = query.first or days_after(last, 1 - WEEK_DAYS)
        if first > last:
            raise Invalid("from", "The first day is after the last.")
        hidden = [watch.pk for watch in hidden_watches(Watch.objects.all(), user)]
        return cls(user, scope, first, last, hidden)

    @property
    def project(self) -> str | None:
        return self.all_time.project

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, time(), self.all_time.zone)

    @property
    def end(self) -> datetime:
        return datetime.combine(self.last + DAY, time(), self.all_time.zone)

    @property
    def is_over(self) -> bool:
        return self.end <= timezone.now()

    @property
    def scope(self) -> Scope:
        return self.all_time.between(self.first, self.last)

    def ending(self, last: date) -> Self:
        """Return as many days, up to another."""
        return replace(self, first=days_after(last, 1 - self.days), last=last)

    @cached_property
    def earlier(self) -> Self:
        return self.ending(self.first - DAY)

    @property
    def later(self) -> Self:
        return self.ending(days_after(self.last, self.days))

    def readable(self) -> SessionQuerySet:
        """Select the sessions of any time that the reader may read, subagents included."""
        return Session.objects.filter(_unindexed(self._readable_scope.of_sessions("")))

    def is_readable(self) -> Q:
        """Return that condition for rows that have a `session`."""
        return _unindexed(self._readable_scope.of_sessions())

    @cached_property
    def _readable_scope(self) -> Scope:
        return self.all_time.only_readable()

    def sessions(self) -> SessionQuerySet:
        """Select the rows that the session list has for these days."""
        had_started = Q(started_at__lt=self.end) | Q(active_at__lt=self.end)
        return self.readable().listed().filter(had_started, active_at__gte=self.start)

    def occurrences(self) -> QuerySet[Occurrence]:
        in_days = Occurrence.objects.filter(self.is_readable(), at__gte=self.start, at__lt=self.end)
        return in_days.exclude(finding__in=self.hidden_findings)

    def model_use(self) -> QuerySet[ModelUse]:
        """Select the use that counts for the reader, which includes sessions that share only their totals."""
        start, end = self.scope.quarters
        return ModelUse.objects.filter(_unindexed(self.scope.of_sessions()), quarter__gte=start, quarter__lt=end)

    def parameters(self) -> dict[str, str]:
        """Return what selects these days and this project, here and on the other pages."""
        parameters = {"from": str(self.first), "to": str(self.last)}
        if self.project:
            parameters["project"] = self.project
        return parameters


def _unindexed(condition: Q) -> Q:
    """Have rows found by their time. SQLite would start from who may read them, and so visit every session."""
    return Q(Case(When(condition, then=True), default=False))
