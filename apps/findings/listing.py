"""The findings that a person may see, counted over a project and some days."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from functools import cached_property
from typing import Self

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.findings.models import BEGAN, Finding, Kind, Occurrence, State, Watch
from apps.findings.ranking import ranked
from apps.findings.sight import hidden_watches
from apps.findings.tallies import Tally, tallies_of
from apps.findings.trends import STRIP_BARS, Trend, start_of, stretches_of, trends_of
from apps.lib.errors import NotFound
from apps.sessions.models import Session
from apps.usage.days import DAY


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
    assignee: str | None = None  # A name, or empty for nobody.
    with_minor: bool = False  # Also those that recur, but that the ranking gives no row.
    with_exposed: bool = False  # Also the open secrets of earlier days, which are still exposed.

    @cached_property
    def watches(self) -> dict[int, Watch]:
        return Watch.objects.select_related("finding__assignee", "owner").in_bulk()

    @cached_property
    def all_visible(self) -> QuerySet[Occurrence]:
        """The occurrences that the person may see, in any project and at any time."""
        hidden = [watch.pk for watch in hidden_watches(self.watches.values(), self.user)]
        return Occurrence.objects.visible_to(self.user).exclude(finding__in=hidden)

    def occurrences(self) -> QuerySet[Occurrence]:
        rows = self.all_visible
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

    @classmethod
    def unmatched(cls, watch: Watch) -> Self:
        return cls(watch.finding, watch.title, watch.finding.state, watch=watch)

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
    occurrences = selection.occurrences()
    if not selection.first:  # Over all time, it pays to leave out the one-offs before anything is joined.
        spread = Occurrence.objects.values("finding").annotate(sessions=Count("session"))
        occurrences = occurrences.filter(finding__in=spread.filter(may_be_listed()).values("finding"))
    tallies = tallies_of(occurrences, having=may_be_listed())
    rows = {tally.finding.pk: Row.of(tally) for tally in ranked(tallies)}
    if selection.first:
        rows = _with_earlier_secrets(rows, selection)
    if selection.with_minor:
        for tally in sorted(tallies, key=lambda tally: (-tally.sessions, tally.finding.pk)):
            rows.setdefault(tally.finding.pk, Row.of(tally))
    if selection.project is None:
        for row in [*_fixed_in_the_days(selection, without=rows), *_own_watches(selection)]:
            if selection.kind in (None, row.finding.kind):
                rows.setdefault(row.finding.pk, row)
    are_back = _come_back(selection)
    completed = [_completed(row, selection, are_back) for row in rows.values()]
    return [row for row in completed if selection.state in (None, row.state) and _is_for(row, selection.assignee)]


def visible_finding(user: User, finding_id: int) -> Row:
    """Count one finding over all that a person may see. The id of a merged one gives the one that it is part of."""
    selection = Selection(user)
    visible = selection.all_visible
    merged = visible.filter(found_as=finding_id).values_list("finding", flat=True)[:1]
    finding_id = next(iter(merged), finding_id)
    for tally in tallies_of(visible.filter(finding=finding_id)):
        return _completed(Row.of(tally), selection, _come_back(selection))
    for row in _own_watches(selection):
        if row.finding.pk == finding_id:
            return row
    raise NotFound("There is no such finding.")


def occurrences_of(finding: Finding, user: User) -> QuerySet[Occurrence]:
    return Selection(user).all_visible.filter(finding=finding)


def with_trends(rows: Sequence[Row], selection: Selection, bars: int = STRIP_BARS) -> list[Row]:
    """Give a page of rows their trends, all over the same days.

    Without a last day, they end with the latest session: days on which nothing was recorded are no improvement.
    """
    latest = Session.objects.visible_to(selection.user).top_level().order_by("-active_at")
    moments = list(latest.values_list("active_at", flat=True)[:1])
    moments += [moment for row in rows for moment in (row.first_at, row.last_at, row.finding.fixed_at) if moment]
    days = [timezone.localdate(moment, selection.zone) for moment in moments or [timezone.now()]]
    last = selection.last or max([*days, selection.first or date.min])
    first = selection.first or min([last - (STRIP_BARS - 1) * DAY, *days])
    ids = [row.finding.pk for row in rows]
    trends = trends_of(selection.occurrences(), ids, stretches_of(first, last, bars), selection.zone)
    return [replace(row, trend=trends[row.finding.pk]) for row in rows]


def may_be_listed() -> Q:
    """Spare the ranking the many findings that are in one session and that it never lists."""
    needs_to_recur = Q(kind__in=[Kind.FAILURE, Kind.CORRECTION, Kind.WASTE], state=State.OPEN, assignee=None)
    return Q(sessions__gt=1) | Q(finding__in=Finding.objects.exclude(needs_to_recur))


def _with_earlier_secrets(rows: dict[int, Row], selection: Selection) -> dict[int, Row]:
    """Date each secret from its first exposure. One that only earlier days have is listed first, with no figures."""
    until_then = replace(selection, first=None).occurrences()
    earlier = {}
    for tally in tallies_of(until_then.filter(finding__in=Finding.objects.filter(kind=Kind.SECRET))):
        pk = tally.finding.pk
        if pk in rows:
            rows[pk] = replace(rows[pk], first_at=tally.first_at)
        elif selection.with_exposed and tally.finding.state == State.OPEN:
            earlier[pk] = Row(tally.finding, tally.title, tally.state, first_at=tally.first_at, last_at=tally.last_at)
    return earlier | rows


def _own_watches(selection: Selection) -> list[Row]:
    """A watch that has matched nothing shows only to its owner."""
    own = [watch for watch in selection.watches.values() if watch.owner_id == selection.user.pk]
    return [Row.unmatched(watch) for watch in sorted(own, key=lambda watch: watch.pk)]


def _fixed_in_the_days(selection: Selection, without: Container[int]) -> list[Row]:
    """List what was marked fixed in the days, with no figures. If the fix holds, it has no occurrence in them."""
    if not selection.first:
        return []
    fixed = Finding.objects.filter(state=State.FIXED, fixed_at__gte=start_of(selection.first, selection.zone))
    if selection.last:
        fixed = fixed.filter(fixed_at__lt=start_of(selection.last + DAY, selection.zone))
    ids = [pk for pk in fixed.values_list("pk", flat=True) if pk not in without]
    tallies = sorted(tallies_of(selection.all_visible.filter(finding__in=ids)), key=lambda tally: tally.finding.pk)
    return [Row(tally.finding, tally.title, tally.state) for tally in tallies]


def _come_back(selection: Selection) -> set[int]:
    """Find the fixed findings that the person can see in a session which started afterwards."""
    since = selection.all_visible.filter(finding=OuterRef("pk"), at__gt=OuterRef("fixed_at"))
    later = since.alias(start=BEGAN).filter(start__gt=OuterRef("fixed_at"))
    return set(Finding.objects.filter(Exists(later), state=State.FIXED).values_list("pk", flat=True))


def _completed(row: Row, selection: Selection, are_back: set[int]) -> Row:
    state = State.CAME_BACK if row.finding.pk in are_back else row.finding.state
    return replace(row, state=state, watch=selection.watches.get(row.finding.pk))


def _is_for(row: Row, assignee: str | None) -> bool:
    return assignee is None or assignee.lower() == str(row.finding.assignee or "").lower()
