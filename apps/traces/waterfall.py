"""One page of rows on an axis that fits them: a prompt's in order, or the slowest of a session."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.core.paginator import Page, Paginator

from apps.stores.records import Status
from apps.traces.axis import Axis, Bar, percent
from apps.traces.clock import Clock, clock_of, working_period
from apps.traces.spans import Span, SpanKind
from apps.traces.timeline import Timing
from apps.traces.turns import Turn
from apps.traces.zoom import Zoom

ROWS_PER_PAGE = 100
ORPHANS = 20  # So few rows join the page before.
MAP_WIDTH = 1500  # In the units of its viewBox.
MAP_FAILURE_WIDTH = 6


class Place(NamedTuple):
    """Where the reader is in a waterfall."""

    zoom: Zoom | None = None
    page: str | None = None
    step_id: int | None = None  # If no page is given, the page is this step's.


class Map(NamedTuple):
    """All of a prompt at a glance, above a waterfall that shows a part."""

    paths: dict[str, str]  # By CSS class.
    in_view: Bar
    width: int = MAP_WIDTH


@dataclass
class Waterfall:
    page: "Page[Span]"
    timing: Timing  # What places a bar: its time, its length alone, or its row's number.
    axis: Axis | None = None
    turn: Turn | None = None
    zoom: Zoom | None = None  # As asked for. The axis shows less if the rows in it take several pages.
    map: Map | None = None

    @property
    def spans(self) -> list[Span]:
        return list(self.page)

    def work_bar(self, span: Span, among: Sequence[Span]) -> Bar | None:
        """Place a span's work, if it can be. With no axis, its place is that among the given spans."""
        if not self.axis:
            at = among.index(span)
            return Axis(Clock(0, len(among))).bar(at, at)
        if self.timing is Timing.DURATIONS:
            return None if span.duration_ms is None else self.axis.bar(0, span.duration_ms)
        return self._bar_in_time(span.work_start_ms, span.end_ms)

    def waiting_bar(self, span: Span) -> Bar | None:
        if not span.waiting_ms or self.timing is not Timing.TIMELINE:
            return None
        return self._bar_in_time(span.start_ms, span.work_start_ms)

    def subagent_bar(self, span: Span) -> Bar | None:
        """Place the time in which a call's subagent worked, which may outlast the call."""
        period = working_period(span.subagent) if span.subagent and self.timing is Timing.TIMELINE else None
        return self._bar_in_time(*period) if period else None

    def _bar_in_time(self, start: int | None, end: int | None) -> Bar | None:
        if not self.axis or start is None or end is None:
            return None
        return self.axis.bar(start, end)


def waterfall_of(turn: Turn, timing: Timing, place: Place) -> Waterfall:
    """Lay out a prompt's rows on its own scale."""
    if timing is Timing.DURATIONS or _mostly_lacks_starts(turn):
        waterfall = by_length(turn.rows, place)
        waterfall.turn = turn
        return waterfall
    clock = clock_of(turn) if timing is Timing.TIMELINE else None
    if not clock:
        return Waterfall(_page_of(turn.rows, place), Timing.ORDER, turn=turn)
    zoom = place.zoom.within(clock.length_ms) if place.zoom else None
    if zoom and zoom.length_ms == clock.length_ms:
        zoom = None
    axis = Axis(clock, zoom)
    page = _page_of(rows_in_view(turn.rows, axis) if zoom else turn.rows, place)
    if page.has_other_pages():
        axis = _fitted(axis, list(page))
    waterfall = Waterfall(page, timing, axis, turn, zoom)
    if zoom or page.has_other_pages():
        waterfall.map = _map_of(turn, axis)
    return waterfall


def by_length(spans: list[Span], place: Place) -> Waterfall:
    """Lay out rows whose bars all start at the left."""
    page = _page_of(spans, place)
    longest = max((span.duration_ms or 0 for span in page), default=0)
    return Waterfall(page, Timing.DURATIONS, Axis(Clock(0, longest)))


def _mostly_lacks_starts(turn: Turn) -> bool:
    """Whether most of a prompt's work has a length but no place in time."""
    unplaced_ms = sum(span.duration_ms or 0 for span in turn.rows if span.start_ms is None)
    return 2 * unplaced_ms > (turn.time.active_ms or 0)


def _map_of(turn: Turn, axis: Axis) -> Map:
    """Draw the model's work on one line and the tools' below it. Bars that fall on one spot are drawn once."""
    clock = axis.clock
    strokes = defaultdict(set)
    for span in turn.rows:
        if span.work_start_ms is None or span.end_ms is None or not (span.duration_ms or span.status == Status.FAILED):
            continue
        left = MAP_WIDTH * clock.reading(span.work_start_ms) // clock.length_ms
        right = MAP_WIDTH * clock.reading(span.end_ms) // clock.length_ms
        line = 1 if span.kind is SpanKind.CALL else 0
        if span.status == Status.FAILED:
            strokes["failed"].add(f"M{left} {line}.5h{max(MAP_FAILURE_WIDTH, right - left)}")
        else:
            strokes[span.kind].add(f"M{left} {line}.5h{max(1, right - left)}")
    paths = {name: "".join(sorted(strokes[name])) for name in sorted(strokes)}
    share = 100 / clock.length_ms
    return Map(paths, Bar(percent(axis.zoom.first * share), percent(axis.zoom.length_ms * share)))


def rows_in_view(rows: list[Span], axis: Axis) -> list[Span]:
    """Keep the rows that reach into the axis. One with no time goes with the row before it."""
    kept = []
    is_in_view = axis.zoom.first == 0
    for span in rows:
        if span.start_ms is not None and span.end_ms is not None:
            is_in_view = axis.shows(span.start_ms, span.end_ms)
        if is_in_view:
            kept.append(span)
    return kept


def _fitted(axis: Axis, rows: list[Span]) -> Axis:
    """Narrow an axis to these rows."""
    moments = [moment for span in rows for moment in (span.start_ms, span.end_ms) if moment is not None]
    if not moments:
        return axis
    first = max(axis.zoom.first, axis.clock.reading(min(moments)))
    last = min(axis.zoom.last, axis.clock.reading(max(moments)))
    return Axis(axis.clock, Zoom(first, last).within(axis.clock.length_ms))


def _page_of(spans: list[Span], place: Place) -> "Page[Span]":
    pages = Paginator(spans, ROWS_PER_PAGE, ORPHANS)
    if place.step_id and not place.page:
        row_of_step = {span.step_id: row for row, span in enumerate(spans)}
        return pages.get_page(row_of_step.get(place.step_id, 0) // ROWS_PER_PAGE + 1)
    return pages.get_page(place.page)
