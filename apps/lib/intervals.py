"""Adding up stretches of time that may overlap."""

from collections.abc import Iterable

Interval = tuple[int | None, int | None]
"""A start and a duration, in milliseconds. Either may be unknown."""

Period = tuple[int, int]
"""A start and an end, in milliseconds."""


def elapsed_ms(intervals: Iterable[Interval]) -> int | None:
    """Return the time that the intervals cover, or None if no duration is known.

    Overlapping intervals count once. One with no start is taken not to overlap any other.
    """
    known = [(start, duration) for start, duration in intervals if duration is not None]
    if not known:
        return None
    placed = merged((start, start + duration) for start, duration in known if start)
    return sum(end - start for start, end in placed) + sum(duration for start, duration in known if not start)


def waited_ms(waits: Iterable[Interval], *, is_timed: bool) -> int | None:
    """Return the time that these waits cover. With none, that is 0 where the work has times, and else unknown."""
    waited = elapsed_ms(waits)
    if waited is None and is_timed:
        return 0
    return waited


def merged(periods: Iterable[Period]) -> list[Period]:
    """Return the stretches that some period covers, in order."""
    stretches: list[Period] = []
    for start, end in sorted(periods):
        if stretches and start <= stretches[-1][1]:
            stretches[-1] = (stretches[-1][0], max(end, stretches[-1][1]))
        elif start < end:
            stretches.append((start, end))
    return stretches
