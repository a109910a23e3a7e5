"""From each side's observations to what may be claimed."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from random import Random

from apps.effect.resampling import LEVEL, Median, Share, Side, Statistic, shift

MIN_SESSIONS = 10


class Unit(StrEnum):
    SCORE = "score"
    SHARE = "share"
    MICRODOLLARS = "microdollars"
    MS = "ms"


class Outcome(StrEnum):
    TOO_FEW = "too_few"
    UNCLEAR = "no_clear_change"
    HIGHER = "higher"
    LOWER = "lower"


@dataclass(frozen=True, slots=True)
class Measure:
    key: str
    label: str
    unit: Unit
    note: str = ""

    @property
    def statistic(self) -> Statistic:
        return Share() if self.unit in (Unit.SCORE, Unit.SHARE) else Median()


@dataclass(frozen=True, slots=True)
class Estimate:
    n: int  # Sessions for which the measure is known.
    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True, slots=True)
class Comparison:
    measure: Measure
    before: Estimate
    after: Estimate
    outcome: Outcome

    @property
    def is_change(self) -> bool:
        return self.outcome in (Outcome.HIGHER, Outcome.LOWER)

    @property
    def is_better(self) -> bool:
        better = Outcome.HIGHER if self.measure.unit == Unit.SCORE else Outcome.LOWER
        return self.outcome == better


Observed = Mapping[Measure, tuple[Side, Side]]


def compare(observed: Observed) -> list[Comparison]:
    """Compare the sides for each measure. It is seeded, so the same sessions always give the same figures."""
    outcomes = outcomes_of(observed)
    return [
        Comparison(measure, estimate(measure, before), estimate(measure, after), outcomes[measure])
        for measure, (before, after) in observed.items()
    ]


def outcomes_of(observed: Observed) -> dict[Measure, Outcome]:
    """Test each measure that has enough sessions. They share `LEVEL`, so it holds for all their claims together."""
    tested = {measure: sides for measure, sides in observed.items() if min(map(len, sides)) >= MIN_SESSIONS}
    outcomes = dict.fromkeys(observed, Outcome.TOO_FEW)
    for measure, (before, after) in tested.items():
        found = shift(measure.statistic, before, after, LEVEL / len(tested), Random(measure.key))
        outcomes[measure] = {1: Outcome.HIGHER, 0: Outcome.UNCLEAR, -1: Outcome.LOWER}[found]
    return outcomes


def estimate(measure: Measure, side: Side) -> Estimate:
    if not side:
        return Estimate(0)
    value = measure.statistic.value(side)
    if len(side) < MIN_SESSIONS:
        return Estimate(len(side), value)
    return Estimate(len(side), value, *measure.statistic.interval(side, Random(measure.key)))
