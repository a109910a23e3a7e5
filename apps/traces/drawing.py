"""Where a trace's bars, ticks and breaks go, in percent of the chart's size."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from apps.core.templatetags.formats import compact, duration
from apps.traces.spans import Span
from apps.traces.timeline import IDLE_MS, Timeline, Timing
from apps.usage.models import TOKEN_CLASSES
from apps.usage.series_labels import Series, labels_of

BREAK_WIDTH = 1.5
ALL_BREAKS_WIDTH = 15.0
LABELLED_BREAKS = 3  # The longest waits get room for their length.
LABELLED_BREAK_WIDTH = 9.0
TICK_LABEL_WIDTH = 7.0
MIN_BAR_WIDTH = 0.3
MAX_TICKS = 7
TOKEN_COLUMN_PIXELS = 40  # Columns narrow when they do not fit.
TOKEN_CHART_PIXELS = 140
STACK_ORDER = ("cache_read", "cache_write", "input", "output")
TICK_STEPS_MS = [round(seconds * 1000) for seconds in (0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800)]
MINUTE_MS = 60_000
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS


class Bar(NamedTuple):
    x: str
    width: str


class Break(NamedTuple):
    bar: Bar
    middle: str
    length_ms: int
    label: str  # Empty where it has no room.


class Axis:
    """Time from `start` to `end`, with each idle period shrunk to a narrow break."""

    def __init__(self, start: int, end: int, idle_periods: Iterable[tuple[int, int]] = ()) -> None:
        self.start = start
        self.end = end
        self._idle = [(since, until) for since, until in idle_periods if start <= since and until <= end]
        lengths = {(since, until): until - since for since, until in self._idle if until - since >= IDLE_MS}
        self._labelled = nlargest(LABELLED_BREAKS, lengths, key=lambda period: lengths[period])
        narrow = min(BREAK_WIDTH, ALL_BREAKS_WIDTH / max(1, len(self._idle)))
        # The time and the width of the first so many breaks, and where each begins in the time that is drawn.
        self._skipped = [0]
        self._widths = [0.0]
        self._break_times = []
        for since, until in self._idle:
            self._break_times.append(since - start - self._skipped[-1])
            self._skipped.append(self._skipped[-1] + until - since)
            width = LABELLED_BREAK_WIDTH if (since, until) in self._labelled else narrow
            self._widths.append(self._widths[-1] + width)
        self._length = max(1, end - start - self._skipped[-1])
        self._scale = (100 - MIN_BAR_WIDTH - self._widths[-1]) / self._length

    def bar(self, start: int, end: int) -> Bar:
        left = self._x(max(start, self.start))
        right = self._x(min(end, self.end))
        return Bar(_percent(left), _percent(max(MIN_BAR_WIDTH, right - left)))

    @property
    def breaks(self) -> list[Break]:
        breaks = []
        for since, until in self._idle:
            middle = _percent((self._x(since) + self._x(until)) / 2)
            label = _roughly(until - since) if (since, until) in self._labelled else ""
            breaks.append(Break(self.bar(since, until), middle, until - since, label))
        return breaks

    @property
    def ticks(self) -> list[tuple[str, str]]:
        """Place the ticks, labelled with the time since the start, not counting breaks."""
        hours = (self._length // (MAX_TICKS * HOUR_MS) + 1) * HOUR_MS
        step = min((step for step in TICK_STEPS_MS if self._length / step <= MAX_TICKS), default=hours)
        walls = [100] + [self._x(since) for since, _ in self._labelled]
        ticks = []
        for time in range(0, self._length, step):
            x = time * self._scale + self._widths[bisect_right(self._break_times, time)]
            label = duration(time).removesuffix(" 00s").removesuffix(" 00m").replace(".0s", "s") if time else "0"
            is_crowded = any(0 <= wall - x < TICK_LABEL_WIDTH for wall in walls)
            ticks.append((_percent(x), "" if is_crowded else label))
        return ticks

    def _x(self, time: int) -> float:
        passed = bisect_right(self._idle, time, key=lambda period: period[1])
        into_break = 0.0
        if passed < len(self._idle):
            since, until = self._idle[passed]
            if time > since:  # Only a subagent's span can be in a break.
                into_break = (time - since) / (until - since) * (self._widths[passed + 1] - self._widths[passed])
                time = since
        return (time - self.start - self._skipped[passed]) * self._scale + self._widths[passed] + into_break


class Waterfall:
    """One page of a timeline's spans, on an axis that fits them. There is none if only their order is known."""

    def __init__(self, timeline: Timeline, spans: Sequence[Span], *, in_order: bool) -> None:
        self.timeline = timeline
        self.spans = spans
        self.in_order = in_order
        self._by_duration = not in_order or timeline.timing is Timing.DURATIONS
        self.axis = None
        if self._by_duration:
            self.axis = Axis(0, max((span.duration_ms or 0 for span in spans), default=0))
        elif timeline.timing is Timing.TIMELINE and _times_of(spans):
            self.axis = _axis_of_time(spans, timeline.idle_periods)

    def bar(self, span: Span, among: Sequence[Span]) -> Bar | None:
        """Place a span, if it can be. With no axis, its place is that among the given spans."""
        if not self.axis:
            at = among.index(span)
            return Axis(0, len(among)).bar(at, at)
        if self._by_duration:
            return None if span.duration_ms is None else self.axis.bar(0, span.duration_ms)
        times = _times_of([span])
        if not times or min(times) > self.axis.end or max(times) < self.axis.start:
            return None
        return self.bar_over([span])

    def bar_over(self, spans: Sequence[Span]) -> Bar | None:
        """Place a bar from the start of the first span to the end of the last."""
        times = _times_of(spans)
        if not self.axis or self._by_duration or not times:
            return None
        return self.axis.bar(min(times), max(times))


def _times_of(spans: Sequence[Span]) -> list[int]:
    return [time for span in spans for time in (span.start_ms, span.end_ms) if time is not None]


def _axis_of_time(spans: Sequence[Span], idle: list[tuple[int, int]]) -> Axis:
    """Fit these spans and their subagents. While a subagent works, its waiting parent does not count as idle."""
    times = _times_of(spans)
    for start, end in sorted(filter(None, map(_subagent_period, spans))):
        times += (start, end)
        shortened = []
        for since, until in idle:
            if until <= start or end <= since:
                shortened.append((since, until))
            elif end < until:
                shortened.append((end, until))
        idle = shortened
    return Axis(min(times), max(times), idle)


def _subagent_period(span: Span) -> tuple[int, int] | None:
    """Return when a call's subagent worked, unless it mostly waited itself or began long before the call."""
    child = span.subagent
    if not (child and child.started_at and child.ended_at):
        return None
    start = round(child.started_at.timestamp() * 1000)
    end = round(child.ended_at.timestamp() * 1000)
    mostly_worked = 0 <= end - start <= 2 * (child.active_ms or 0) + IDLE_MS
    return (start, end) if mostly_worked and start >= (span.start_ms or 0) - IDLE_MS else None


def token_chart(spans: Sequence[Span]) -> dict[str, Any] | None:
    """Lay out a column for each request, stacked by token class."""
    counted = [(span, span.tokens) for span in spans if span.tokens]
    if not counted:
        return None
    most = max(1, *(sum(tokens.values()) for _, tokens in counted))
    width = 100 / len(counted)
    columns = []
    last_middles = {}
    for at, (span, tokens) in enumerate(counted):
        parts = []
        top = 0
        for name in filter(tokens.get, STACK_ORDER):
            top += tokens[name]
            parts.append((name, _percent(100 - 100 * top / most), _percent(100 * tokens[name] / most)))
            middle = TOKEN_CHART_PIXELS * (1 - (top - tokens[name] / 2) / most)
            last_middles[name] = round((at + 0.5) * width, 3), round(middle, 1)
        columns.append({"span": span, "x": _percent(at * width), "parts": parts})
    series = []
    for name in filter(last_middles.get, STACK_ORDER):
        total = sum(tokens[name] for _, tokens in counted)
        series.append(Series(TOKEN_CLASSES[name], f"series-{name}", compact(total), *last_middles[name]))
    labels = labels_of(series, TOKEN_CHART_PIXELS)
    pixels = TOKEN_COLUMN_PIXELS * len(columns)
    return {"columns": columns, "width": _percent(width * 0.85), "pixels": pixels, "most": most, "labels": labels}


def _roughly(duration_ms: int) -> str:
    if duration_ms < 90 * MINUTE_MS:
        return f"{duration_ms / MINUTE_MS:.0f}m"
    return f"{duration_ms / HOUR_MS:.0f}h" if duration_ms < 2 * DAY_MS else f"{duration_ms / DAY_MS:.0f}d"


def _percent(value: float) -> str:
    return f"{value:.3f}%"
