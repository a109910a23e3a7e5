import json
import random
import shutil

import pytest

from apps.lib.writing import apply
from apps.sources.archive import archived_blocks
from apps.sources.models import RawFile
from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.formats.vtcode.flattening import messages_to_history_messages
from apps.stores.formats.vtcode.operations import Settings, write_history
from apps.sync.run import sync_source
from tests.support.readers import read_store
from tests.support.samples import sample_path
from tests.support.stores import append, import_store, snapshot

LOGGED = "session-shop-20260818T130201Z_550871-60344"
MARKER = {"role": "system", "content": "Previous conversation summary:\nSo far"}


def user(text):
    return {"role": "user", "content": text}


def reply(text, **calls):
    tool_calls = [{"id": name, "function": {"name": name, "arguments": args}} for name, args in calls.items()]
    return {"role": "assistant", "content": text, "tool_calls": tool_calls}


def result(name, text):
    return {"role": "tool", "tool_call_id": name, "content": text}


def save(root, *contexts):
    paths = []
    for minute, context in enumerate(contexts):
        messages, at = messages_to_history_messages(context), f"2026-08-11T09:{minute:02}:00Z"
        written = write_history(
            root, "s", messages, len(messages), "compaction", settings=Settings(True, 99), written_at=at
        )
        apply(root, written.changes)
        paths.append(root / written.result.path)
    return paths


def session_in(root, name="s"):
    return read_store("vtcode", root)[0][name]


def said(session):
    return [step.text for step in session.steps if step.kind in ("prompt", "reply")]


def calls(session):
    return [step for step in session.steps if step.kind == "call"]


def test_flattened_text_is_taken_apart_only_in_the_assistants_messages():
    session = session_in(sample_path("vtcode/edges/store"), "brackets")

    assert "[Tool call: deploy" in session.steps[0].text
    assert [step.text for step in session.steps if step.kind == "thinking"] == [
        "Compare a[0] with [b]\nacross two lines."
    ]
    assert [(call.arguments, call.output) for call in calls(session)] == [
        ({"query": "items[0]] ] [Tool call: x with args: {}]"}, '{"results":[]}'),
        ("*** Begin Patch\n+rows[1]\n*** End Patch", "patched rows[1]\n]"),
    ]


def test_a_call_that_the_model_only_wrote_about_is_text(tmp_path):
    text = 'It looks like\n[Tool call: x with args: {"a":1}]\nin the file.'
    save(tmp_path, [reply(text, ls="{}")])
    session = session_in(tmp_path)

    assert (said(session), [call.name for call in calls(session)]) == ([text], ["ls"])


@pytest.mark.parametrize(
    ("text", "status", "output", "facts"),
    [
        ('{"output":"ok\\n","exit_code":0}', "ok", "ok\n", {"Exit code": 0}),
        ('{"stdout":"a","stderr":"b","exit_code":2}', "failed", "a\nb", {"Exit code": 2}),
        ('{"error":{"message":"Denied","retryable":false}}', "failed", "Denied", {"Retryable": False}),
        ('{"success":false}', "failed", '{"success":false}', {}),
        ('{"output":"a","files":["b"],"error":null}', "ok", '{"output":"a","files":["b"],"error":null}', {}),
        ("error: plain text", "ok", "error: plain text", {}),
    ],
)
def test_a_result_is_shown_as_a_person_reads_it(text, status, output, facts, tmp_path):
    save(tmp_path, [reply("", run="{}"), result("run", text)])
    [call] = calls(session_in(tmp_path))

    assert (call.status, call.output, call.facts) == (status, output, facts)


def test_a_large_output_is_read_from_its_own_file(tmp_path):
    spool = ".vtcode/context/tool_outputs/run.txt"
    save(tmp_path, [reply("", run="{}"), result("run", json.dumps({"spool_path": spool}))])
    append(tmp_path / spool, "all of it")

    assert calls(session_in(tmp_path))[0].output == "all of it"


def test_the_gemini_roles_of_early_versions(tmp_path):
    lines = [
        {"_type": "metadata", "_metadata": {"session_id": "s"}},
        user("Go"),
        {"role": "model", "content": "[Tool call: a with args: {}]\n[Tool call: b with args: {}]"},
        user("[Tool response from b: two]\n[Tool response from a: one]"),
    ]
    append(tmp_path / "s_0003_20260101T000000Z.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    session = session_in(tmp_path)

    assert (said(session), [call.output for call in calls(session)]) == (["Go"], ["one", "two"])
    assert find_stores(tmp_path) == [Store("vtcode", tmp_path)]


@pytest.mark.parametrize("seed", range(10))
def test_any_series_of_compactions_is_rebuilt(seed, tmp_path):
    rng, context, contexts, everything = random.Random(seed), [], [], []
    for round_number in range(4):
        for turn in range(rng.randint(1, 3)):
            prompt = rng.choice(["continue", f"Ask {round_number}.{turn}"])
            context = [*context, user(prompt), reply(f"Answer {round_number}.{turn} in full")]
            everything += [message["content"] for message in context[-2:]]
        contexts.append(context)
        older = [message for message in context[:-2] if message["role"] == "user"][:2]
        context = [MARKER, *older, context[-2], reply(context[-1]["content"][:10] + "...")]
    save(tmp_path, *contexts)
    session = session_in(tmp_path)

    assert said(session) == everything
    assert sum(step.kind == "compaction" for step in session.steps) == 3


def test_a_damaged_line_is_recovered_from_the_next_snapshot(tmp_path):
    messages = [user("One"), reply("Two"), user("Three"), reply("Four")]
    first, _ = save(tmp_path, messages[:3], messages)
    first.write_bytes(first.read_bytes().replace(b'"Two"', b'"Two'))
    sessions, problems = read_store("vtcode", tmp_path)

    assert said(sessions["s"]) == ["One", "Two", "Three", "Four"]
    assert [(problem.line, problem.cause) for problem in problems] == [(3, "not valid JSON")]


def test_missing_lines_and_missing_history_are_both_said(tmp_path):
    [path] = save(tmp_path, [MARKER, user("One"), reply("Two")])
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:-1]))
    sessions, [problem] = read_store("vtcode", tmp_path)

    assert problem.cause == "its first line promises 3 messages and it holds 2"
    assert sessions["s"].steps[0].text.startswith("Earlier history is missing")


def test_snapshot_metadata_and_subagents():
    sessions, _ = read_store("vtcode", sample_path("vtcode/edges/store"))
    [child] = (session for session in sessions.values() if session.parent)

    assert sessions["exec task/42"].facts == {"Reason": "summarization", "Executed commands": "pip install -U ruff"}
    assert (child.parent in sessions, child.agent, child.steps[0].kind) == (True, "explorer", "task")


def test_the_event_log_times_calls_and_prices_the_last_turn():
    session = session_in(sample_path("vtcode/with-logs/store"), LOGGED)

    assert [(call.duration_ms, call.request) for call in calls(session)] == [
        (420, "turn-1"),
        (12, "turn-2"),
        (58300, "turn-3"),
        (3, "turn-3"),
    ]
    costs = [(request.cost_microdollars, request.cost_included, request.summed) for request in session.requests]
    assert costs == [(None, True, True), (None, True, True), (83400, False, True)]


@pytest.mark.parametrize("folders", [["checkpoints"], ["checkpoints", "history"]])
def test_the_event_log_fills_in_what_no_snapshot_holds_under_the_same_keys(folders, sample):
    def work(root):
        return [step.key for step in session_in(root, LOGGED).steps if step.kind in ("call", "reply")]

    root = sample("vtcode/with-logs")
    whole = work(root)
    for folder in folders:
        shutil.rmtree(root / ".vtcode" / folder)

    assert work(root) == whole


def test_a_checkpoints_usage_counts_where_there_is_no_log(sample):
    root = sample("vtcode/with-logs")
    path = root / ".vtcode/checkpoints/turn_3.json"
    checkpoint = json.loads(path.read_text())
    checkpoint["metadata"]["turn_diagnostics"] = {"usage": {"input_tokens": 50, "output_tokens": 7}}
    path.write_text(json.dumps(checkpoint))
    assert len(session_in(root, LOGGED).requests) == 3

    shutil.rmtree(root / ".vtcode/sessions")

    assert [request.tokens.output for request in session_in(root, LOGGED).requests] == [7]


def test_the_session_archive_adds_the_model_and_this_workspaces_other_sessions(sample, tmp_path, monkeypatch):
    root, folder = sample("vtcode/with-logs"), tmp_path / "archive"
    before = said(session_in(root, LOGGED))
    shutil.copytree(sample_path("vtcode/with-logs/session-archive"), folder)
    for name, workspace in (("ours", root), ("theirs", tmp_path / "elsewhere")):
        document = {"metadata": {"workspace_path": str(workspace)}, "messages": [{"role": "User", "content": name}]}
        (folder / f"{name}.json").write_text(json.dumps(document))
    monkeypatch.setenv("VT_SESSION_DIR", str(folder))
    sessions, _ = read_store("vtcode", root)

    assert sessions.keys() == {LOGGED, "ours"}
    assert {request.model for request in sessions[LOGGED].requests} == {"claude-sonnet-4-5"}
    assert (said(sessions[LOGGED]), sessions[LOGGED].cwd) == (before, "/home/dev/shop")
    assert default_stores(tmp_path, {"VT_SESSION_DIR": str(folder)}) == [Store("vtcode", root)]


def test_the_workspace_is_the_working_folder(tmp_path):
    save(tmp_path, [user("Go")])
    append(tmp_path / "README.md", "A project")

    assert session_in(tmp_path).cwd == str(tmp_path)


@pytest.mark.django_db
def test_files_that_vt_code_deletes_take_nothing_with_them(sample):
    root = sample("vtcode/with-logs")
    source = import_store(root)
    before = snapshot(source)["sessions"][LOGGED]["steps"]

    for folder in ("history", "checkpoints"):
        shutil.rmtree(root / ".vtcode" / folder)
        sync_source(source)

    assert snapshot(source)["sessions"][LOGGED]["steps"] == before


@pytest.mark.django_db
def test_a_checkpoints_copies_of_source_files_are_not_archived(sample):
    root = sample("vtcode/with-logs")
    path = root / ".vtcode/checkpoints/turn_3.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"files": [{"data": "private source"}]}))
    import_store(root)

    kept = b"".join(archived_blocks(RawFile.objects.get(path__endswith="turn_3.json").pk))
    assert b"Rebuild and push it." in kept
    assert b"private source" not in kept


def archive(folder, root, name, messages, **metadata):
    document = {"metadata": {"workspace_path": str(root), **metadata}, "messages": messages}
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(document))


@pytest.mark.parametrize(("mode", "prompts"), [("full_copy", 2), ("summarized", 3)])
def test_a_full_copy_counts_only_what_it_adds_even_after_its_parent_is_deleted(
    db, mode, prompts, tmp_path, monkeypatch
):
    root, folder = tmp_path / "shop", tmp_path / "archive"
    monkeypatch.setenv("VT_SESSION_DIR", str(folder))
    shared = [user("Fix it"), reply("", read="{}"), result("read", "code"), reply("Fixed"), user("continue")]
    (root / ".vtcode").mkdir(parents=True)
    [history] = save(root, [*shared, reply("The parent's way")])
    own = [*shared, reply("The fork's way"), user("Thanks")]
    archive(folder, root, "fork", own, parent_session_id="s", fork_mode=mode)

    source = import_store(root)
    assert dict(source.sessions.values_list("native_id", "prompts")) == {"s": 2, "fork": prompts}
    assert source.sessions.get(native_id="fork").tool_calls == (mode != "full_copy")

    history.unlink()
    archive(folder, root, "fork", [*own, user("Again")], parent_session_id="s", fork_mode=mode)
    sync_source(source)
    assert source.sessions.get(native_id="fork").prompts == prompts + 1


def test_an_edit_has_the_time_of_the_checkpoint_that_ended_its_turn(tmp_path):
    def turn(text):
        return [user(text), reply("", write_file='{"path": "a.py"}', read_file="{}"), reply("Done")]

    checkpoint = {"metadata": {"session_id": "s", "created_at": 1_788_253_200}, "conversation": turn("A") + turn("B")}
    append(tmp_path / ".vtcode/checkpoints/turn_2.json", json.dumps(checkpoint))

    assert [call.at for call in calls(session_in(tmp_path))] == [None, None, 1_788_253_200_000, None]


@pytest.mark.parametrize("order", ["the parent's files are gone", "the parent comes later"])
def test_a_full_copy_counts_only_what_it_adds_whenever_its_parent_was_read(db, order, tmp_path, monkeypatch):
    root, folder = tmp_path / "shop", tmp_path / "archive"
    monkeypatch.setenv("VT_SESSION_DIR", str(folder))
    shared = [user("Fix it"), reply("", read="{}"), result("read", "code"), reply("Fixed")]
    (root / ".vtcode/history").mkdir(parents=True)

    def fork():
        archive(folder, root, "fork", [*shared, user("Thanks")], parent_session_id="s", fork_mode="full_copy")

    if order == "the parent comes later":
        fork()
        source = import_store(root)
        save(root, shared)
    else:
        [history] = save(root, shared)
        source = import_store(root)
        history.unlink()
        fork()
    sync_source(source)

    figures = source.sessions.order_by("native_id").values_list("native_id", "prompts", "tool_calls")
    assert list(figures) == [("fork", 1, 0), ("s", 1, 1)]
    assert sync_source(source).files_read == 0
