"""The geometry of the daily stacked bars. Across is in percent, so the chart fits any width; down is in pixels."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial
from math import ceil, floor, log10
from typing import Literal, NamedTuple

from django.utils import timezone

from apps.core.templatetags.formats import compact, money
from apps.usage.days import DAY
from apps.usage.figures import Figures
from apps.usage.models import COST_CLASSES
from apps.usage.report import Group, Report
from apps.usage.series_labels import Labels, Series, labels_of

Measure = Literal["cost", "tokens"]

HEIGHT = 200
MAX_DAYS = 370
MIN_DAYS = 7
MAX_SERIES = 6
DATE_LABELS = 5
OTHER = Group(None, "Others")
RECORDED = Group("recorded", "Recorded, not split")


class Segment(NamedTuple):
    colour: str
    y: float
    height: float


class Bar(NamedTuple):
    day: date
    left: float  # Of the day's whole column.
    x: float  # Its middle.
    start: float  # Of the bar, which is narrower.
    segments: list[Segment]
    summary: str
    labelled: bool


class Line(NamedTuple):
    y: float
    label: str


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    column_width: float
    bar_width: float
    labels: Labels
    colours: dict[Group, str]
    grid: list[Line]
    budget: Line | None
    is_cut: bool  # The report has days that the chart has no room for.
    height: int = HEIGHT

    @property
    def spans_years(self) -> bool:
        """Its labels, which are then over a month apart, give the month and year."""
        return len(self.bars) > 31 * DATE_LABELS and self.bars[0].day.year != self.bars[-1].day.year


def daily_chart(report: Report, measure: Measure, *, by_class: bool, budget: int | None) -> Chart | None:
    """None if no day has anything to draw."""
    values = _by_class(report, measure) if by_class else _by_group(report, measure)
    if not values:
        return None
    days = _days(report, list(values))
    totals: dict[Group, int] = defaultdict(int)
    for day in days:
        for group, value in values.get(day, {}).items():
            totals[group] += value
    colours = _colours({group: total for group, total in totals.items() if total}, by_class)
    budget = budget if measure == "cost" else None
    step, top = _scale(max([budget or 1, *(sum(values.get(day, {}).values()) for day in days)]))
    text = partial(_text, report, measure)
    width, labelled = 100 / len(days), _labelled_days(days)
    bar_width, bars = min(width * 0.72, 6), []
    for index, day in enumerate(days):
        parts = {group: size for group in colours if (size := values.get(day, {}).get(group))}
        left, middle, start = (round((index + 0.5) * width - before, 3) for before in (width / 2, 0, bar_width / 2))
        segments = _stack(parts, colours, top)
        bars.append(Bar(day, left, middle, start, segments, _summary(day, parts, text), day in labelled))
    series = [Series(each.label, own, text(totals[each], each), *_end(bars, own)) for each, own in colours.items()]
    return Chart(
        bars=bars,
        column_width=round(width, 3),
        bar_width=round(bar_width, 3),
        labels=labels_of(series, HEIGHT),
        colours=colours,
        grid=[Line(_y(value, top), _tick(value, measure)) for value in range(0, top + 1, step)],
        budget=Line(_y(budget, top), money(budget)) if budget else None,
        is_cut=min(values) < days[0] or max(values) > days[-1],
    )


def _text(report: Report, measure: Measure, value: int, group: Group | None) -> str:
    """Money that the agents recorded is no estimate, even beside series that are."""
    if measure == "tokens":
        return compact(value)
    figures = report.groups.get(group, report.totals) if group else report.totals
    return money(value, estimated=figures.is_estimate and group != RECORDED)


def _size(figures: Figures, measure: Measure) -> int:
    return (figures.cost if measure == "cost" else figures.all_tokens) or 0


def _by_group(report: Report, measure: Measure) -> dict[date, dict[Group, int]]:
    ranked = [group for group, figures in report.groups.items() if _size(figures, measure)]
    ranked.sort(key=lambda group: -_size(report.groups[group], measure))
    named = set(ranked if len(ranked) <= MAX_SERIES else ranked[: MAX_SERIES - 1])
    values: dict[date, dict[Group, int]] = defaultdict(lambda: defaultdict(int))
    for day, group, figures in report.rows:
        if day and (size := _size(figures, measure)):
            values[day][group if group in named else OTHER] += size
    return values


def _by_class(report: Report, measure: Measure) -> dict[date, dict[Group, int]]:
    values = {}
    for day, figures in report.days().items():
        if day and _size(figures, measure):
            sizes = (figures.estimates if measure == "cost" else figures.tokens) or {}
            values[day] = {Group(name, COST_CLASSES[name]): size for name, size in sizes.items() if size}
            if measure == "cost" and figures.recorded_cost_microdollars:
                values[day][RECORDED] = figures.recorded_cost_microdollars
    return values


def _days(report: Report, active: list[date]) -> list[date]:
    """A wrong clock in one store must not push all the other days out of the chart."""
    today = timezone.localdate(timezone=report.scope.zone)
    newest = max((day for day in active if day <= today + DAY), default=max(active))
    first, last = report.scope.first, report.scope.last or newest
    if not first or (last - first).days >= MAX_DAYS:
        last = newest
        first = min(last - (MIN_DAYS - 1) * DAY, *(day for day in active if (last - day).days < MAX_DAYS))
    return [first + number * DAY for number in range((last - first).days + 1)]


def _labelled_days(days: list[date]) -> list[date]:
    """Evenly spaced. Over many months, they are the firsts of months."""
    candidates = [day for day in days if day.day == 1] if len(days) > 31 * DATE_LABELS else days
    every = ceil(len(candidates) / DATE_LABELS)
    return candidates[every // 2 :: every]


def _end(bars: list[Bar], colour: str) -> tuple[float, float]:
    """The middle of a series' last segment."""
    ends = (
        (bar.x, round(y + height / 2, 1)) for bar in reversed(bars) for own, y, height in bar.segments if own == colour
    )
    return next(ends)


def _colours(totals: dict[Group, int], by_class: bool) -> dict[Group, str]:
    ranked = sorted(totals, key=lambda group: (group == OTHER, -totals[group]))
    if by_class:
        return {group: f"series-{group.key}" for group in ranked}
    return {group: "series-other" if group == OTHER else f"series-{rank}" for rank, group in enumerate(ranked, 1)}


def _scale(largest: int) -> tuple[int, int]:
    """A round step that reaches the largest value in at most four, and where those steps end."""
    unit = 10 ** max(0, floor(log10(largest / 4)))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= largest)
    return step, step * ceil(largest / step)


def _stack(parts: dict[Group, int], colours: dict[Group, str], top: int) -> list[Segment]:
    segments, reached = [], 0
    for group, value in parts.items():
        height = max(value / top * HEIGHT - (1 if reached else 0), 0.5 if reached else 1)
        reached += value
        segments.append(Segment(colours[group], min(_y(reached, top), HEIGHT - 1), round(height, 1)))
    return segments


def _summary(day: date, parts: dict[Group, int], text: Callable[[int, Group | None], str]) -> str:
    whole = f"{day:%a} {day.day} {day:%b %Y}: {text(sum(parts.values()), None)}"
    return "\n".join([whole, *(f"{group.label}: {text(value, group)}" for group, value in parts.items())])


def _y(value: int, top: int) -> float:
    return round(HEIGHT * (1 - value / top), 1)


def _tick(value: int, measure: Measure) -> str:
    if measure == "tokens":
        return compact(value)
    if value % 1_000_000 == 0:
        return f"${compact(value // 1_000_000)}"
    return f"${value / 1e6:.2f}" if value % 10_000 == 0 else f"${value / 1e6:.6f}".rstrip("0")
