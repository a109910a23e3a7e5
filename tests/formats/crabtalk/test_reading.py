import json
import shutil

import pytest
from django.urls import reverse

from apps.sources.models import RawFile
from apps.stores.discovery import Store, find_stores
from apps.stores.formats.crabtalk import FORMAT
from apps.stores.formats.crabtalk.memory import decode_archives
from apps.stores.reading.jsonl import Damaged
from apps.stores.records import Status
from apps.sync.run import sync_source
from tests.support.plans import read_store
from tests.support.samples import sample_path
from tests.support.stores import append, import_store

META = {"agent": "crab", "created_by": "user", "created_at": "2026-05-01T10:00:00+00:00", "title": ""}
DONE = {"event": "done", "model": "m", "stop_reason": "text_response", "ts": "2026-05-01T10:00:09+00:00"}


def write_session(root, *records):
    folder = root / "sessions/crab_user_1"
    shutil.rmtree(folder, ignore_errors=True)
    append(folder / "meta", json.dumps(META))
    for number, record in enumerate(records, 1):
        append(folder / f"step-{number:06}", json.dumps(record))


def said(role, content, **keys):
    return {"message": {"role": role, "content": content, **keys}}


def asked(command):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return said("assistant", None, tool_calls=[{"id": "call_0", "function": function}])


def timed(command, duration_ms):
    call = {"id": "call_0", "name": "bash", "arguments": json.dumps({"command": command})}
    return [
        {"event": "tool_start", "calls": [call], "ts": "2026-05-01T10:00:01Z"},
        {"event": "tool_result", "call_id": "call_0", "duration_ms": duration_ms},
    ]


def sessions_in(case):
    return read_store(FORMAT, sample_path("crabtalk") / case / "store")[0]


def outline(session):
    return [step.name or step.kind for step in session.steps]


def test_repeated_call_ids_are_matched_in_order_and_a_lost_prompt_is_marked():
    session = sessions_in("edges")["crab_user_1"]

    calls = [step for step in session.steps if step.kind == "call"]
    assert outline(session) == ["prompt", "bash", "reply", "Prompt not recorded", "bash", "bash", "reply"]
    assert [call.duration_ms for call in calls] == [31, 0, 1207]
    assert calls[1].arguments == '{"command":"pytest -q seo'
    assert (calls[2].output, calls[2].facts, calls[2].status) == ("3 passed\n", {"Exit code": 0}, Status.UNKNOWN)
    assert [origin.path[-2:] for origin in calls[2].origins] == ["10", "11", "15", "16"]
    assert (session.agent, session.folder) == ("crab", "sitemap")


def test_a_run_with_no_events_takes_no_timing_from_the_next(tmp_path):
    run = [said("user", "Check"), asked("ls"), said("tool", "a", tool_call_id="call_0"), said("assistant", "Done")]
    write_session(tmp_path, *run, *run, *timed("ls", 5), DONE)

    steps = read_store(FORMAT, tmp_path)[0]["crab_user_1"].steps

    assert [(step.duration_ms, bool(step.request)) for step in steps if step.name] == [(None, False), (5, True)]


def test_calls_lost_to_a_compaction_come_before_its_summary_and_take_no_key(tmp_path):
    messages = [{"compact": "So far"}, asked("pwd"), said("tool", "/", tool_call_id="call_0")]
    write_session(tmp_path, *messages)
    key = read_store(FORMAT, tmp_path)[0]["crab_user_1"].steps[-1].key
    write_session(tmp_path, *messages, *timed("ls", 1), *timed("pwd", 2), DONE)

    _, lost, summary, kept = read_store(FORMAT, tmp_path)[0]["crab_user_1"].steps

    assert (lost.arguments, lost.output, lost.duration_ms, summary.text) == ({"command": "ls"}, None, 1, "So far")
    assert (kept.output, kept.duration_ms, kept.key) == ("/", 2, key)


def test_steers_skills_and_mcp_tools_are_shown_as_what_they_are():
    sessions = sessions_in("typical")

    assert [step.steer for step in sessions["crab_user_2"].steps if step.kind == "prompt"] == [False, True]
    prompt, skill, _, query, *_ = sessions["reviewer_user_1"].steps
    assert prompt.text == "Is migration 0042 safe to run at noon?"
    assert (skill.kind, skill.name) == ("context", "Skill: sql-review")
    assert (query.name, list(query.arguments), query.facts) == ("query", ["sql"], {"Called through": "MCP"})


def test_content_blocks_guests_and_early_stops_are_read():
    sessions = sessions_in("edges")

    assert outline(sessions["crab_user_7"])[:6] == [
        "Environment",
        "Instructions",
        "prompt",
        "thinking",
        "read",
        "delegate",
    ]
    assert outline(sessions["crab_delegate-1_1"]) == ["task", "reply"]
    assert sessions["Übersetzer-de_wechat-小林_1"].steps[-1].name == "crab"
    failed = sessions["crab_user_2"]
    assert (failed.steps[-1].status, failed.steps[-1].text[:12]) == (Status.FAILED, "model stream")
    assert failed.requests[-1].stop_reason.startswith("error: model stream")
    assert (sessions["crab_user_5"].agent, sessions["crab_cron-nightly_1"].title) == ("crab", "backup check")


def test_damage_is_named():
    _, problems = read_store(FORMAT, sample_path("crabtalk/edges/store"))

    assert [cause for _, cause in problems] == [
        "the last line is cut short",
        "the summary 'image-resize-1' is unavailable, because memory.db has no archive of that name",
        "not valid JSON",
        "the file is empty",
    ]


def test_a_summary_arrives_late_outlives_the_memory_file_and_is_all_that_is_archived(sample, db):
    root = sample("crabtalk/typical")
    memory = (root / "memory.db").read_bytes()
    (root / "memory.db").unlink()
    source = import_store(root)
    assert source.problems.count() == 1

    append(root / "memory.db", memory)
    sync_source(source)
    assert source.problems.count() == 0

    (root / "memory.db").unlink()
    append(root / "sessions/crab_tg-48213_1/step-000099", json.dumps(said("user", "More")))
    sync_source(source)
    assert source.problems.count() == 0
    [summary] = decode_archives(memory).values()
    assert [file.size for file in RawFile.objects.filter(path__startswith="memory.db")] == [len(summary)]


def test_a_memory_file_cut_anywhere_or_of_another_version_is_refused():
    memory = (sample_path("crabtalk/typical/store/memory.db")).read_bytes()

    for data in (*(memory[:cut] for cut in range(len(memory))), memory[:6] + b"\2" + memory[7:]):
        with pytest.raises(Damaged):
            decode_archives(data)


def test_a_reused_id_is_another_session(tmp_path, db):
    write_session(tmp_path, said("user", "First"))
    source = import_store(tmp_path)

    write_session(tmp_path, said("user", "Second"))
    sync_source(source)

    assert list(source.sessions.order_by("pk").values_list("title", "archived")) == [("First", True), ("Second", False)]


def test_a_log_keeps_its_identity_when_a_title_renames_it(tmp_path, db):
    untitled = tmp_path / "sessions/my_bot_user_1.jsonl"
    body = json.dumps({"role": "user", "content": "Plan"})
    append(untitled, f"{json.dumps(META)}\n{body}\n")
    source = import_store(tmp_path)

    untitled.unlink()
    append(untitled.with_stem("my_bot_user_1_2027"), f"{json.dumps({**META, 'title': '2027'})}\n{body}\n")
    sync_source(source)

    assert list(source.sessions.values_list("native_id", "title", "archived")) == [(untitled.name, "2027", False)]


def test_files_saved_by_an_editor_read_the_same(sample):
    root = sample("crabtalk/typical")
    for path in root.glob("sessions/*/*"):
        text = json.dumps(json.loads(path.read_bytes()), indent=2, sort_keys=True)
        path.write_text(text, encoding="utf-16", newline="\r\n")

    assert FORMAT.find_root(root / "sessions") == root
    assert read_store(FORMAT, root) == (sessions_in("typical"), [])


def test_the_key_value_layout_is_reported_as_unsupported(tmp_path, db):
    append(tmp_path / "store.crmem", b"CRMEM\0\1\0\0\0")

    assert "is not supported" in import_store(tmp_path).problems.get().message


def test_configs_alone_are_a_store_and_other_session_folders_are_not(tmp_path):
    append(tmp_path / "crab/local/settings.toml", '[agents.crab]\nmodel = "m"\n')
    append(tmp_path / "other/config.toml", "[llm]\n")
    append(tmp_path / "other/sessions/a.jsonl", '{"agent": "x"}\n')

    assert find_stores(tmp_path, "crabtalk") == [Store("crabtalk", tmp_path / "crab")]


def test_an_mcp_tool_is_not_said_to_be_something_else(signed_in, sample):
    source = import_store(sample("crabtalk/typical"))
    steps = [step for session in source.sessions.all() for step in session.steps]
    tool = next(step.name for step in steps if step.body.content.facts.get("Called through") == "MCP")

    page = signed_in.get(reverse("tools:calls"), {"tool": tool})

    assert "No MCP server is recorded for it" in page.text


@pytest.mark.django_db
def test_a_question_has_its_answers_and_is_waiting(tmp_path):
    call = {"name": "ask_user", "arguments": json.dumps({"questions": [{"question": "Which?"}]})}
    start, end = timed("", 40_000)
    start["calls"] = [{"id": "call_0", **call}]
    question = said("assistant", None, tool_calls=[{"id": "call_0", "function": call}])
    answer = said("tool", '{"Which?": "SQLite"}', tool_call_id="call_0")
    write_session(tmp_path, said("user", "Go"), question, answer, start, end, DONE)

    session = import_store(tmp_path).sessions.get()

    assert session.steps.get(kind="call").body.content.facts == {"Answers": {"Which?": "SQLite"}}
    assert (session.tool_ms, session.waiting_ms) == (None, 40_000)
