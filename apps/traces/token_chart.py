"""Tokens as columns, stacked by class."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from apps.core.templatetags.formats import compact
from apps.traces.axis import percent
from apps.traces.spans import Span
from apps.traces.turns import Turn
from apps.usage.models import TOKEN_CLASSES
from apps.usage.series_labels import Labels, Series, labels_of

COLUMN_PIXELS = 40  # Columns narrow when they do not fit.
FILL = 0.85  # The share of its room that a column takes.
HEIGHT_PIXELS = 140
STACK_ORDER = ("cache_read", "cache_write", "input", "output")


class Part(NamedTuple):
    name: str
    y: str
    height: str


class Column(NamedTuple):
    of: Span | Turn
    x: str
    middle: str
    parts: list[Part]


class TokenChart(NamedTuple):
    columns: list[Column]
    column_width: str
    width_pixels: int
    most: int  # The tallest column's tokens.
    labels: Labels


def token_chart(spenders: Sequence[Span | Turn]) -> TokenChart | None:
    """Lay out a column for each request or prompt that has token counts."""
    counted = [(each, each.tokens) for each in spenders if each.tokens]
    if not counted:
        return None
    most = max(1, *(sum(tokens.values()) for _, tokens in counted))
    width = 100 / len(counted)
    columns = []
    last_middles = {}
    for at, (each, tokens) in enumerate(counted):
        parts = []
        for name, top in _tops(tokens).items():
            parts.append(Part(name, percent(100 - 100 * top / most), percent(100 * tokens[name] / most)))
            middle = HEIGHT_PIXELS * (1 - (top - tokens[name] / 2) / most)
            last_middles[name] = round((at + 0.5) * width, 3), round(middle, 1)
        columns.append(Column(each, percent(at * width), percent((at + FILL / 2) * width), parts))
    series = []
    for name in filter(last_middles.get, STACK_ORDER):
        total = sum(tokens[name] for _, tokens in counted)
        series.append(Series(TOKEN_CLASSES[name], f"series-{name}", compact(total), *last_middles[name]))
    labels = labels_of(series, HEIGHT_PIXELS)
    return TokenChart(columns, percent(width * FILL), COLUMN_PIXELS * len(columns), most, labels)


def _tops(tokens: Mapping[str, int]) -> dict[str, int]:
    """Stack the classes that have tokens, and return how high each reaches."""
    tops = {}
    top = 0
    for name in filter(tokens.get, STACK_ORDER):
        top += tokens[name]
        tops[name] = top
    return tops
