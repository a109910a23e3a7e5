import json

import pytest

from apps.stores.reading import resuming
from apps.stores.records import ANSWERS
from apps.sync.run import sync_source
from tests.formats.codex.writer import Rollout
from tests.support.readers import read_store
from tests.support.stores import append, import_store, snapshot

pytestmark = pytest.mark.django_db

ESCALATED = {"cmd": "git push", "sandbox_permissions": "require_escalated"}
NOT_STARTED = "exec_command failed for `/bin/sh -c 'rm -r x'`: "


@pytest.fixture
def rollout(tmp_path):
    return Rollout(tmp_path).turn("u1", "Go")


def steps(root, kind):
    sessions, _ = read_store("codex", root)
    return [step for step in sessions["t1"].steps if step.kind == kind]


def exited(code, seconds=0.5, text=""):
    return f"Chunk ID: a1\nWall time: {seconds:.4f} seconds\nProcess exited with code {code}\nOutput:\n{text}"


def running(text=""):
    return f"Chunk ID: a1\nWall time: 1.0000 seconds\nProcess running with session ID 7\nOutput:\n{text}"


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ("exec command rejected by user", "denied"),
        ("user rejected MCP tool call", "denied"),
        ('Wall time: 0.1 seconds\nOutput:\n[{"type":"text","text":"user cancelled MCP tool call"}]', "denied"),
        ("patch rejected: writing outside of the project; rejected by user approval settings", "denied"),
        ("Command blocked by PreToolUse hook: no. Command: rm -r x", "denied"),
        (NOT_STARTED + 'CreateProcess { message: "Rejected(\\"blocked by policy\\")" }', "denied"),
        (f'Script failed\nWall time 0.1 seconds\nOutput:\nScript error:\n{NOT_STARTED}Rejected("no")', "denied"),
        (NOT_STARTED + 'CreateProcess { message: "No such file" }', "failed"),
        ("failed to parse function arguments: missing field `cmd`", "failed"),
        ("collab spawn failed: agent thread limit reached", "failed"),
        ("Command: sh -c 'cat <<E\nOutput:\nE'\n" + exited(2), "failed"),
        ("Wall time: 1.0 seconds\naborted by user", "interrupted"),
        ("aborted", "cancelled"),
        (exited(0, text="exec command rejected by user"), "ok"),
        (exited(0, text="Script failed"), "ok"),
        (running(), "unknown"),
    ],
)
def test_an_output_tells_how_a_call_ended(tmp_path, rollout, output, status):
    rollout.call("c1").output("c1", output)

    assert [call.status for call in steps(tmp_path, "call")] == [status]


def test_a_command_that_the_sandbox_stopped_shows_what_it_printed(tmp_path, rollout):
    inner = 'Denied { output: { exit_code: 128, aggregated_output: StreamOutput { text: "no \\"lock\\"\\n" } } }'
    rollout.call("c1").output("c1", f"{NOT_STARTED}CreateProcess {{ message: {json.dumps(inner)} }}")

    [call] = steps(tmp_path, "call")

    assert (call.status, call.output, call.facts) == ("failed", 'no "lock"\n', {"Exit code": 128})


def test_a_declined_call_has_not_failed_whatever_its_exit_code(tmp_path, rollout):
    rollout.call("c1").event("exec_command_end", call_id="c1", status="declined", exit_code=-1).output("c1", "No.")

    session = import_store(tmp_path).sessions.get()

    assert (session.tool_errors, session.tool_denials) == (0, 1)


@pytest.mark.parametrize(("seconds", "status"), [(60, "denied"), (2, "interrupted")])
def test_interrupting_a_command_that_never_started_refuses_it(tmp_path, rollout, seconds, status):
    rollout.call("c1", arguments=ESCALATED).wait(seconds).output("c1", "aborted by user after 1.0s")
    rollout.event("turn_aborted").turn("u2", "Open a pull request instead").reply("Opened", 5).turn("u3", "Thanks")

    assert [call.status for call in steps(tmp_path, "call")] == [status]
    assert [prompt.correction for prompt in steps(tmp_path, "prompt")] == [False, True, False]


def test_the_wait_for_approval_belongs_to_the_call_that_asked(tmp_path, rollout):
    rollout.call("c1").call("c2", arguments=ESCALATED).wait(600)
    rollout.output("c1", exited(0, 1)).output("c2", exited(0, 2))

    assert [(call.waiting_ms, call.duration_ms) for call in steps(tmp_path, "call")] == [(None, 1000), (599_000, 2000)]


def test_a_slow_call_beside_a_quick_one_is_not_waiting(tmp_path, rollout):
    rollout.call("c1").call("c2").wait(28).output("c1", exited(0, 0.1)).output("c2", exited(0, 30))

    assert import_store(tmp_path).sessions.get().waiting_ms == 0


def test_a_microsecond_is_no_measurement(tmp_path, rollout):
    rollout.call("c1").event("exec_command_end", call_id="c1", exit_code=0, duration={"secs": 0, "nanos": 3000})
    rollout.output("c1", exited(0, 0))

    assert import_store(tmp_path).sessions.get().tool_ms is None


def slow_command(rollout, *, typed="", code=1):
    rollout.call("c1", arguments={"cmd": "make test"}).count(1).output("c1", running("one\n"))
    rollout.call("c2", "write_stdin", {"session_id": 7}).count(2).output("c2", running("two\n"))
    rollout.call("c3", "write_stdin", {"session_id": 7, "chars": typed}).count(3)
    rollout.event("exec_command_end", call_id="c1", exit_code=code, duration={"secs": 9})
    return rollout.output("c3", exited(code, text="three\n"))


def test_a_command_that_the_agent_waited_for_fails_once_and_takes_its_time_once(tmp_path, rollout):
    slow_command(rollout)

    calls = steps(tmp_path, "call")

    assert [(call.status, call.duration_ms) for call in calls] == [("failed", 9000), ("ok", None), ("ok", None)]
    assert (calls[0].output, calls[0].facts["Exit code"]) == ("one\ntwo\nthree\n", 1)


def test_a_call_that_asks_for_more_output_is_shown_by_its_command(tmp_path, rollout):
    slow_command(rollout)

    assert import_store(tmp_path).sessions.get().steps.last().summary == "Waits for make test"


def test_a_server_that_the_agent_stops_has_neither_failed_nor_a_time(tmp_path, rollout):
    slow_command(rollout, typed="\x03")

    server = steps(tmp_path, "call")[0]

    assert (server.status, server.duration_ms) == ("cancelled", None)


def test_a_command_left_in_the_background_has_an_outcome_and_no_time(tmp_path, rollout):
    rollout.call("c1").output("c1", running()).reply("Started", 5).wait(3600)
    rollout.event("exec_command_end", call_id="c1", exit_code=2, duration={"secs": 3600}, aggregated_output="Broke")

    [call] = steps(tmp_path, "call")

    assert (call.status, call.duration_ms, call.output) == ("failed", None, "Broke")


def test_a_question_has_its_answers_and_is_waiting(tmp_path, rollout):
    question = {"id": "db", "question": "Which database?", "options": [{"label": "SQLite"}]}
    rollout.call("c1", "request_user_input", {"questions": [question]}).wait(59)
    rollout.output("c1", json.dumps({"answers": {"db": {"answers": ["SQLite", "user_note: for now"]}}}))

    session = import_store(tmp_path).sessions.get()

    assert steps(tmp_path, "call")[0].facts == {ANSWERS: {"Which database?": ["SQLite", "for now"]}}
    assert (session.tool_ms, session.waiting_ms) == (None, 60_000)


def test_a_sync_after_every_line_gives_the_same_meanings(tmp_path, monkeypatch):
    monkeypatch.setattr(resuming, "MIN_STEPS", 0)
    rollout = Rollout(tmp_path / "whole").event("thread_settings_applied", thread_settings={"service_tier": "flex"})
    slow_command(rollout.turn("u1", "Test")).call("c4").count(4).output("c4", running()).reply("Serving", 5)
    rollout.turn("u2", "Push").call("c5", arguments=ESCALATED).count(6).wait(60).output("c5", "aborted by user")
    rollout.turn("u3", "No, stop it").call("c6", "write_stdin", {"session_id": 7, "chars": "\x03"}).count(7)
    rollout.output("c6", exited(130)).line("turn_context", turn_id="u3").count(8).says("assistant", "Stopped")
    path = tmp_path / "growing" / rollout.path.relative_to(tmp_path / "whole")
    first, *rest = rollout.path.read_bytes().splitlines(keepends=True)
    append(path, first)
    source = import_store(tmp_path / "growing")

    for line in rest:
        append(path, line)
        sync_source(source)

    assert snapshot(source) == snapshot(import_store(tmp_path / "whole"))


def test_a_subagents_report_is_its_own_words(rollout, tmp_path):
    notification = json.dumps({"agent_path": "t2", "status": {"completed": "Findings\n\n1. No test"}})
    rollout.says("user", f"<subagent_notification>\n{notification}\n</subagent_notification>")

    assert [step.text for step in steps(tmp_path, "context")] == ["Findings\n\n1. No test"]
