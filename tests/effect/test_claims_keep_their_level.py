"""Simulated teams, in which a few sessions go badly and hold most of the failed calls."""

from math import exp
from random import Random

import pytest

from apps.effect.comparing import Measure, Outcome, Unit, compare, estimate, outcomes_of
from apps.effect.measures import COST, FAILED_CALLS, TIME
from apps.effect.resampling import LEVEL, Observation

QUESTIONS = [Measure(key, key, Unit.SCORE) for key in ("done", "checked")]
CLAIMS = {Outcome.HIGHER, Outcome.LOWER}
MEDIAN_COST = exp(12)


def sessions(random, count, failure_rate=0.1, siblings=1):
    """Siblings are subagents of one parent, and go exactly alike."""
    side = {measure: [] for measure in (*QUESTIONS, FAILED_CALLS, COST, TIME)}
    for _ in range(count):
        family, calls = random.getrandbits(60), 1 + int(random.lognormvariate(2.5, 0.8))
        own_rate = random.betavariate(4 * failure_rate, 4 * (1 - failure_rate))
        amounts = {
            **{question: (random.choice([1, 1, 0.5, 0]), 1) for question in QUESTIONS},
            FAILED_CALLS: (sum(random.random() < own_rate for _ in range(calls)), calls),
            COST: (random.lognormvariate(12, 1.2), 1),
            TIME: (calls * random.lognormvariate(8, 0.7), 1),
        }
        for measure, amount in amounts.items():
            side[measure] += [Observation(family, *amount)] * siblings
    return side


def paired(before, after):
    return {measure: (before[measure], after[measure]) for measure in before}


@pytest.mark.parametrize(
    ("before", "after", "siblings", "runs"), [(10, 10, 1, 500), (60, 10, 1, 250), (10, 10, 4, 250)]
)
def test_with_no_change_any_claim_is_as_rare_as_stated(before, after, siblings, runs):
    claimed = 0
    for random in map(Random, range(runs)):
        sides = (sessions(random, count, siblings=siblings) for count in (before, after))
        claimed += not CLAIMS.isdisjoint(outcomes_of(paired(*sides)).values())

    assert 0 < claimed <= LEVEL * runs


def test_a_planted_change_in_failure_rate_is_found():
    found = [
        outcomes_of(paired(sessions(random, 60, 0.3), sessions(random, 60, 0.1)))[FAILED_CALLS]
        for random in map(Random, range(10))
    ]

    assert found.count(Outcome.LOWER) >= 9
    assert Outcome.HIGHER not in found


def test_a_small_change_is_found_in_thousands_of_sessions():
    random = Random(0)
    observed = paired(sessions(random, 2000, 0.10), sessions(random, 3000, 0.13))

    [change] = [each for each in compare(observed) if each.is_change]

    assert (change.measure, change.outcome, change.is_better) == (FAILED_CALLS, Outcome.HIGHER, False)
    assert change.before.low < 0.10 < change.before.high < change.after.low < 0.13 < change.after.high


def test_one_disastrous_session_is_not_a_change():
    before = [Observation(number, 1, 20) for number in range(20)]
    after = [Observation(number, 1, 20) for number in range(20, 39)] + [Observation(39, 400, 400)]

    assert outcomes_of({FAILED_CALLS: (before, after)}) == {FAILED_CALLS: Outcome.UNCLEAR}


@pytest.mark.parametrize(("count", "outcome"), [(9, Outcome.TOO_FEW), (10, Outcome.HIGHER)])
def test_it_takes_ten_sessions_a_side(count, outcome):
    before = [Observation(number, 100 + number) for number in range(50)]
    after = [Observation(number, 900 + number) for number in range(50, 50 + count)]

    [comparison] = compare({COST: (before, after)})

    assert comparison.outcome == outcome
    assert (comparison.after.low is None) == (outcome == Outcome.TOO_FEW)


def test_intervals_cover_the_true_value():
    sides = [sessions(random, 20, 0.2) for random in map(Random, range(100))]

    for measure, truth in ((FAILED_CALLS, 0.2), (COST, MEDIAN_COST)):
        estimates = [estimate(measure, side[measure]) for side in sides]
        assert sum(each.low <= truth <= each.high for each in estimates) >= 90


def test_a_side_without_failures_is_not_certain_of_it():
    found = estimate(FAILED_CALLS, [Observation(number, 0, 5) for number in range(10)])

    assert (found.value, found.low, round(found.high, 3)) == (0, 0, 0.071)
