import json
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.lib.writing import apply
from apps.stores.editing.checking import converted
from apps.stores.formats.tinyagents import operations
from apps.stores.formats.tinyagents.native import NativeCheckpoint, members_of
from apps.stores.formats.tinyagents.threads import Thread
from tests.formats.tinyagents.writer import chain, line, write_lines
from tests.support.readers import read_store
from tests.support.samples import sample_path
from tests.support.stores import append

AWKWARD = st.lists(st.sampled_from(["\n", "---", '"', "/", "..", "\\", "é", "日", "\u2028", "%41", "A", "a", "*"]))
TEXT = AWKWARD.map(lambda parts: "".join(parts[:12])) | st.text(max_size=12)
STATES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@pytest.fixture
def edges(sample):
    return sample("tinyagents/edges")


def done(root, planned):
    apply(root, planned.changes)
    return planned.result


def put(root, members):
    return done(root, operations.put(root, converted(members, NativeCheckpoint)))


def ids(infos):
    return [info.checkpoint_id for info in infos]


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def test_put_writes_every_key_in_order(tmp_path):
    checkpoint_id = put(tmp_path, {"state": {"é": 1}, "checkpoint_id": "c", "thread_id": "Team/Ops"})

    assert checkpoint_id == "c"
    assert (tmp_path / "Team%2FOps.jsonl").read_text(encoding="utf-8") == (
        '{"thread_id":"Team/Ops","checkpoint_id":"c","run_id":null,"parent_checkpoint_id":null,"namespace":[],'
        '"state":{"é":1},"next_nodes":[],"completed_tasks":[],"pending_writes":[],"interrupts":[],"metadata":{}}\n'
    )


@pytest.mark.parametrize("name", ["ci-triage-2291.jsonl", "release-4.18.jsonl"])
def test_putting_the_typical_records_again_reproduces_their_bytes(name, tmp_path):
    original = sample_path("tinyagents/typical/store") / name
    for each in lines_of(original):
        put(tmp_path, json.loads(each))

    assert (tmp_path / name).read_bytes() == original.read_bytes()


@settings(max_examples=40)
@given(TEXT, TEXT, STATES)
def test_what_was_put_or_copied_is_read_back(thread_id, other_id, state):
    checkpoint = NativeCheckpoint(thread_id=thread_id, checkpoint_id=f"c{other_id}", state=state)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        done(root, operations.put(root, checkpoint))
        done(root, operations.copy_thread(root, thread_id, other_id, append=True))

        assert Thread(root, thread_id).last() == checkpoint
        assert members_of(Thread(root, other_id).last()) == members_of(checkpoint) | {"thread_id": other_id}
        sessions, problems = read_store("tinyagents", root)
        assert (sorted(sessions), problems) == (operations.list_threads(root), [])
        assert json.loads(sessions[thread_id].checkpoints[0].state) == state


@pytest.mark.parametrize(
    ("members", "field"),
    [
        ({"checkpoint_id": ""}, "checkpoint_id"),
        ({"thread_id": "x" * 300}, "thread_id"),
        ({"thread_id": "\ud800"}, "thread_id"),
        ({"namespace": [1]}, "namespace.0"),
        ({"interrupts": [{"id": "i", "payload": None}]}, "interrupts.0.node"),
        ({"state": float("nan")}, "state"),
        ({"state": json.loads("[" * 150 + "]" * 150)}, "state"),
    ],
)
def test_bad_input_names_its_field(members, field, tmp_path):
    with pytest.raises(Invalid) as refusal:
        put(tmp_path, line("c", 1) | members)

    assert (refusal.value.field, list(tmp_path.iterdir())) == (field, [])


def test_put_goes_to_the_file_that_the_thread_has_and_not_onto_a_cut_line(edges):
    escaped, torn = edges / "%54eam%2F%4Fps%20%C3%A8.jsonl", edges / "torn.jsonl"
    before = torn.read_bytes()

    put(edges, line("new", 1, thread="Team/Ops è"))
    put(edges, line("new", 1, thread="torn"))

    assert json.loads(lines_of(escaped)[-1])["checkpoint_id"] == "new"
    assert torn.read_bytes().startswith(before.rpartition(b"\n")[0] + b'\n{"thread_id":"torn","checkpoint_id":"new"')


@pytest.mark.parametrize(("ending", "ids"), [(-30, ["c1", "new"]), (-1, ["c1", "c2", "new"])])
def test_after_a_put_every_line_of_a_thread_that_lacked_its_last_newline_is_whole(tmp_path, ending, ids):
    path = write_lines(tmp_path / "t.jsonl", *chain(2))
    path.write_bytes(path.read_bytes()[:ending])

    put(tmp_path, line("new", 1))

    assert [json.loads(each)["checkpoint_id"] for each in lines_of(path)] == ids


@pytest.mark.parametrize("doomed", ["c1", "c2", "c3"])
def test_deleting_a_checkpoint_spares_the_others_on_its_line(tmp_path, doomed):
    path = write_lines(tmp_path / "t.jsonl", *chain(3))
    path.write_bytes(path.read_bytes().replace(b"\n", b"", 1))

    done(tmp_path, operations.delete_checkpoints(tmp_path, "t", [doomed]))

    assert re.findall(r'"checkpoint_id": ?"(c.)"', path.read_text()) == sorted({"c1", "c2", "c3"} - {doomed})
    assert path.read_bytes().endswith(b"}\n")


def test_completed_routes_are_checked_written_and_not_passed_on_to_an_edit(tmp_path):
    routes = [[{"Node": "tools"}, {"Send": {"node": "worker", "arg": 1}}]]
    put(tmp_path, line("c1", 1, completed_tasks=["agent"], completed_routes=routes))
    apply(tmp_path, operations.update_state(tmp_path, "t", 2).changes)

    assert [json.loads(each).get("completed_routes") for each in lines_of(tmp_path / "t.jsonl")] == [routes, None]
    for bad in (None, ["tools"], [["tools"]], [[{}]]):
        with pytest.raises(Invalid, match="completed_routes"):
            put(tmp_path, line("c2", 1, completed_routes=bad))


def test_ids_that_differ_in_case_get_names_that_differ_in_more(tmp_path):
    for name in ("alice", "Alice"):
        put(tmp_path, line("c", 1, thread=name))

    assert sorted(path.name for path in tmp_path.iterdir()) == ["%41lice.jsonl", "alice.jsonl"]


def test_a_thread_cannot_take_the_name_of_a_ledger(edges):
    with pytest.raises(Conflict):
        put(edges, line("c", 1, thread="etl.writes"))


def test_get_gives_the_last_match(edges):
    assert "Tuesday" in str(Thread(edges, "Team/Ops é").last("ckpt-5").state)
    assert Thread(edges, "subgraph").last(namespace=["research"]).checkpoint_id.endswith("-7")
    assert Thread(edges, "torn").last().checkpoint_id.endswith("-3")
    assert Thread(edges, "etl").last("absent") is Thread(edges, "absent").last() is None


def test_lists_pass_over_damage_ledgers_and_empty_files(edges):
    last = operations.list_checkpoints(edges, "awaiting-approval")[-1]

    assert (last.has_interrupts, last.source, last.step, last.next_nodes) == (True, "loop", 2, ["tools"])
    assert len(operations.list_checkpoints(edges, "trimmed")) == 6
    assert operations.list_threads(edges) == sorted(read_store("tinyagents", edges)[0])
    assert operations.list_threads(edges / "absent") == operations.list_checkpoints(edges, "absent") == []


def test_deleting_a_thread_takes_its_ledger_and_says_first_what_will_go(edges):
    removal = operations.delete_thread(edges, "etl")
    assert (len(removal.result.removed), removal.result.kept, (edges / "etl.jsonl").exists()) == (2, 0, True)

    done(edges, removal)

    assert [path.name for path in edges.glob("etl*")] == ["etl.jsonl.tmp.4242.0"]
    assert operations.delete_thread(edges, "etl").changes == []


def test_deleting_checkpoints_keeps_all_other_bytes(tmp_path):
    path = write_lines(tmp_path / "t.jsonl", *chain(2, future={"key": 1}))
    append(path, "damaged\r\n\n" + json.dumps(line("c3", 3, "c2")))
    ledger = write_lines(tmp_path / "t.writes.jsonl", *({"checkpoint_id": c, "write": {}} for c in ("c1", "c2")))
    before, entries = lines_of(path), lines_of(ledger)

    removal = done(tmp_path, operations.delete_checkpoints(tmp_path, "t", ["c2", "absent"]))

    assert ids(removal.removed) == ["c2"]
    assert (lines_of(path), lines_of(ledger)) == ([before[0], *before[2:]], entries[:1])


def test_an_id_reaches_every_run_and_a_run_or_a_key_only_its_own(tmp_path):
    path = write_lines(tmp_path / "t.jsonl", *chain(2), *chain(2, run="run-2"))
    before, key = lines_of(path), operations.list_checkpoints(tmp_path, "t")[3].key

    def left(removal):
        return removal.changes[0].after.splitlines(keepends=True)

    assert left(operations.delete_checkpoints(tmp_path, "t", ["c1"])) == before[1::2]
    assert left(operations.delete_checkpoints(tmp_path, "t", run_id="run-1")) == before[2:]
    assert left(operations.delete_checkpoints(tmp_path, "t", keys=[key])) == before[:3]
    assert operations.delete_checkpoints(tmp_path, "t", ["c1", "c2"]).changes[0].after is None


def test_prune_drops_earlier_runs_and_never_shortens_a_chain(edges):
    path = edges / "Team%2FOps%20%C3%A9.jsonl"
    before = lines_of(path)

    done(edges, operations.prune(edges, "Team/Ops é", 0))

    assert lines_of(path) == before[3:]
    assert operations.prune(edges, "subgraph", 1).changes == []


def test_prune_keeps_every_subgraph_that_a_paused_run_waits_for(tmp_path):
    paused = {"interrupts": [{"id": "i", "node": "ask", "payload": None}]}
    workers = [line(f"w{n}", n, run=f"w{n}", namespace=["worker"], **paused) for n in range(3)]
    write_lines(tmp_path / "t.jsonl", workers[0], line("old", 0), *workers[1:], line("now", 1, **paused))

    assert ids(operations.prune(tmp_path, "t", 1).result.removed) == ["w0", "old"]


def test_a_copy_differs_only_in_its_thread_id(edges):
    assert done(edges, operations.copy_thread(edges, "rewound", "again")) == 4

    original = (edges / "rewound.jsonl").read_bytes()
    assert (edges / "again.jsonl").read_bytes() == original.replace(b'"thread_id":"rewound"', b'"thread_id":"again"')
    assert (edges / "again.writes.jsonl").read_bytes() == (edges / "rewound.writes.jsonl").read_bytes()


def test_a_copy_leaves_thread_ids_inside_the_state_alone(tmp_path):
    write_lines(tmp_path / "t.jsonl", dict(sorted(line("c", {"thread_id": "t"}, future=1.50).items())))

    done(tmp_path, operations.copy_thread(tmp_path, "t", "u"))

    assert json.loads((tmp_path / "u.jsonl").read_bytes()) == line("c", {"thread_id": "t"}, thread="u", future=1.5)


def test_copying_onto_a_thread_with_records_needs_append(edges):
    with pytest.raises(Conflict):
        operations.copy_thread(edges, "template", "etl")

    done(edges, operations.copy_thread(edges, "template", "etl", append=True))

    assert len(operations.list_checkpoints(edges, "etl")) == 3
    with pytest.raises(NotFound):
        operations.copy_thread(edges, "absent", "etl")


def test_an_update_is_a_child_and_a_fork_a_root(tmp_path):
    write_lines(tmp_path / "t.jsonl", *chain(2))

    done(tmp_path, operations.update_state(tmp_path, "t", {"count": 9}))
    done(tmp_path, operations.fork(tmp_path, "t", "u", "c1"))

    update, fork = (json.loads(lines_of(tmp_path / name)[-1]) for name in ("t.jsonl", "u.jsonl"))
    step_3, step_1 = {"source": "update", "step": 3}, {"source": "fork", "step": 1}
    assert update == line(update["checkpoint_id"], {"count": 9}, "c2", run=None, metadata=step_3)
    assert fork == line(fork["checkpoint_id"], {"count": 1}, thread="u", run=None, metadata=step_1)
    with pytest.raises(NotFound):
        operations.fork(tmp_path, "t", "u", "absent")
