"""A stacked chart's series, named at its right edge, each at the height of its last segment."""

from dataclasses import dataclass
from typing import NamedTuple

from apps.core.templatetags.formats import shorten

LINE_HEIGHT = 18
LEADER_REACH = 15  # In percent. A longer line would cross the chart and read as data.
MAX_CHARACTERS = 28
CHARACTER_WIDTH, MARGIN = 7, 44  # In pixels. The server cannot measure text, so it allows for wide letters.


class Series(NamedTuple):
    label: str
    colour: str  # A CSS class.
    total: str
    x: float  # Of the middle of its last segment, in percent.
    y: float  # Likewise, in pixels.

    @property
    def has_leader(self) -> bool:
        return self.x >= 100 - LEADER_REACH


class Label(NamedTuple):
    series: Series
    text: str
    y: float


@dataclass(frozen=True, slots=True)
class Labels:
    series: list[Series]  # As given, for the legend that stands in on a narrow screen.
    items: list[Label]  # From the top.
    width: int
    height: int


def labels_of(series: list[Series], height: int) -> Labels:
    """Each as near the height of its segment as the others allow."""
    ordered = sorted(series, key=lambda each: each.y, reverse=True)[::-1]  # Of two at one height, the later is above.
    places: list[float] = []
    for each in ordered:
        places.append(max(each.y, places[-1] + LINE_HEIGHT if places else LINE_HEIGHT / 2))
    lowest = (height - LINE_HEIGHT * (below + 0.5) for below in reversed(range(len(ordered))))
    items = [
        Label(each, shorten(each.label, MAX_CHARACTERS), round(min(y, limit), 1))
        for each, y, limit in zip(ordered, places, lowest, strict=True)
    ]
    longest = max((len(each.text) + len(each.series.total) for each in items), default=0)
    return Labels(series, items, MARGIN + CHARACTER_WIDTH * longest, height)
