"""The findings that a person may see, counted over a project and some days."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from typing import Self

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.findings.models import Finding, Occurrence, State, Watch
from apps.findings.ranking import ranked
from apps.findings.sight import visible_watches
from apps.findings.tallies import Tally, tallies_of
from apps.findings.trends import DAY, STRIP_BARS, Trend, start_of, stretches_of, trends_of


@dataclass(frozen=True)
class Selection:
    """Whose view, and of what. None is all of a thing, and both days are included."""

    user: User
    project: str | None = None
    kind: str | None = None
    state: str | None = None
    first: date | None = None
    last: date | None = None
    zone: tzinfo = field(default_factory=timezone.get_current_timezone)

    def occurrences(self) -> QuerySet[Occurrence]:
        rows = Occurrence.objects.visible_to(self.user)
        if self.project is not None:
            rows = rows.filter(session__project=self.project)
        if self.kind:
            rows = rows.filter(finding__kind=self.kind)
        if self.first:
            rows = rows.filter(at__gte=start_of(self.first, self.zone))
        if self.last:
            rows = rows.filter(at__lt=start_of(self.last + DAY, self.zone))
        return rows


@dataclass(frozen=True, slots=True)
class Row:
    """A finding as one person sees it. The figures cover a selection, and the state all that they may see."""

    finding: Finding
    title: str
    state: str
    occurrences: int = 0
    sessions: int = 0
    people: int = 0
    refused: int = 0
    lost_ms: int | None = None
    lost_microdollars: int | None = None
    first_at: datetime | None = None
    last_at: datetime | None = None
    watch: Watch | None = None
    trend: Trend | None = None  # See `with_trends`.

    @classmethod
    def of(cls, tally: Tally) -> Self:
        return cls(
            finding=tally.finding,
            title=tally.title,
            state=tally.state,
            occurrences=tally.occurrences,
            sessions=tally.sessions,
            people=tally.people,
            refused=tally.refused,
            lost_ms=tally.lost_ms,
            lost_microdollars=tally.lost_microdollars,
            first_at=tally.first_at,
            last_at=tally.last_at,
        )

    @property
    def url(self) -> str:
        return reverse("findings:finding", args=[self.finding.pk])

    @property
    def state_label(self) -> str:
        return State(self.state).label.capitalize()

    @property
    def ran(self) -> int:
        return self.occurrences - self.refused


def listed(selection: Selection) -> list[Row]:
    """Return the findings that deserve a row, the most important first."""
    watches = {watch.pk: watch for watch in visible_watches(selection.user)}
    rows = [Row.of(tally) for tally in ranked(tallies_of(selection.occurrences()))]
    rows = [replace(row, watch=watches.get(row.finding.pk)) for row in rows]
    return [row for row in rows if selection.state in (None, row.state)]


def with_trends(rows: Sequence[Row], selection: Selection, bars: int = STRIP_BARS) -> list[Row]:
    """Give a page of rows their trends, all over the same days: the selection's, else theirs until today."""
    today = timezone.localdate(timezone=selection.zone)
    moments = [moment for row in rows for moment in (row.first_at, row.last_at) if moment]
    days = [timezone.localdate(moment, selection.zone) for moment in moments]
    last = selection.last or max([today, *days, selection.first or today])
    first = selection.first or min([last - (bars - 1) * DAY, *days])
    ids = [row.finding.pk for row in rows]
    trends = trends_of(selection.occurrences(), ids, stretches_of(first, last, bars), selection.zone)
    return [replace(row, trend=trends[row.finding.pk]) for row in rows]
