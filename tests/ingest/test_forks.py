"""Shared history counts once, in the relative that ranks first, and costs no more to settle than to store."""

import random
from contextlib import contextmanager
from itertools import count

import pytest
from django.db import connection

from apps.purge.removal import purge_session
from apps.stores.records import Kind, Request, Session, Status, Step, Tokens
from apps.usage.ledger import request_facts

START = 1_790_000_000_000
_numbers = count(1)


def turn():
    """A prompt, and a request that made one call with a time and one without."""
    number = next(_numbers)
    at = START + number * 1000
    return [
        Step(f"p{number}", Kind.PROMPT, "Go", at=at),
        Request(f"r{number}", "small", at + 1, tokens=Tokens(1, 1), shared=True),
        Step(f"c{number}", Kind.CALL, name="Read", status=Status.OK, at=at + 2, request=f"r{number}"),
        Step(f"u{number}", Kind.CALL, name="Read", status=Status.OK, request=f"r{number}"),
    ]


def record(name, items, precedence=None):
    steps = [item for item in items if isinstance(item, Step)]
    requests = [item for item in items if isinstance(item, Request)]
    return Session(name, "", precedence=precedence or name, steps=steps, requests=requests)


def expected_marks(records):
    """The rule itself, for sessions that are all relatives."""
    seen, marks = set(), {}
    for each in sorted(records, key=lambda each: (each.precedence, each.native_id)):
        steps = [(step.key if step.at else step.request) in seen for step in each.steps]
        requests = sorted((request.at, request.key in seen) for request in each.requests)
        marks[each.native_id] = (steps, requests, each.steps and steps.count(False))
        seen.update(item.key for item in [*each.steps, *each.requests])
    return marks


def stored_marks(inbox):
    return {
        session.native_id: (
            list(session.steps.values_list("inherited", flat=True)),
            sorted((request.at_ms, bool(request.inherited)) for request in request_facts(session)),
            session.prompts + session.tool_calls,
        )
        for session in inbox.source.sessions.all()
    }


@pytest.mark.parametrize("seed", range(6))
def test_marks_follow_the_rule_as_sessions_fork_grow_shrink_change_rank_and_are_purged(inbox, admin, seed):
    chance = random.Random(seed)
    root = turn()
    histories, records = {"first": root + turn()}, {}
    for number in range(24):
        changed = {"first"} if not records else set()
        for _ in range(chance.choice([1, 1, 3])):
            name = chance.choice(sorted(histories))
            kept = histories[name][: chance.randint(len(root), len(histories[name]))]
            if chance.random() < 0.4:
                name = f"fork{number}"
            histories[name] = chance.choice([kept, histories.get(name, kept)]) + chance.choice([[], turn()])
            changed.add(name)
        for name in sorted(changed):
            records[name] = record(name, histories[name], str(chance.randrange(5)))
        inbox.replace(*(records[name] for name in chance.sample(sorted(changed), len(changed))))
        if len(records) > 3 and chance.random() < 0.2:
            name = chance.choice(sorted(records))
            purge_session(inbox.session(name), by=admin)
            del records[name], histories[name]

        assert stored_marks(inbox) == expected_marks(records.values())


def test_equal_steps_in_two_families_count_in_each(inbox):
    same = Step("prompt-1", Kind.PROMPT, "Go", at=START)
    ours, theirs = [same, *turn()], [same, *turn()]

    inbox.replace(record("a1", ours), record("a2", ours), record("b1", theirs), record("b2", theirs))

    assert dict(inbox.source.sessions.values_list("native_id", "prompts")) == {"a1": 2, "a2": 0, "b1": 2, "b2": 0}


@pytest.mark.parametrize("order", ["abc", "acb", "cab", "cba", "bca", "bac"])
def test_a_step_that_was_handed_down_without_its_owners_requests_counts_once(inbox, order):
    first, (prompt, *answer) = turn(), turn()
    histories = {"a": [*first, prompt], "b": [*first, prompt, *answer], "c": [prompt, *answer]}

    for name in order:
        inbox.replace(record(name, histories[name]))

    assert dict(inbox.source.sessions.values_list("native_id", "prompts")) == {"a": 2, "b": 0, "c": 0}


@contextmanager
def work():
    """Counts queries and, on SQLite, the tens of instructions that they run, which grow with every row visited."""
    cost = {"queries": 0, "instructions": 1}

    def on_query(execute, *arguments):
        cost["queries"] += 1
        return execute(*arguments)

    def on_progress():
        cost["instructions"] += 1

    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite:
        connection.connection.set_progress_handler(on_progress, 10)
    try:
        with connection.execute_wrapper(on_query):
            yield cost
    finally:
        if is_sqlite:
            connection.connection.set_progress_handler(None, 0)


def assert_at_most(times, small, large):
    assert large["queries"] <= small["queries"] * times
    assert large["instructions"] <= small["instructions"] * times


def forks(number):
    shared = [item for _ in range(8) for item in turn()]
    return [record(f"{each:03}", shared + turn()) for each in range(number)]


def chain(number):
    history, records = [], []
    for each in range(number):
        history = history + turn()
        records.append(record(f"{each:03}", history))
    return records


@pytest.mark.parametrize("batch", [4, 100])
@pytest.mark.parametrize("direction", [1, -1], ids=["oldest first", "newest first"])
@pytest.mark.parametrize("family", [forks, chain])
def test_importing_a_family_costs_in_proportion_to_its_steps(new_inbox, family, direction, batch):
    costs, steps = [], []
    for number in (12, 48):
        inbox, records = new_inbox(), family(number)[::direction]
        with work() as cost:
            for start in range(0, number, batch):
                inbox.replace(*records[start : start + batch])
        assert stored_marks(inbox) == expected_marks(records)
        costs.append(cost)
        steps.append(sum(len(each.steps) for each in records))

    assert_at_most(1.2 * steps[1] / steps[0], *costs)


@pytest.mark.parametrize(("grown", "times"), [(0, 4), (1, 1.1), (-1, 1.1)], ids=["original", "first", "last"])
def test_one_session_that_grows_does_not_settle_the_others_again(new_inbox, grown, times):
    costs = []
    for number in (12, 48):
        inbox, records = new_inbox(), forks(number)
        inbox.replace(*records)
        old = records[grown]
        with work() as cost:
            inbox.replace(record(old.native_id, old.steps + old.requests + turn(), old.precedence + "+"))
        assert list(inbox.source.sessions.filter(revision__gt=1)) == [inbox.session(old.native_id)]
        costs.append(cost)

    assert costs[0]["queries"] == costs[1]["queries"]
    assert_at_most(times, *costs)
