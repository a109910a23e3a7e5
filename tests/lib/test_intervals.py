import pytest

from apps.lib.intervals import elapsed_ms


@pytest.mark.parametrize(
    ("intervals", "elapsed"),
    [
        ([], None),
        ([(100, None)], None),
        ([(100, 0)], 0),
        ([(120, 30), (100, 30)], 50),
        ([(100, 50), (110, 5), (200, 1)], 51),
        ([(100, 50), (None, 7), (None, 7)], 64),
    ],
)
def test_overlapping_time_counts_once_and_unknown_time_is_not_zero(intervals, elapsed):
    assert elapsed_ms(intervals) == elapsed
