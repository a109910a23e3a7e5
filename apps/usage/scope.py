"""Which rows a report covers: what a person asked for, within what they may count or read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, tzinfo
from functools import cached_property
from typing import Annotated, Any, Self, TypeVar

from django.db.models import BigIntegerField, ExpressionWrapper, F, Q, QuerySet
from django.db.models.lookups import In
from ninja import Field, Schema
from pydantic import ValidationError

from apps.accounts.models import User
from apps.core.date_range import FIRST_DAY, LAST_DAY
from apps.core.limits import WITHOUT_NUL
from apps.core.times import from_ms, zone_named
from apps.lib.errors import Invalid
from apps.projects.names import present_name
from apps.sessions.models import COUNTED, READABLE, Session, Step, open_to_owner_or
from apps.sources.models import Source
from apps.usage.days import DAY, first_quarter
from apps.usage.models import QUARTER_MS, ModelUse, Rollup

Text = Annotated[str, Field(max_length=4096, pattern=WITHOUT_NUL)]
Day = Annotated[date, Field(ge=FIRST_DAY, le=LAST_DAY)]
R = TypeVar("R", bound=Rollup)
S = TypeVar("S", bound=Schema)


class Filters(Schema):
    """An empty `person`, `project` or `model` selects what has none."""

    first: Day | None = Field(None, alias="from", description="The first day. Without both ends, all time.")
    last: Day | None = Field(None, alias="to", description="The last day, which is included.")
    tz: Text | None = Field(None, description="The time zone of the days, such as Asia/Kolkata. UTC by default.")
    person: Text | None = Field(None, description="The name of the source's owner.")
    project: Text | None = None
    agent: Text | None = Field(None, description="A configured agent's name, or a `kind` for its sessions with none.")
    kind: Text | None = Field(None, description="The `kind` of the source.")


class UsageFilters(Filters):
    model: Text | None = None


def parsed(schema: type[S], values: dict[str, Any]) -> S:
    """For pages and commands, which take the same parameters as the API."""
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        message = f"{fault['msg']}."
        if fault["type"] == "literal_error":  # Its own message lists the values as the code spells them.
            message = "The address asks for a choice that this page does not have."
        raise Invalid(str(fault["loc"][0]), message) from None


@dataclass(frozen=True)
class Scope:
    sources: dict[int, Source]  # Those that are counted.
    user: User | None
    zone: tzinfo
    first: date | None = None
    last: date | None = None
    project: str | None = None
    agent: str | None = None
    model: str | None = None
    is_narrowed: bool = False  # To a part of the team's use, which its budget says nothing about.
    is_only_readable: bool = False  # Without the sessions that share only their totals.

    @classmethod
    def of(cls, user: User | None, filters: Filters) -> Self:
        """With no user, all that the database holds: for a command run by someone who has its files."""
        if filters.first and filters.last and filters.first > filters.last:
            raise Invalid("from", "The first day is after the last.")
        counted = Source.objects.counted_for(user) if user else Source.objects.all()
        sources = {
            source.pk: source
            for source in counted.select_related("owner")
            if filters.person in (None, person_of(source)) and filters.kind in (None, source.kind)
        }
        project = filters.project
        if project is not None:
            project = present_name(project, Session.objects.visible_to(user) if user else Session.objects.all())
        model = getattr(filters, "model", None)
        names = (project, filters.agent, model)
        is_narrowed = any(each is not None for each in (filters.person, filters.kind, *names))
        zone = zone_named(filters.tz)
        scope = cls(sources, user, zone, filters.first, filters.last, *names, is_narrowed)
        # Even the total for a guessed project name would tell of a hidden one.
        return scope if project is None else scope.only_readable()

    @classmethod
    def whole(cls, user: User | None) -> Self:
        return cls.of(user, Filters.model_construct())

    def between(self, first: date | None, last: date | None) -> Self:
        return replace(self, first=first, last=last)

    def only_readable(self) -> Self:
        return replace(self, sources={pk: self.sources[pk] for pk in self._readable_sources}, is_only_readable=True)

    def readable(self, prefix: str = "session__") -> Q:
        """Return the condition that a session's text may be shown too."""
        return Q(**{f"{prefix}source__in": self._readable_sources}) & self._shared_as(READABLE, prefix)

    @cached_property
    def _readable_sources(self) -> list[int]:
        visible = Source.objects.visible_to(self.user) if self.user else Source.objects.all()
        return [pk for pk in visible.values_list("pk", flat=True) if pk in self.sources]

    def _shared_as(self, visibilities: Sequence[str], prefix: str) -> Q:
        if not self.user:
            return Q(**{f"{prefix}is_duplicate": False})
        own_sources = [pk for pk, source in self.sources.items() if source.owner_id == self.user.pk]
        return open_to_owner_or(visibilities, own_sources, prefix)

    @property
    def is_dated(self) -> bool:
        return bool(self.first or self.last)

    @property
    def quarters(self) -> tuple[int, int]:
        """The first, and the one after the last."""
        start = first_quarter(self.first, self.zone) if self.first else 0
        return start, first_quarter(self.last + DAY, self.zone) if self.last else 2**30

    def sessions(self) -> QuerySet[Session]:
        """At any time."""
        return Session.objects.filter(self.of_sessions(""))

    def steps(self) -> QuerySet[Step]:
        """Select the sessions' own steps that lie in the days."""
        steps = Step.objects.own().with_session()
        return steps.filter(self.in_days("at_ms", "session"), session__in=self.sessions().values("pk"))

    def of_sessions(self, prefix: str = "session__", *, by_source_index: bool = True) -> Q:
        def has(field: str, value: object) -> Q:
            return Q(**{prefix + field: value})

        sources = list(self.sources)
        unindexed = ExpressionWrapper(F(f"{prefix}source") + 0, BigIntegerField())
        condition = has("source__in", sources) if by_source_index else Q(In(unindexed, sources))
        condition &= self._shared_as(READABLE if self.is_only_readable else COUNTED, prefix)
        if self.project is not None:
            condition &= has("project", self.project)
        if self.agent is not None:
            readable = self.readable(prefix)
            of_kind = has("source__in", [pk for pk, source in self.sources.items() if source.kind == self.agent])
            condition &= (readable & has("agent", self.agent)) | (of_kind & (has("agent", "") | ~readable))
        return condition

    def rows(self, rollup: type[R]) -> QuerySet[R]:
        conditions: dict[str, object] = {}
        if self.model is not None and rollup is ModelUse:
            conditions["model"] = self.model
        if self.is_dated:
            conditions["quarter__gte"], conditions["quarter__lt"] = self.quarters
        # SQLite would start from the source, and visit every session to find the use of a few days.
        by_quarter = rollup is ModelUse and self.first is not None
        return rollup._default_manager.filter(self.of_sessions(by_source_index=not by_quarter), **conditions)

    def in_days(self, at_field: str, session_field: str) -> Q:
        """The rule of the rollups, for steps: one with no time takes its session's start."""
        if not self.is_dated:
            return Q()
        start, end = (quarter * QUARTER_MS for quarter in self.quarters)
        started = self.sessions().filter(started_at__gte=from_ms(start))
        if self.last:
            started = started.filter(started_at__lt=from_ms(end))
        timed = Q(**{f"{at_field}__gte": start, f"{at_field}__lt": end})
        return timed | Q(**{at_field: None, f"{session_field}__in": started.values("pk")})


def person_of(source: Source) -> str:
    return source.owner.username if source.owner else ""
