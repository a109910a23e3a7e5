"""The findings of a week, and how each has moved."""

from dataclasses import dataclass

from django.db import models
from django.db.models import Count, Exists, OuterRef
from django.urls import reverse

from apps.core.bulk import in_batches
from apps.findings.listing import may_be_listed
from apps.findings.models import Finding, Occurrence, State
from apps.findings.ranking import ranked
from apps.findings.tallies import Tally, tallies_of
from apps.overview.week import Week

RISE_IN_SESSIONS = 2
RISE_IN_SHARE = 1.5


class Movement(models.TextChoices):
    BACK = "back", "Came back"
    NEW = "new"
    RISING = "rising"
    ONGOING = "ongoing"


@dataclass(frozen=True, slots=True)
class WeekFinding:
    tally: Tally  # Of the week alone.
    movement: Movement
    sessions_before: int  # In as many days before.

    @property
    def url(self) -> str:
        return reverse("findings:finding", args=[self.tally.finding.pk])


def findings_in(week: Week, sessions: int, sessions_before: int) -> list[WeekFinding]:
    """List those that came back, then the new and rising ones, then the rest, each by importance.

    The two counts are of all sessions, since a finding does not rise merely because the team was busier.
    """
    tallies = tallies_of(week.occurrences(), having=may_be_listed())
    back = [tally for tally in tallies if tally.state == State.CAME_BACK]
    back.sort(key=lambda tally: (-tally.sessions, tally.finding.pk))
    still_open = [tally for tally in ranked(tallies) if tally.state == State.OPEN]
    earlier = week.earlier.occurrences().values_list("finding").annotate(count=Count("top_id", distinct=True))
    before = dict(earlier)
    known = {*before, *_seen_before(week, [tally.finding.pk for tally in still_open if tally.finding.pk not in before])}

    moved = [WeekFinding(tally, Movement.BACK, before.get(tally.finding.pk, 0)) for tally in back]
    ongoing = []
    for tally in still_open:
        count_before = before.get(tally.finding.pk, 0)
        if tally.finding.pk not in known:
            moved.append(WeekFinding(tally, Movement.NEW, 0))
        elif _has_risen(tally.sessions, sessions, count_before, sessions_before):
            moved.append(WeekFinding(tally, Movement.RISING, count_before))
        else:
            ongoing.append(WeekFinding(tally, Movement.ONGOING, count_before))
    return moved + ongoing


def _seen_before(week: Week, finding_ids: list[int]) -> list[int]:
    older = Occurrence.objects.filter(week.is_readable(), finding=OuterRef("pk"), at__lt=week.start)
    seen: list[int] = []
    for some in in_batches(finding_ids):
        seen += Finding.objects.filter(Exists(older), pk__in=some).values_list("pk", flat=True)
    return seen


def _has_risen(count: int, total: int, count_before: int, total_before: int) -> bool:
    if not total or not total_before or count < count_before + RISE_IN_SESSIONS:
        return False
    return count / total >= RISE_IN_SHARE * count_before / total_before
