import json
import os

import pytest

from apps.lib.writing import apply
from apps.stores.discovery import find_stores
from apps.stores.formats.tinyagents import operations, states
from apps.sync.run import sync_source
from tests.formats.tinyagents.writer import assistant, chain, line, result, user, write_lines
from tests.support.readers import read_store
from tests.support.samples import sample_path
from tests.support.stores import import_store

EDGES = sample_path("tinyagents/edges/store")


def thread(tmp_path, *lines):
    write_lines(tmp_path / "t.jsonl", *lines)
    return read_store("tinyagents", tmp_path)[0]["t"]


def edge(name):
    return read_store("tinyagents", EDGES)[0][name]


def output_tokens(source):
    return dict(source.sessions.values_list("native_id", "output_tokens"))


def test_a_rewound_branch_is_undone_and_its_tokens_were_spent():
    session = edge("rewound")

    assert [(step.text, step.undone) for step in session.steps if step.kind == "reply"] == [
        ("First try: call it conveyor.", True),
        ("Second try: call it dispatch.", False),
    ]
    assert [request.tokens.output for request in session.requests] == [15, 8, 9]


def test_a_call_run_again_after_a_rewind_shows_the_result_that_stood(tmp_path):
    start = [user("Go"), assistant(calls=["ls"])]
    session = thread(
        tmp_path,
        line("a", start),
        line("b", [*start, result("ls", "old")], "a"),
        line("c", [*start, result("ls", "new")], "a", run="run-2"),
    )

    assert [step.output for step in session.steps if step.kind == "call"] == ["new"]
    assert [step.text for step in session.steps if step.undone] == ["old"]


def test_a_subgraph_is_nested_and_its_task_is_no_prompt():
    kinds = [(step.kind, step.depth) for step in edge("subgraph").steps]

    assert kinds == [("prompt", 0), ("call", 0), ("task", 1), ("call", 1), ("reply", 1), ("reply", 0)]


def test_a_subgraph_that_shares_the_state_counts_once(tmp_path):
    start = [user("Go"), assistant("Looking", tokens=1)]
    end = [*start, assistant(calls=["ls"], tokens=2), result("ls", "a.py"), assistant("Found", tokens=4)]
    session = thread(tmp_path, line("a", start), line("s", end, run="run-2", namespace=["inner"]), line("b", end, "a"))

    assert [(step.kind, step.depth) for step in session.steps] == [
        ("prompt", 0),
        ("reply", 0),
        ("call", 1),
        ("reply", 0),
    ]
    assert [request.tokens.output for request in session.requests] == [1, 2, 4]


def test_runs_of_one_subgraph_side_by_side_do_not_rewind_each_other(tmp_path):
    one, two = [user("One"), assistant(calls=["x"])], [user("Two"), assistant(calls=["x"], tokens=3)]
    inner = {"namespace": ["worker"]}
    session = thread(
        tmp_path,
        line("a", one, run="r1", **inner),
        line("b", two, run="r2", **inner),
        line("c", [*one, result("x", "first")], "a", run="r1", **inner),
        line("d", [*two, result("x", "second")], "b", run="r2", **inner),
    )

    assert [step.output for step in session.steps if step.kind == "call"] == ["first", "second"]
    assert not any(step.undone for step in session.steps)


def test_trimming_that_keeps_the_first_prompt_is_not_a_rewind(tmp_path):
    first, second = assistant("One", tokens=1), assistant("Two", tokens=2)
    session = thread(
        tmp_path,
        line("a", [user("Go")]),
        line("b", [user("Go"), first, second], "a"),
        line("c", [user("Go"), second, assistant("Three", tokens=4)], "b"),
    )

    assert sum(request.tokens.output for request in session.requests) == 7
    assert not any(step.undone for step in session.steps)


def test_state_that_is_not_messages_shows_what_changed(tmp_path):
    session = thread(
        tmp_path,
        line("a", {"rows": 1, "log": ["read"], "draft": "x"}, completed_tasks=["extract"]),
        line("b", {"rows": 1, "log": ["read", "loaded"], "password": "hunter2-hunter2"}, "a"),
        line("c", 7, "b"),
    )

    assert [step.text.split("\n") for step in session.steps] == [
        ["draft: x", 'log: ["read"]', "rows: 1"],
        ["draft was removed", "log[1]: loaded", "password: [masked]"],
        ["7"],
    ]


@pytest.mark.parametrize(
    ("name", "status", "stop"),
    [
        ("awaiting-approval", "waiting", ("Paused at tools", "question: Drop legacy_sessions?", "interrupted")),
        ("Team/Ops è", "failed", ("Failed at tools", "tool error: CDN API returned 503", "failed")),
    ],
)
def test_a_stop_is_a_step_and_leaves_the_call_unanswered(name, status, stop):
    session = edge(name)
    *_, call, last = session.steps

    assert (session.facts["Status"], call.status) == (status, "unanswered")
    assert (last.name, last.text, last.status) == stop


def test_a_repeated_id_resolves_to_the_nearest_earlier_line():
    checkpoints = edge("Team/Ops é").checkpoints
    keys = [checkpoint.key for checkpoint in checkpoints]

    assert len(set(keys)) == 6
    assert [checkpoint.parent_key for checkpoint in checkpoints] == [None, *keys[:2], None, *keys[3:5]]


def test_the_ledger_takes_precedence_and_only_special_writes_are_replaced(tmp_path):
    writes = [{"task_id": "x", "idx": idx, "payload": payload} for payload in ("old", "new") for idx in (0, -1)]
    write_lines(tmp_path / "t.writes.jsonl", *({"namespace": [], "checkpoint_id": "a", "write": w} for w in writes))
    session = thread(tmp_path, line("a", 1, pending_writes=[{"node": "inline"}]))

    assert [write["payload"] for write in session.checkpoints[0].pending_writes] == ["old", "new"]


def test_the_running_total_counts_only_its_last_value(tmp_path):
    def state(tokens):
        return {"spent": {"calls": 1, "usage": {"input_tokens": 9, "cache_read_tokens": 4, "output_tokens": tokens}}}

    [request] = thread(tmp_path, line("a", state(5)), line("b", state(8), "a")).requests

    assert (request.tokens.input, request.tokens.output, request.summed) == (5, 8, True)


def test_content_decides_which_thread_a_line_belongs_to(tmp_path):
    write_lines(tmp_path / "Alice.jsonl", line("a", 1, thread="Alice"), line("a", 2, thread="alice"))
    write_lines(tmp_path / "x.writes.jsonl", line("a", 3, thread="x.writes"))
    write_lines(tmp_path / ".jsonl", line("a", 4, thread=""))

    assert read_store("tinyagents", tmp_path)[0].keys() == {"Alice", "alice", "x.writes", ""}


def test_reordered_keys_and_utf16_give_the_same_keys(tmp_path):
    lines = (EDGES / "rewound.jsonl").read_text().splitlines()
    saved = "".join(json.dumps(json.loads(each), sort_keys=True) + "\r\n\r\n" for each in lines)
    (tmp_path / "rewound.jsonl").write_text(saved, encoding="utf-16")
    copy, clean = read_store("tinyagents", tmp_path)[0]["rewound"], edge("rewound")

    assert [step.key for step in copy.steps] == [step.key for step in clean.steps]
    assert [each.key for each in copy.checkpoints] == [each.key for each in clean.checkpoints]


def test_a_repeated_message_is_decoded_once(tmp_path, monkeypatch):
    messages = [assistant(f"Step {n}") for n in range(60)]
    decoded = []
    monkeypatch.setattr(states, "value_or_text", lambda text: decoded.append(text) or json.loads(text))

    session = thread(tmp_path, *(line(f"c{n}", messages[:n]) for n in range(1, 61)))

    assert len(decoded) == len(session.steps) == 60


def test_a_first_line_of_any_size_is_recognised_and_other_json_lines_are_not(tmp_path):
    write_lines(tmp_path / "big/t.jsonl", line("a", {"text": "x" * 600_000}))
    write_lines(tmp_path / "other/t.jsonl", {"thread_id": "t", "checkpoint_id": "a"})

    assert [store.root.name for store in find_stores(tmp_path)] == ["big"]


@pytest.mark.django_db
class TestTokensCountOncePerStore:
    def test_the_original_keeps_them_after_a_copy_and_a_fork(self, tmp_path):
        messages = [user("Go"), assistant("One", id="m1"), assistant("Two")]
        os.utime(write_lines(tmp_path / "t.jsonl", line("a", messages)), (1, 1))
        source = import_store(tmp_path)

        apply(tmp_path, operations.copy_thread(tmp_path, "t", "a copy").changes)
        apply(tmp_path, operations.fork(tmp_path, "t", "a fork").changes)
        write_lines(tmp_path / "t.jsonl", line("b", [*messages, assistant("Three", tokens=5)], "a"))
        sync_source(source)

        assert output_tokens(source) == {"t": 25, "a copy": None, "a fork": None}

    def test_unrelated_threads_with_the_same_counters_both_count(self, tmp_path):
        for name in ("x", "y"):
            write_lines(tmp_path / f"{name}.jsonl", line("ckpt-3", [user(name), assistant("OK", id="1")], thread=name))

        assert output_tokens(import_store(tmp_path)) == {"x": 10, "y": 10}


@pytest.mark.django_db
def test_a_deleted_checkpoint_stays_and_is_marked_gone(tmp_path):
    write_lines(tmp_path / "t.jsonl", *chain(3))
    source = import_store(tmp_path)

    apply(tmp_path, operations.delete_checkpoints(tmp_path, "t", ["c2"]).changes)
    sync_source(source)

    rows = source.sessions.get().checkpoints.order_by("position").values_list("checkpoint_id", "gone")
    assert list(rows) == [("c1", False), ("c2", True), ("c3", False)]


def test_a_thread_is_interrupted_only_until_it_is_resumed(db, tmp_path):
    pause = {"interrupts": [{"id": "i", "node": "ask", "payload": "Go on?"}]}
    inner = line("s1", {"count": 1}, namespace=["child"], run="run-2", **pause)
    path = write_lines(tmp_path / "store/t.jsonl", inner, line("c1", [user("Deploy")], **pause))
    source = import_store(path.parent)
    assert source.sessions.get().interrupted

    write_lines(path, line("c2", [user("Deploy"), assistant("Deployed")], "c1"))
    sync_source(source)

    session = source.sessions.get()
    assert not session.interrupted
    assert session.steps.filter(name="Paused at ask").count() == 2
