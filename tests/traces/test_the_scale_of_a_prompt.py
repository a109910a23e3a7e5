import pytest

from apps.traces.axis import Axis, clock_label
from apps.traces.clock import Clock, Pause, clock_of
from apps.traces.spans import Span, SpanKind
from apps.traces.turns import Turn
from apps.traces.zoom import Zoom

HOUR = 3_600_000
WITH_A_BREAK = Clock(0, HOUR + 20_000, [Pause(10_000, HOUR + 10_000, "waiting")])


def call(start_ms, duration_ms, waiting_ms=None):
    return Span(SpanKind.CALL, start_ms, duration_ms, waiting_ms)


def test_an_hour_of_waiting_is_a_labelled_break_that_the_ticks_skip():
    axis = Axis(WITH_A_BREAK)
    assert axis.bar(0, 10_000) == ("0.00%", "44.85%")
    assert axis.bar(HOUR + 10_000, HOUR + 20_000) == ("54.85%", "44.85%")
    assert [tick.label for tick in axis.ticks] == ["0", "5s", "10s", "15s"]
    assert [(each.middle, each.label) for each in axis.breaks] == [("49.85%", "60m")]


def test_only_the_three_longest_breaks_are_labelled():
    pauses = []
    at = 0
    for minutes in (2, 41, 1, 180, 5000):
        pauses.append(Pause(at + 10_000, at + 10_000 + minutes * 60_000, "idle"))
        at = pauses[-1].end
    assert [each.label for each in Axis(Clock(0, at + 10_000, pauses)).breaks] == ["", "41m", "", "3h", "3d"]


def test_a_zoom_cuts_the_bars_at_its_edges_and_keeps_the_prompts_own_readings():
    axis = Axis(WITH_A_BREAK, Zoom(12_000, 16_000))
    assert axis.bar(0, 10_000) is None
    assert axis.bar(0, HOUR + 14_000) == ("0.00%", "49.85%")
    assert axis.bar(HOUR + 14_000, 2 * HOUR) == ("49.85%", "49.85%")
    assert [tick.label for tick in axis.ticks] == ["12s", "13s", "14s", "15s"]
    assert axis.breaks == []


def test_the_clock_runs_on_while_a_call_works_beside_one_that_waits():
    rows = [call(1000, 500, waiting_ms=HOUR), call(1000, 8000), call(2 * HOUR, 1000)]
    clock = clock_of(Turn(1, rows=rows))
    assert clock.pauses == [(9000, HOUR + 1000, "waiting"), (HOUR + 1500, 2 * HOUR, "idle")]
    assert clock.length_ms == 8000 + 500 + 1000


def test_a_prompt_that_only_waited_still_has_a_scale():
    axis = Axis(clock_of(Turn(1, rows=[call(1000, None, waiting_ms=HOUR)])))
    assert axis.bar(1000, HOUR + 1000) == ("0.00%", "10.00%")


def test_zoom_controls_stop_at_the_ends_of_the_prompt():
    assert Zoom(0, 8000).moves(8000) == {"in": (2000, 6000), "out": None, "earlier": None, "later": None}
    assert Zoom(0, 4000).moves(7000) == {"in": (1000, 3000), "out": (0, 7000), "earlier": None, "later": (2000, 6000)}
    assert Zoom(500, 600).moves(8000)["in"] is None
    assert Zoom(9000, 9000).within(8000) == (7900, 8000)


@pytest.mark.parametrize(
    ("reading_ms", "label"), [(0, "0"), (200, "200ms"), (1500, "1.5s"), (60_200, "1m 0.2s"), (HOUR * 5 // 4, "1h 15m")]
)
def test_ticks_are_labelled_exactly(reading_ms, label):
    assert clock_label(reading_ms) == label
