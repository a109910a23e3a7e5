"""Where a trace's bars, ticks and breaks go, in percent of the chart's size."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import accumulate
from typing import Any

from apps.core.templatetags.formats import compact, duration
from apps.traces.spans import TOKEN_CLASSES, Span
from apps.traces.subagents import working_periods
from apps.traces.timeline import IDLE_MS, Timeline, Timing
from apps.usage.models import TOKEN_CLASSES as CLASS_LABELS
from apps.usage.series_labels import Series, labels_of

BREAK_WIDTH, ALL_BREAKS_WIDTH = 1.5, 15.0
LABELLED_BREAKS, LABELLED_BREAK_WIDTH = 3, 9.0  # The longest waits get room for their length.
TICK_LABEL_WIDTH = 7.0
MIN_BAR_WIDTH = 0.3
MAX_TICKS = 7
TOKEN_COLUMN_WIDTH, TOKENS_HEIGHT = 40, 140  # In pixels. Columns narrow when they do not fit.
TICK_STEPS_MS = [round(seconds * 1000) for seconds in (0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800)]
MINUTE_MS, HOUR_MS, DAY_MS = 60_000, 3_600_000, 86_400_000


@dataclass(frozen=True, slots=True)
class Bar:
    x: str
    width: str


@dataclass(frozen=True, slots=True)
class Break:
    bar: Bar
    middle: str
    length_ms: int
    label: str  # Empty where it has no room.


class Axis:
    """From `start` to `end`, with each idle period shrunk to a narrow break."""

    def __init__(self, start: int, end: int, idle_periods: Iterable[tuple[int, int]] = ()) -> None:
        self.start, self.end = start, end
        self.idle = [period for period in idle_periods if start <= period[0] and period[1] <= end]
        self._idle_ends = [end for _, end in self.idle]
        self._skipped = [0, *accumulate(end - start for start, end in self.idle)]
        self.length = max(1, end - start - self._skipped[-1])
        long = (period for period in self.idle if period[1] - period[0] >= IDLE_MS)
        self._labelled = set(nlargest(LABELLED_BREAKS, long, key=lambda period: period[1] - period[0]))
        narrow = min(BREAK_WIDTH, ALL_BREAKS_WIDTH / max(1, len(self.idle)))
        self._widths = [
            0,
            *accumulate(LABELLED_BREAK_WIDTH if each in self._labelled else narrow for each in self.idle),
        ]
        self._scale = (100 - MIN_BAR_WIDTH - self._widths[-1]) / self.length

    def bar(self, start: int, end: int) -> Bar:
        left = self._x(max(start, self.start))
        return Bar(_percent(left), _percent(max(MIN_BAR_WIDTH, self._x(min(end, self.end)) - left)))

    @property
    def breaks(self) -> list[Break]:
        return [
            Break(
                self.bar(start, end),
                _percent((self._x(start) + self._x(end)) / 2),
                end - start,
                _roughly(end - start) if (start, end) in self._labelled else "",
            )
            for start, end in self.idle
        ]

    @property
    def ticks(self) -> list[tuple[str, str]]:
        """Labelled with the time since the start, not counting breaks."""
        hours = (self.length // (MAX_TICKS * HOUR_MS) + 1) * HOUR_MS
        step = next((step for step in TICK_STEPS_MS if self.length / step <= MAX_TICKS), hours)
        break_times = [
            start - self.start - skipped for (start, _), skipped in zip(self.idle, self._skipped, strict=False)
        ]
        walls, ticks = [100, *(self._x(start) for start, _ in self._labelled)], []
        for time in range(0, self.length, step):
            x = time * self._scale + self._widths[bisect_right(break_times, time)]
            label = duration(time).removesuffix(" 00s").removesuffix(" 00m").replace(".0s", "s") if time else "0"
            ticks.append((_percent(x), "" if any(0 <= wall - x < TICK_LABEL_WIDTH for wall in walls) else label))
        return ticks

    def _x(self, time: int) -> float:
        passed = bisect_right(self._idle_ends, time)
        into_break = 0.0
        if passed < len(self.idle) and time > self.idle[passed][0]:  # Only a subagent's span can be in one.
            since, until = self.idle[passed]
            into_break = (time - since) / (until - since) * (self._widths[passed + 1] - self._widths[passed])
            time = since
        return (time - self.start - self._skipped[passed]) * self._scale + self._widths[passed] + into_break


def axis_for(trace: Timeline, spans: Sequence[Span], *, by_duration: bool) -> Axis | None:
    """One that fits these spans and their subagents, unless only their order is known."""
    if by_duration:
        return Axis(0, max((span.duration_ms or 0 for span in spans), default=0))
    times = [time for span in spans for time in (span.start_ms, span.end_ms) if time is not None]
    if trace.timing is Timing.ORDER or not times:
        return None
    idle = list(trace.idle_periods.values())
    for start, end in sorted(working_periods(spans)):
        times += (start, end)
        idle = [(end if start < until and since < end else since, until) for since, until in idle]
        idle = [(since, until) for since, until in idle if since < until]
    return Axis(min(times), max(times), idle)


def bars_on(axis: Axis | None, spans: Sequence[Span], *, by_duration: bool) -> list[Bar | None]:
    """None for a span that has no place on the axis."""
    if not axis:
        order = Axis(0, len(spans))
        return [order.bar(at, at) for at in range(len(spans))]
    if by_duration:
        return [None if span.duration_ms is None else axis.bar(0, span.duration_ms) for span in spans]
    extents = ((span.start_ms, span.end_ms or 0) for span in spans)
    return [
        None if start is None or start > axis.end or end < axis.start else axis.bar(start, end)
        for start, end in extents
    ]


def token_chart(spans: Sequence[Span]) -> dict[str, Any] | None:
    """A column for each request, stacked by token class."""
    counted = [(span, tokens) for span in spans if (tokens := span.tokens)]
    if not counted:
        return None
    most = max(1, *(sum(tokens.values()) for _, tokens in counted))
    width, columns, ends = 100 / len(counted), [], {}
    for at, (span, tokens) in enumerate(counted):
        parts = []
        for (name, count), top in zip(tokens.items(), accumulate(tokens.values()), strict=True):
            if count:
                parts.append((name, _percent(100 - 100 * top / most), _percent(100 * count / most)))
                ends[name] = round((at + 0.5) * width, 3), round(TOKENS_HEIGHT * (1 - (top - count / 2) / most), 1)
        columns.append({"span": span, "x": _percent(at * width), "parts": parts})
    series = [
        Series(CLASS_LABELS[name], f"series-{name}", compact(sum(each[name] for _, each in counted)), *ends[name])
        for name in TOKEN_CLASSES
        if name in ends
    ]
    labels = labels_of(series, TOKENS_HEIGHT)
    pixels = TOKEN_COLUMN_WIDTH * len(columns)
    return {"columns": columns, "width": _percent(width * 0.85), "pixels": pixels, "most": most, "labels": labels}


def _roughly(duration_ms: int) -> str:
    if duration_ms < 90 * MINUTE_MS:
        return f"{duration_ms / MINUTE_MS:.0f}m"
    return f"{duration_ms / HOUR_MS:.0f}h" if duration_ms < 2 * DAY_MS else f"{duration_ms / DAY_MS:.0f}d"


def _percent(value: float) -> str:
    return f"{value:.3f}%"
