from datetime import UTC, datetime, timedelta
from itertools import count

from apps.findings.detectors.mistakes import FAILED_LINT, GUESSED_PATH_KEY, LINT_RULE_OPENING, SLIP_KEYS
from apps.findings.detectors.titles import CODE_ERROR_OPENING
from apps.findings.examining import fingerprint_of
from apps.findings.models import Finding, Kind, State
from apps.findings.ranking import MOST_OF_A_FAMILY, MOST_RECURRING, ranked
from apps.findings.tallies import Tally

NOW = datetime(2026, 9, 1, tzinfo=UTC)
IDS = count(1)


def tally(title, sessions, kind=Kind.FAILURE, *, people=1, refused=0, lost_ms=None, at=None, **fields):
    pk = next(IDS)
    finding = Finding(pk=pk, kind=kind, fingerprint=fingerprint_of(kind, title), **fields)
    at = at or NOW + timedelta(seconds=pk)
    return Tally(finding, title, sessions, sessions, people, refused, lost_ms, None, at, at, at)


def titles(*tallies):
    return [each.title for each in ranked(tallies)]


def test_more_sessions_more_people_and_more_lost_each_rank_higher():
    found = titles(tally("plain", 4), tally("people", 4, people=3), tally("lost", 4, lost_ms=10**7), tally("wide", 20))

    assert found == ["wide", "lost", "people", "plain"]


def test_the_widest_mistakes_stay_in_the_first_three_among_secrets_and_risks():
    alarms = [tally("alarm", 4, kind, people=3) for kind in (Kind.SECRET, Kind.RISK) for _ in range(5)]

    found = titles(*alarms, tally("failure", 3), tally("refusal", 3, Kind.CORRECTION))

    assert found[:3] == ["alarm", "failure", "refusal"]
    assert len(found) == 12


def test_a_secret_comes_before_a_risk_and_one_that_ran_before_one_that_was_refused():
    found = titles(tally("refused", 1, Kind.RISK, refused=1), tally("ran", 1, Kind.RISK), tally("key", 1, Kind.SECRET))

    assert found == ["key", "ran", "refused"]


def test_what_befalls_every_agent_counts_for_less():
    assert titles(tally(FAILED_LINT, 5), tally("exact", 3)) == ["exact", FAILED_LINT]


def test_an_everyday_kind_that_only_repeats_an_exact_finding_has_no_row():
    assert titles(tally(FAILED_LINT, 5, at=NOW), tally("one rule", 5, at=NOW)) == ["one rule"]


def test_two_sessions_are_enough_only_while_little_else_recurs():
    twice = tally("twice", 2)

    assert titles(twice, tally("once", 1)) == ["twice"]
    assert "twice" not in titles(twice, *(tally("often", 3) for _ in range(3)))


def test_the_list_is_short_but_keeps_what_somebody_has_taken_up():
    many = [tally("often", 10) for _ in range(100)]

    found = titles(*many, tally("fixed", 50, state=State.FIXED), tally("assigned", 1, assignee_id=1))

    assert found == ["often"] * MOST_RECURRING + ["assigned", "fixed"]


def test_lint_rules_do_not_fill_the_list():
    rules = [tally(f"{LINT_RULE_OPENING} {number}", 10) for number in range(30)]

    assert titles(*rules, tally("other", 3))[MOST_OF_A_FAMILY:] == ["other"]


def test_one_that_came_back_ranks_higher():
    back = tally("back", 3, state=State.FIXED, fixed_at=NOW - timedelta(days=1))

    assert titles(tally("open", 4), back) == ["back", "open"]


def test_a_third_mistake_comes_before_a_secret_only_if_it_is_nearly_as_wide_as_the_first():
    rest = [tally("key", 9, Kind.SECRET), tally("first", 9), tally("second", 8)]

    assert "key" not in titles(*rest, tally("third", 7))[:3]
    assert "key" in titles(*rest, tally("third", 3))[:3]


def test_an_agents_slip_has_a_row_only_when_it_is_about_as_common_as_anything():
    slip = tally(SLIP_KEYS[0], 10)

    assert titles(slip, tally("other", 30)) == ["other"]
    assert titles(slip, tally("other", 4)) == ["other", slip.title]


def test_slips_and_guesses_come_after_lint_that_is_in_fewer_sessions():
    found = titles(tally(SLIP_KEYS[0], 17), tally(GUESSED_PATH_KEY, 22), tally(FAILED_LINT, 16))

    assert found[0] == FAILED_LINT


def test_a_slip_that_is_by_far_the_commonest_mistake_is_among_the_first_three():
    others = [tally("other", 10) for _ in range(10)]

    assert titles(tally(GUESSED_PATH_KEY, 16), *others).index(GUESSED_PATH_KEY) == 2
    assert titles(tally(GUESSED_PATH_KEY, 12), *others).index(GUESSED_PATH_KEY) == 10


def test_errors_in_the_code_do_not_fill_the_list():
    errors = [tally(f"{CODE_ERROR_OPENING} “{number}”", 10) for number in range(30)]

    assert titles(*errors, tally("other", 3))[MOST_OF_A_FAMILY:] == ["other"]
