"""Counting findings over some occurrences, which the caller has limited to what its reader may see."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import BigIntegerField, Count, F, Max, Min, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from apps.core.bulk import in_batches
from apps.findings.detectors.titles import shared_title
from apps.findings.models import BEGAN, Finding, Occurrence, State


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
    last_session_start: datetime

    @property
    def state(self) -> str:
        return State.CAME_BACK if self.finding.comes_back_at(self.last_session_start) else self.finding.state


def tallies_of(occurrences: QuerySet[Occurrence], having: Q | None = None) -> list[Tally]:
    """`having` is a condition on `finding` and `sessions`. What fails it is not fetched."""
    # A person's id, or else the negated id of their source.
    person = Coalesce("session__source__owner", -F("session__source"), output_field=BigIntegerField())
    sums = occurrences.values_list("finding").annotate(
        oldest_id=Min("pk"),
        newest_id=Max("pk"),
        count=Count("pk"),
        sessions=Count("top_id", distinct=True),
        people=Count(person, distinct=True),
        refused=Count("pk", filter=Q(was_refused=True)),
        ms=Sum("lost_ms"),
        microdollars=Sum("lost_microdollars"),
        first_at=Min("at"),
        last_at=Max("at"),
        last_start=Max(BEGAN),
    )
    rows = list(sums.filter(having or Q()))
    findings = Finding.objects.select_related("assignee").in_bulk([row[0] for row in rows])
    titles = _titles(occurrences, [row[:3] for row in rows])
    present = titles.keys() & findings.keys()  # A purge may have come between the queries.
    return [Tally(findings[pk], titles[pk], *figures) for pk, _, _, *figures in rows if pk in present]


def _titles(occurrences: QuerySet[Occurrence], ends: Sequence[tuple[int, int, int]]) -> dict[int, str]:
    """Name each finding as its oldest and its newest occurrence both do, or else by what its own share."""
    of_occurrence: dict[int, str] = {}
    for ids in in_batches([pk for _, oldest, newest in ends for pk in {oldest, newest}]):
        of_occurrence.update(Occurrence.objects.filter(pk__in=ids, found_as=F("finding")).values_list("pk", "title"))
    titles = {}
    disputed = []
    for finding_id, oldest, newest in ends:
        if oldest in of_occurrence and of_occurrence[oldest] == of_occurrence.get(newest):
            titles[finding_id] = of_occurrence[oldest]
        else:
            disputed.append(finding_id)
    for ids in in_batches(disputed):
        uses = occurrences.filter(finding__in=ids).values_list("finding", "title")
        counted = uses.annotate(own=Count("pk", filter=Q(found_as=F("finding"))), count=Count("pk"))
        own_titles: dict[int, Counter[str]] = defaultdict(Counter)
        for finding_id, title, own, _ in counted.order_by("own", "count", "-title"):  # The best comes last.
            titles[finding_id] = title
            if own:
                own_titles[finding_id][title] = own
        titles.update({finding_id: shared_title(own) for finding_id, own in own_titles.items()})
    return titles
