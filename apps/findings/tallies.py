"""Counting findings over some occurrences, which the caller has limited to what its reader may see."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Max, Min, Q, QuerySet, Sum

from apps.findings.models import Finding, Occurrence, State


@dataclass(frozen=True, slots=True)
class Tally:
    finding: Finding
    title: str
    occurrences: int
    sessions: int  # A subagent counts with its session.
    people: int  # A source with no owner counts as one.
    refused: int
    lost_ms: int | None
    lost_microdollars: int | None
    first_at: datetime
    last_at: datetime
    last_session_start: datetime | None

    @property
    def state(self) -> str:
        fixed_at = self.finding.fixed_at
        if self.finding.state == State.FIXED and fixed_at and (self.last_session_start or self.last_at) > fixed_at:
            return State.CAME_BACK
        return self.finding.state


def tallies_of(occurrences: QuerySet[Occurrence]) -> list[Tally]:
    sums = occurrences.values_list("finding").annotate(
        count=Count("pk"),
        sessions=Count("top_id", distinct=True),
        people=Count("session__source__owner", distinct=True)
        + Count("session__source", distinct=True, filter=Q(session__source__owner=None)),
        refused=Count("pk", filter=Q(was_refused=True)),
        ms=Sum("lost_ms"),
        microdollars=Sum("lost_microdollars"),
        first_at=Min("at"),
        last_at=Max("at"),
        last_start=Max("session__started_at"),
    )
    rows = list(sums)
    findings = Finding.objects.select_related("assignee").in_bulk([row[0] for row in rows])
    by_use = occurrences.values_list("finding", "title").annotate(count=Count("pk")).order_by("count", "-title")
    titles = {finding_id: title for finding_id, title, _ in by_use}  # The commonest comes last.
    return [Tally(findings[pk], titles[pk], *figures) for pk, *figures in rows if pk in titles and pk in findings]
