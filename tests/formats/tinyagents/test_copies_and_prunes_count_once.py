"""A later version of the library may spell a message that it carries along with more keys or fewer."""

import copy

import pytest

from apps.lib.writing import apply
from apps.stores.formats.tinyagents import operations
from apps.sync.run import sync_source
from tests.formats.tinyagents.writer import assistant, line, result, user, write_lines
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


def talk(with_ids):
    def answer(text, **members):
        return assistant(text, **members, **({"id": text} if with_ids else {}))

    return [user("Go"), answer("On it", calls=["a"]), result("a", "fine"), answer("Done"), user("Go"), answer("Again")]


def respelled(messages):
    messages = copy.deepcopy(messages)
    for message in messages:
        next(iter(message.values())).update(trusted_verbatim=False)
    return messages


def two_runs(messages, thread="t"):
    """The second run is of a later version, and names no parent, so pruning drops the first."""
    return [
        line("c1", messages[:2], thread=thread),
        line("c2", messages[:4], "c1", thread=thread),
        line("c3", respelled(messages[:5]), run="run-2", thread=thread),
        line("c4", respelled(messages), "c3", run="run-2", thread=thread),
    ]


def prune(source):
    apply(source.root, operations.prune(source.root, "t", 1).changes)
    sync_source(source)


def steps(source):
    return list(source.sessions.get(native_id="t").steps.values_list("key", "kind", "gone"))


def totals(api):
    return api.get("/usage")["totals"]["tokens"]["output"], sum(tool["calls"] for tool in api.items("/tools"))


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_copy_that_is_spelled_another_way_adds_no_tokens_or_calls(api, tmp_path, with_ids):
    messages = talk(with_ids)
    write_lines(tmp_path / "t.jsonl", *two_runs(messages))
    write_lines(tmp_path / "u.jsonl", *two_runs(respelled(messages), thread="u"))

    import_store(tmp_path)

    assert totals(api) == (30, 1)


def test_so_it_is_with_a_running_total(api, tmp_path):
    total = {"calls": 1, "usage": {"input_tokens": 7, "output_tokens": 5}}
    messages = [user("Go"), assistant("Done", tokens=0)]
    write_lines(tmp_path / "t.jsonl", line("c1", {"messages": messages, "spent": total}))
    write_lines(tmp_path / "u.jsonl", line("c1", {"messages": respelled(messages), "spent": total}, thread="u"))

    import_store(tmp_path)

    assert totals(api) == (5, 0)


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_fork_adds_no_calls(api, tmp_path, with_ids):
    write_lines(tmp_path / "t.jsonl", *two_runs(talk(with_ids)))
    apply(tmp_path, operations.fork(tmp_path, "t", "u").changes)

    import_store(tmp_path)

    assert totals(api)[1] == 1


@pytest.mark.parametrize("with_ids", [True, False])
def test_pruning_keeps_each_step_once_under_its_key(api, tmp_path, with_ids):
    messages = talk(with_ids)
    path = write_lines(tmp_path / "t.jsonl", *two_runs(messages))
    write_lines(tmp_path / "u.jsonl", *two_runs(messages, thread="u"))
    source, unpruned = import_store(tmp_path), path.read_bytes()
    before = steps(source)

    prune(source)
    assert (steps(source), totals(api)) == (before, (30, 1))

    path.write_bytes(unpruned)
    sync_source(source)
    assert (steps(source), totals(api)) == (before, (30, 1))

    write_lines(path, line("c5", [*respelled(messages), user("Go")], run="run-3"))
    prune(source)
    *earlier, (key, kind, gone) = steps(source)
    assert (earlier, kind, gone, totals(api)) == (before, "prompt", False, (30, 1))
    assert key not in [step[0] for step in before]


def test_a_comment_on_a_pruned_step_does_not_pass_to_an_equal_one(tmp_path):
    first = line("c1", [user("Go"), assistant("One")])
    second = line("c2", [user("Go")], run="run-2")
    write_lines(tmp_path / "t.jsonl", first, second)
    source = import_store(tmp_path)
    old, new = [key for key, kind, _ in steps(source) if kind == "prompt"]

    prune(source)

    assert [(key, gone) for key, kind, gone in steps(source) if kind == "prompt"] == [(old, True), (new, False)]


@pytest.mark.parametrize("with_ids", [True, False])
def test_a_copy_of_a_pruned_thread_adds_no_tokens_or_calls(api, tmp_path, with_ids):
    write_lines(tmp_path / "t.jsonl", *two_runs(talk(with_ids)))
    source = import_store(tmp_path)
    prune(source)

    apply(tmp_path, operations.copy_thread(tmp_path, "t", "u").changes)
    sync_source(source)
    assert totals(api) == (30, 1)

    write_lines(tmp_path / "u.jsonl", line("c5", [*talk(with_ids), assistant("More")], "c4", thread="u"))
    sync_source(source)
    assert totals(api) == (40, 1)
