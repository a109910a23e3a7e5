"""How many sessions had a finding in each stretch of some days."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

from django.db.models import Case, Count, QuerySet, Value, When

from apps.findings.models import Occurrence
from apps.usage.days import DAY

CHART_BARS = 45
STRIP_BARS = 15
STRIP_WIDTH = 90
STRIP_HEIGHT = 16


class Stretch(NamedTuple):
    first: date
    last: date
    sessions: int = 0


@dataclass(frozen=True, slots=True)
class Trend:
    stretches: list[Stretch]

    @property
    def peak(self) -> int:
        return max(stretch.sessions for stretch in self.stretches)

    @property
    def last_day(self) -> date:
        return self.stretches[-1].last

    @property
    def days_each(self) -> int:
        return (self.stretches[-1].last - self.stretches[-1].first).days + 1

    @property
    def in_words(self) -> str:
        unit = "a day" if self.days_each == 1 else f"every {self.days_each} days"
        counts = ", ".join(str(stretch.sessions) for stretch in self.stretches)
        return f"Sessions {unit}, oldest first: {counts}"

    @property
    def strip(self) -> str:
        """A row's bars, as an SVG path. One session alone does not fill the height."""
        step = STRIP_WIDTH // len(self.stretches)
        start = STRIP_WIDTH - step * len(self.stretches)
        top = max(self.peak, 3)
        bars = []
        for number, stretch in enumerate(self.stretches):
            if stretch.sessions:
                height = max(2, round(STRIP_HEIGHT * stretch.sessions / top))
                bars.append(f"M{start + number * step} {STRIP_HEIGHT}v-{height}h{step - 1}v{height}z")
        return "".join(bars)


def start_of(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time(), zone)


def stretches_of(first: date, last: date, most: int) -> list[Stretch]:
    """Divide the days evenly. The oldest stretch is the one that may be short."""
    days = (last - first).days + 1
    length = -(-days // most)
    ends = [last - offset * DAY for offset in range(0, days, length)]
    return [Stretch(max(first, end - (length - 1) * DAY), end) for end in reversed(ends)]


def trends_of(
    occurrences: QuerySet[Occurrence], finding_ids: Sequence[int], stretches: Sequence[Stretch], zone: tzinfo
) -> dict[int, Trend]:
    newest_first = reversed(list(enumerate(stretches)))
    place = Case(*(When(at__gte=start_of(each.first, zone), then=Value(number)) for number, each in newest_first))
    within = occurrences.filter(finding__in=finding_ids, at__lt=start_of(stretches[-1].last + DAY, zone))
    counts = within.annotate(place=place).values_list("finding", "place").annotate(Count("top_id", distinct=True))
    trends = {pk: Trend(list(stretches)) for pk in finding_ids}
    for finding_id, number, sessions in counts:
        if number is not None:
            trends[finding_id].stretches[number] = stretches[number]._replace(sessions=sessions)
    return trends
