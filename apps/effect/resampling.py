"""Intervals and tests that resample whole sessions, since the calls within one are not independent.

Subagents of one parent are not independent either, so they are drawn together, as a family.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import ceil, sqrt
from random import Random
from statistics import NormalDist, median
from typing import NamedTuple, Protocol

LEVEL = 0.05
RESAMPLES = 1_000
SHUFFLES = 2_000
MAX_DRAWS = 120  # Beyond so many families they are dealt into bundles, so a resample's cost stops growing.

_NORMAL = NormalDist()
_Z = _NORMAL.inv_cdf(1 - LEVEL / 2)


class Observation(NamedTuple):
    """One session's part of a measure: 3 failures of 40 calls, say. Only shares have a `whole` other than 1."""

    family: int
    amount: float
    whole: int = 1


Side = Sequence[Observation]
Interval = tuple[float, float]


class Statistic(Protocol):
    def value(self, side: Side) -> float: ...

    def interval(self, side: Side, random: Random) -> Interval: ...

    def excess(self, pooled: Side) -> Callable[[Observation], float]:
        """By how much a session lies above what is usual for both sides together."""


class Share:
    def value(self, side: Side) -> float:
        return sum(each.amount for each in side) / sum(each.whole for each in side)

    def interval(self, side: Side, random: Random) -> Interval:
        """Resample the share. It is never narrower than Wilson's, or a side with no failure would look certain."""
        # A complex number carries both sums through one pass of the built-in `sum`.
        families = _by_family(side, lambda each: complex(each.amount, each.whole))
        random.shuffle(families)
        count = min(len(families), MAX_DRAWS)
        bundles = [sum(families[start::count]) for start in range(count)]
        totals = (sum(random.choices(bundles, k=count)) for _ in range(RESAMPLES))
        low, high = _middle([total.real / total.imag for total in totals], count)
        least_low, least_high = _wilson(self.value(side), sum(each.whole for each in side))
        return min(low, least_low), max(high, least_high)

    def excess(self, pooled: Side) -> Callable[[Observation], float]:
        share = self.value(pooled)
        return lambda each: each.amount - share * each.whole


class Median:
    def value(self, side: Side) -> float:
        return median(each.amount for each in side)

    def interval(self, side: Side, random: Random) -> Interval:
        """Resample the median. That of a resample lies at a beta-distributed rank, so only that rank is drawn."""
        amounts = sorted(each.amount for each in side)
        count = len({each.family for each in side})
        shape = (count + 1) / 2
        low, high = _middle([random.betavariate(shape, shape) for _ in range(RESAMPLES)], count)
        return amounts[int(low * len(amounts))], amounts[min(int(high * len(amounts)), len(amounts) - 1)]

    def excess(self, pooled: Side) -> Callable[[Observation], float]:
        """Measure the excess in ranks, so that one very long session counts as one."""
        amounts = sorted(each.amount for each in pooled)
        return lambda each: bisect_left(amounts, each.amount) + bisect_right(amounts, each.amount) - len(amounts)


def shift(statistic: Statistic, before: Side, after: Side, level: float, random: Random) -> int:
    """1 if `after` is clearly higher, -1 if clearly lower, else 0.

    A permutation test: were the sides alike, the real split of the sessions would be one more random split. So it errs
    at most `level` of the time however few or skewed they are, which a test by bootstrap intervals does not.
    """
    excess = statistic.excess([*before, *after])
    earlier = [total.real for total in _by_family(before, excess)]
    later = [total.real for total in _by_family(after, excess)]
    size = ceil(min(len(earlier), len(later)) / MAX_DRAWS)
    earlier = _bundled(earlier, size, random)
    later = _bundled(later, size, random)
    if len(later) <= len(earlier):
        found = _tail(later, earlier, level, random)
    else:
        found = -_tail(earlier, later, level, random)
    return found if found * (statistic.value(after) - statistic.value(before)) > 0 else 0


def _tail(few: list[float], many: list[float], level: float, random: Random) -> int:
    """Whether the sum of `few` is among the highest (1) or lowest (-1) that so many of both can have."""
    pool = few + many
    actual = sum(few)
    tie = 1e-9 * max(1.0, *map(abs, pool))
    splits = max(SHUFFLES, ceil(10 / level))
    allowed = splits * level / 2
    as_high = as_low = 1  # The real split is one of them.
    for _ in range(splits - 1):
        total = sum(random.sample(pool, len(few)))
        as_high += total >= actual - tie
        as_low += total <= actual + tie
        if min(as_high, as_low) > allowed:
            return 0
    return 1 if as_high <= allowed else -1


def _by_family(side: Iterable[Observation], term: Callable[[Observation], complex]) -> list[complex]:
    totals: dict[int, complex] = defaultdict(complex)
    for each in side:
        totals[each.family] += term(each)
    return list(totals.values())


def _bundled(values: list[float], size: int, random: Random) -> list[float]:
    """Sum the values in random bundles. These must be of one size to be interchangeable, so a remainder is left out."""
    random.shuffle(values)
    return [sum(values[start : start + size]) for start in range(0, len(values) - size + 1, size)]


def _middle(resampled: list[float], count: int) -> Interval:
    """Take the middle of the resamples, as wide as Student's t. Plain percentiles are too narrow for few sessions."""
    freedom = max(count - 1, 1)
    t = _Z + (_Z**3 + _Z) / (4 * freedom) + (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / (96 * freedom**2)
    outside = int(_NORMAL.cdf(-t * sqrt(count / freedom)) * len(resampled))
    resampled.sort()
    return resampled[outside], resampled[-1 - outside]


def _wilson(share: float, count: int) -> Interval:
    centre = (share * count + _Z**2 / 2) / (count + _Z**2)
    reach = _Z * sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
