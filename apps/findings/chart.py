"""A trend laid out for a finding's page. Widths are in percent, so that it fits any screen."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from apps.findings.trends import Stretch, Trend

HEIGHT = 96
LABELS = 4
GAP = 0.2  # Of a column's width.


class Column(NamedTuple):
    stretch: Stretch
    x: float
    y: int
    height: int
    is_after_fix: bool


class Label(NamedTuple):
    day: date
    x: float


@dataclass(frozen=True, slots=True)
class Chart:
    columns: list[Column]
    labels: list[Label]
    width: float  # Of a bar.
    top: int  # The sessions that fill its height.
    fixed_x: float | None
    height: int = HEIGHT


def chart_of(trend: Trend, fixed_on: date | None) -> Chart:
    stretches = trend.stretches
    step = 100 / len(stretches)
    top = max(trend.peak, 2)
    columns = []
    fixed_x = None
    for number, stretch in enumerate(stretches):
        if fixed_on and stretch.first <= fixed_on <= stretch.last:
            fixed_x = round((number + 1) * step, 2)
        if stretch.sessions:
            height = max(2, round(HEIGHT * stretch.sessions / top))
            is_after_fix = fixed_on is not None and stretch.first > fixed_on
            columns.append(Column(stretch, round((number + GAP / 2) * step, 2), HEIGHT - height, height, is_after_fix))
    every = -(-len(stretches) // LABELS)
    labels = [Label(stretches[number].first, round(number * step, 2)) for number in range(0, len(stretches), every)]
    return Chart(columns, labels, round(step * (1 - GAP), 2), top, fixed_x)
