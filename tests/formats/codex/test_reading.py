import json
import shutil

import msgspec
import pytest
import zstandard

from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.formats.codex import FORMAT
from apps.stores.reading import resuming
from apps.stores.records import Resume
from apps.sync.models import TrackedUnit
from apps.sync.run import sync_source
from apps.usage.models import Request
from tests.formats.codex.writer import START, Rollout, usage
from tests.support.stores import append, import_store, snapshot

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _resume_however_short(monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)


def only_session(root):
    return import_store(root).sessions.get()


def test_a_turn_with_usage_records_is_counted_from_them_alone(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Old version").reply("One", 100)
    rollout.turn("u2", "New version").reply("Two", 200).record("r1", 210).record("r1", 210).record("r2", 30).count(30)

    session = only_session(tmp_path)

    assert (session.input_tokens, session.requests) == (340, 3)


def test_without_a_last_usage_the_rise_in_the_total_counts(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Go")
    for total in (usage(100, 10), usage(250, 30)):
        rollout.says("assistant", "Going").event("token_count", info={"total_token_usage": total})

    assert only_session(tmp_path).tokens == {"input": 250, "cache_read": 0, "cache_write": 0, "output": 30}


def test_a_subagent_owns_the_lines_from_its_start_ordinal(tmp_path):
    parent = Rollout(tmp_path, "parent").turn("u1", "Delegate").call("c1", "spawn_agent").count(100)
    parent.output("c1", '{"agent_id": "child"}')
    source = {"subagent": {"thread_spawn": {"parent_thread_id": "parent", "agent_nickname": "Auditor"}}}
    child = Rollout(
        tmp_path, "child", minute=1, source=source, forked_from_id="parent", subagent_history_start_ordinal=7
    )
    child.turn("u1", "Delegate").call("c1", "spawn_agent").record("r1", 100).turn("u2", "Audit").reply("Fine", 40)

    parent, child = import_store(tmp_path).sessions.order_by("-native_id")

    assert (child.parent, child.agent, child.input_tokens, child.prompts, child.tool_calls) == (
        parent,
        "Auditor",
        40,
        0,
        0,
    )
    assert parent.steps.get(kind="call").body.content.subagent == "child"


def test_a_fork_is_corrected_when_its_original_arrives_and_stays_so_when_that_goes(tmp_path):
    fork = Rollout(tmp_path, "fork", minute=5, forked_from_id="original")
    fork.turn("u1", "Slowly copied").reply("Copied", 100).turn("u2", "Own").reply("Mine", 40)
    source = import_store(tmp_path)

    original = Rollout(tmp_path, "original").turn("u1", "Slowly copied").reply("Copied", 100)
    sync_source(source)
    assert dict(source.sessions.values_list("native_id", "input_tokens")) == {"original": 100, "fork": 40}

    original.path.unlink()
    fork.reply("More", 2)
    sync_source(source)
    assert source.sessions.values_list("input_tokens", "prompts").get(native_id="fork") == (42, 1)


def test_without_the_original_a_turn_begun_after_the_fork_is_its_own(tmp_path):
    def timed_id(seconds):
        digits = f"{int(START.timestamp() + seconds) * 1000:012x}"
        return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"

    fork = Rollout(tmp_path, forked_from_id="missing")
    fork.now, fork.seconds_per_line = START, 0
    fork.turn(timed_id(-60), "Copied").reply("Copied", 100).turn(timed_id(0), "Own").reply("Mine", 40)

    session = only_session(tmp_path)

    assert (session.input_tokens, session.prompts) == (40, 1)


def test_reverted_and_rolled_back_turns_are_undone_and_still_cost_tokens(tmp_path):
    first = Rollout(tmp_path).turn("u1", "Kept").reply("A", 1)
    end = first.ordinal
    first.turn("u2", "Reverted").reply("B", 20)
    base = {"thread_id": "t1", "end_ordinal_exclusive": end}
    segment = Rollout(tmp_path, minute=1, segment="_s2", ordinal=end, history_base=base)
    segment.turn("u3", "Rolled back").reply("C", 300).event("thread_rolled_back", num_turns=1).turn("u4", "Last")

    session = only_session(tmp_path)

    assert [step.summary for step in session.steps.filter(kind="prompt", undone=False)] == ["Kept", "Last"]
    assert session.input_tokens == 321


def test_the_tools_that_a_script_ran_are_its_children_and_can_fail_alone(tmp_path):
    command = {"type": "CommandExecution", "id": "exec-1", "command": ["/bin/bash", "-c", "cat x"], "exit_code": 1}
    rollout = Rollout(tmp_path).turn("u1", "Go").item("custom_tool_call", call_id="c1", name="exec", input="run()")
    rollout.event("item_completed", item=command, started_at_ms=1_788_253_205_000, completed_at_ms=1_788_253_205_075)
    rollout.output("c1", "Script completed\nWall time 1.4 seconds\nOutput:\ndone")

    calls = only_session(tmp_path).steps.filter(kind="call").values_list("summary", "depth", "status", "duration_ms")

    assert list(calls) == [("run()", 0, "ok", 1400), ("cat x", 1, "failed", 75)]


def test_mcp_calls_are_named_by_server_and_patches_keep_their_line_numbers(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Go").call("c1", "find", namespace="mcp__tracker__").call("c2", "wiki__get")
    rollout.event("mcp_tool_call_end", call_id="c2", invocation={"server": "wiki", "tool": "get"}, result={"Err": "x"})
    changes = {"/home/dev/shop/a.py": {"type": "update", "unified_diff": "@@ -4 +4 @@\n-a\n+b\n"}}
    rollout.call("c3", "apply_patch").event("patch_apply_end", call_id="c3", success=True, changes=changes).output("c3")

    session = only_session(tmp_path)

    calls = session.steps.filter(kind="call")
    assert [call.name for call in calls] == ["mcp__tracker__find", "mcp__wiki__get", "apply_patch"]
    assert calls.last().body.content.edits[0].diff == "@@ -4 +4 @@\n-a\n+b"
    assert (session.tool_errors, session.files_changed) == (1, 1)


def test_text_that_looks_injected_is_a_prompt_only_when_it_is_echoed(tmp_path):
    Rollout(tmp_path).says("user", "<new_kind>x</new_kind>").turn("u1", "<skill> is a tag I typed")

    assert [step.kind for step in only_session(tmp_path).steps] == ["context", "prompt"]


def test_a_sync_after_every_line_equals_one_import_and_reads_only_the_tail(tmp_path):
    rollout = Rollout(tmp_path / "whole").turn("u1", "continue").call("c1").call("c2").count(10).output("c1")
    rollout.output("c2").count(0).reply("Running", 20).event("exec_command_end", call_id="c1", exit_code=2)
    rollout.says("user", "Also this").reply("Done", 30).event("task_complete").turn("u2", "continue").reply("Done", 5)
    rollout.record("r1", 6).call("c3").record("r2", 7).output("c3").event("thread_rolled_back", num_turns=2)
    rollout.turn("u3", "Again").says("assistant", "Last").record("r3", 8)
    path = tmp_path / "growing" / rollout.path.relative_to(tmp_path / "whole")
    first, *rest = rollout.path.read_bytes().splitlines(keepends=True)
    append(path, first)
    source = import_store(tmp_path / "growing")

    for line in rest:
        append(path, line)
        sync_source(source)

    assert snapshot(source) == snapshot(import_store(tmp_path / "whole"))
    session = source.sessions.get()
    assert [request.input_tokens for request in Request.objects.of(session.pk)] == [10, 20, 30, 6, 7, 8]
    assert session.steps.get(steer=True).summary == "Also this"
    resume = msgspec.msgpack.decode(TrackedUnit.objects.get(source=source).resume, type=Resume)
    assert resume.line == len(rest)


def test_archiving_compressing_and_renaming_keep_the_session(tmp_path):
    rollout = Rollout(tmp_path).turn("u1", "Go").reply("Gone", 10)
    source = import_store(tmp_path)
    before = source.sessions.get()
    keys = [step.key for step in before.steps]

    append(tmp_path / "archived_sessions" / f"{rollout.path.name}.zst", zstandard.compress(rollout.path.read_bytes()))
    shutil.rmtree(tmp_path / "sessions")
    append(tmp_path / "session_index.jsonl", json.dumps({"id": "t1", "thread_name": "Late name"}) + "\n")
    sync_source(source)

    after = source.sessions.get()
    assert (after.pk, after.archived, after.title, after.input_tokens) == (before.pk, False, "Late name", 10)
    assert [step.key for step in after.steps.filter(gone=False)] == keys


def test_an_unknown_history_mode_and_damaged_compression_are_problems(tmp_path):
    rollout = Rollout(tmp_path, history_mode="sharded", cli_version="9.0")
    append(rollout.path.with_name("rollout-2026-09-01T10-00-00-t2.jsonl.zst"), b"not compressed at all")

    causes = {problem.cause for problem in import_store(tmp_path).problems.all()}

    assert causes == {"the history mode 'sharded' of Codex 9.0 is not supported", "the compressed data is damaged"}


def test_a_home_with_only_configs_is_a_store_and_a_repositorys_folder_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("pathlib.Path.home", lambda: tmp_path / "home")
    for place in ("home", "repository"):
        append(tmp_path / place / ".codex/config.toml", 'model = "gpt-5.5"\n')
    (tmp_path / "repository/.git").mkdir()

    assert Store("codex", tmp_path / "home/.codex") in default_stores(tmp_path / "home", {})
    assert find_stores(tmp_path / "repository", "codex") == []
    assert FORMAT.default_places(tmp_path, {"CODEX_HOME": str(tmp_path / "elsewhere")}) == [tmp_path / "elsewhere"]
