"""Where a waterfall's bars, ticks and breaks go, in percent of its width."""

from bisect import bisect_right
from functools import cached_property
from heapq import nlargest
from itertools import accumulate
from typing import NamedTuple

from apps.traces.clock import Clock, Pause
from apps.traces.zoom import Zoom

SECOND_MS = 1000
MINUTE_MS = 60 * SECOND_MS
HOUR_MS = 60 * MINUTE_MS
DAY_MS = 24 * HOUR_MS

BREAK_WIDTH = 1.2
ALL_BREAKS_WIDTH = 12.0
LABELLED_BREAKS = 3  # The longest get room for their length, unless they are short.
LABELLED_BREAK_WIDTH = 10.0
SHORT_BREAK_MS = 10 * SECOND_MS
CHARACTER_WIDTH = 1.8  # Of a tick's label, on a narrow screen.
MIN_BAR_WIDTH = 0.3
MAX_TICKS = 6
TICK_STEPS_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)


class Bar(NamedTuple):
    x: str
    width: str


class Break(NamedTuple):
    pause: Pause
    bar: Bar
    middle: str
    label: str  # Empty where it has no room.


class Tick(NamedTuple):
    bar: Bar  # As far as the next tick.
    label: str  # Empty where it has no room.
    zoom: Zoom  # To that stretch.


class Axis:
    """A stretch of a clock, or all of it, with each pause shrunk to a narrow break."""

    def __init__(self, clock: Clock, zoom: Zoom | None = None) -> None:
        self.clock = clock
        self.zoom = zoom or Zoom(0, clock.length_ms)
        self._readings = [clock.reading(pause.start) for pause in clock.pauses]
        self._in_view = [pause for pause in clock.pauses if self.shows(pause.start, pause.start)]
        long = [pause for pause in self._in_view if pause.length_ms >= SHORT_BREAK_MS]
        self._labelled = nlargest(LABELLED_BREAKS, long, key=lambda pause: pause.length_ms)
        widths = dict.fromkeys(self._in_view, min(BREAK_WIDTH, ALL_BREAKS_WIDTH / max(1, len(self._in_view))))
        widths.update(dict.fromkeys(self._labelled, LABELLED_BREAK_WIDTH))
        # The width of the clock's first so many pauses.
        self._widths = list(accumulate((widths.get(pause, 0.0) for pause in clock.pauses), initial=0.0))
        self._scale = (100 - MIN_BAR_WIDTH - self._widths[-1]) / self.zoom.length_ms

    def shows(self, start: int, end: int) -> bool:
        """Whether any of the time between two moments is in view."""
        return self.clock.reading(start) <= self.zoom.last and self.clock.reading(end) >= self.zoom.first

    def bar(self, start: int, end: int) -> Bar | None:
        """Place the part in view of the time between two moments."""
        if not self.shows(start, end):
            return None
        return _bar_between(self._x(start), self._x(end))

    @cached_property
    def breaks(self) -> list[Break]:
        breaks = []
        for pause in self._in_view:
            left = self._x(pause.start)
            right = self._x(pause.end)
            label = _roughly(pause.length_ms) if pause in self._labelled else ""
            breaks.append(Break(pause, _bar_between(left, right), percent((left + right) / 2), label))
        return breaks

    @cached_property
    def ticks(self) -> list[Tick]:
        step = _tick_step(self.zoom.length_ms)
        walls = [100] + [self._x(pause.start) for pause in self._labelled]
        first = self.zoom.first + -self.zoom.first % step
        ticks = []
        for reading in range(first, self.zoom.last, step):
            stretch = Zoom(reading, min(reading + step, self.zoom.last))
            x = self._x_of_reading(reading)
            label = clock_label(reading)
            if any(0 <= wall - x < 1 + CHARACTER_WIDTH * len(label) for wall in walls):
                label = ""
            ticks.append(Tick(_bar_between(x, self._x_of_reading(stretch.last)), label, stretch))
        return ticks

    @property
    def points(self) -> list[tuple[float, int]]:
        """Pair places with readings, between which the axis is straight. By these a drag becomes a zoom."""
        points = [(0.0, self.zoom.first)]
        for pause in self._in_view:
            points += [(round(self._x(moment), 2), self.clock.reading(moment)) for moment in (pause.start, pause.end)]
        return [*points, (100, self.zoom.last)]

    def _x(self, moment: int) -> float:
        passed = self.clock.pauses_before(moment)
        x = (self.clock.reading(moment) - self.zoom.first) * self._scale + self._widths[passed]
        if passed < len(self.clock.pauses):
            pause = self.clock.pauses[passed]
            x += max(0, moment - pause.start) / pause.length_ms * (self._widths[passed + 1] - self._widths[passed])
        return min(max(x, 0), 100 - MIN_BAR_WIDTH)

    def _x_of_reading(self, reading: int) -> float:
        return (reading - self.zoom.first) * self._scale + self._widths[bisect_right(self._readings, reading)]


def percent(value: float) -> str:
    return f"{value:.2f}%"


def clock_label(reading_ms: int) -> str:
    """0, 200ms, 1.5s, 2m, 2m 30s, 1h 15m."""
    if 0 < reading_ms < SECOND_MS:
        return f"{reading_ms}ms"
    hours, rest = divmod(reading_ms, HOUR_MS)
    minutes, rest = divmod(rest, MINUTE_MS)
    parts = {"h": hours, "m": minutes, "s": rest / SECOND_MS}
    return " ".join(f"{count:g}{unit}" for unit, count in parts.items() if count) or "0"


def _bar_between(left: float, right: float) -> Bar:
    return Bar(percent(left), percent(max(MIN_BAR_WIDTH, right - left)))


def _tick_step(length_ms: int) -> int:
    for seconds in TICK_STEPS_SECONDS:
        if length_ms <= MAX_TICKS * seconds * SECOND_MS:
            return round(seconds * SECOND_MS)
    return (length_ms // (MAX_TICKS * HOUR_MS) + 1) * HOUR_MS


def _roughly(length_ms: int) -> str:
    for unit, size, least in (("d", DAY_MS, 2), ("h", HOUR_MS, 1.5), ("m", MINUTE_MS, 1.5)):
        if length_ms >= least * size:
            return f"{length_ms / size:.0f}{unit}"
    return f"{length_ms / SECOND_MS:.0f}s"
