"""Adding up stretches of time that may overlap."""

from collections.abc import Iterable

Interval = tuple[int | None, int | None]
"""A start and a duration, in milliseconds. Either may be unknown."""


def elapsed_ms(intervals: Iterable[Interval]) -> int | None:
    """Return the time that the intervals cover, or None if no duration is known.

    Overlapping intervals count once. One with no start is taken not to overlap any other.
    """
    known = sorted((start or 0, duration) for start, duration in intervals if duration is not None)
    if not known:
        return None
    total = 0
    reached = 0
    for start, duration in known:
        if not start:
            total += duration
        elif start + duration > reached:
            total += start + duration - max(start, reached)
            reached = start + duration
    return total
