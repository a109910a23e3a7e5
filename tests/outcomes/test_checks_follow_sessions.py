import json

from apps.outcomes.jobs import refresh_outcomes
from apps.outcomes.models import Check, Outcome
from apps.purge.removal import purge_session
from apps.sessions.models import Session
from apps.sync.run import run_jobs_after_sync, sync_source
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import FAILING, PASSING, REFUSAL, checks_of, edit, outcome_of, run
from tests.support.samples import CASES
from tests.support.stores import append, import_store
from tests.support.subagents import Subagent

STARTED = "Command running in background with ID: b7c1d2e. Output is being written to: /tmp/tasks/b7c1d2e.output"


def test_a_refused_call_is_no_check_and_an_unanswered_one_is_unknown_until_it_returns(api, store, synced):
    story = run(Transcript(store).prompt("Test it"), "pytest", REFUSAL + "no", failed=True)
    run(story, "pytest | tail", None, call_id="slow")
    assert checks_of(api, synced()) == [("test", None)]

    story.result("slow", FAILING)

    assert checks_of(api, synced()) == [("test", False)]
    assert Check.objects.count() == 1


def test_a_new_turn_leaves_the_earlier_checks_rows_alone(store, synced):
    story = run(Transcript(store).prompt("Test it"), "pytest", PASSING).reply("Good")
    synced()
    first = Check.objects.get()

    run(story.prompt("Lint it"), "ruff check", "All checks passed!")
    synced()

    assert Check.objects.count() == 2
    assert Check.objects.get(kind="test") == first


def test_the_summary_does_not_wait_for_the_job(api, store, synced):
    story = run(Transcript(store).prompt("Test it"), "pytest | tail", FAILING)
    session = synced()
    run(story, "pytest", PASSING)
    sync_source(session.source)

    assert checks_of(api, session) == [("test", False), ("test", True)]


def test_a_run_in_the_background_gets_the_result_that_a_later_step_reads(api, store, synced):
    story = run(Transcript(store).prompt("Test it"), "pytest | tail", STARTED)
    story.call("TaskOutput", {"task_id": "other"}, f"<exit_code>0</exit_code>\n<output>\n{PASSING}\n</output>")
    assert outcome_of(api, synced())["tests"] == "unknown"

    story.call("TaskOutput", {"task_id": "b7c1d2e"}, f"<exit_code>0</exit_code>\n<output>\n{FAILING}\n</output>")

    assert outcome_of(api, synced())["tests"] == "failed"


def test_a_notice_gives_the_exit_code_of_a_run_in_the_background(api, store, synced):
    story = run(Transcript(store).prompt("Test it"), "npm test", STARTED)
    synced()
    summary = '<summary>Background command "Test" completed (exit code 0)</summary>'
    story.prompt(f"<task-notification>\n<task-id>b7c1d2e</task-id>\n{summary}\n</task-notification>")

    assert outcome_of(api, synced())["tests"] == "passed"


def test_only_an_edit_to_the_project_outdates_a_check(api, store, synced):
    story = edit(Transcript(store).prompt("Fix it"))
    assert outcome_of(api, synced())["unchecked"]

    edit(run(story, "pytest", PASSING), "/tmp/message.txt")
    outcome = outcome_of(api, synced())
    assert (outcome["unchecked"], outcome["edited_after_check"]) == (False, False)

    edit(story)
    assert outcome_of(api, synced())["edited_after_check"]


def test_tests_that_pass_answer_a_compilers_failed_build_and_no_other(api, store, synced):
    story = run(Transcript(store).prompt("Fix it"), "go build ./...", "a.go:1:1: undefined: x", failed=True)
    run(story, "go test ./...")
    assert not outcome_of(api, synced())["checks_failing"]

    run(run(story, "npm run build", "Boom", failed=True), "npm test")
    assert outcome_of(api, synced())["checks_failing"]


def test_a_subagents_work_counts_under_the_prompt_that_launched_it_until_it_is_purged(api, admin, store, synced):
    story = run(Transcript(store).prompt("Test it"), "pytest", PASSING).prompt("Now delegate")
    story.call("Agent", {"prompt": "Fix it"}, None, call_id="task")
    synced()
    run(edit(Subagent(story).prompt("Fix it")), "pytest | tail", FAILING)
    session = synced()
    child = session.children.get()

    summary = api.get(f"/sessions/{session.pk}/summary")
    assert [(check["prompt"], check["session_id"]) for check in summary["checks"]] == [(1, session.pk), (2, child.pk)]
    assert [file["path"] for file in summary["prompts"][1]["files"]] == ["tax.py"]
    assert outcome_of(api, session)["tests"] == "failed"

    purge_session(child, by=admin)
    refresh_outcomes.drain()
    assert outcome_of(api, session)["tests"] == "passed"

    purge_session(session, by=admin)
    assert (Check.objects.count(), Outcome.objects.count()) == (0, 0)


def test_a_subagents_commit_and_pull_request_are_the_sessions(api, store, synced):
    story = Transcript(store).prompt("Ship it").call("Agent", {"prompt": "Ship it"}, None, call_id="task")
    subagent = run(Subagent(story).prompt("Ship it"), "git commit -am Ship", "[fix 1a2b3c4] Ship\n 1 file changed")
    run(subagent, "gh pr create --fill", "https://github.com/acme/shop/pull/7")
    session = synced()

    summary = api.get(f"/sessions/{session.pk}/summary")
    assert [(each["sha"], each["prompt"]) for each in summary["commits"]] == [("1a2b3c4", 1)]
    assert [each["number"] for each in summary["pull_requests"]] == [7]
    [listed] = api.items("/sessions", committed="true")
    assert (listed["outcome"]["commits"], listed["outcome"]["pull_requests"]) == (1, 1)


def test_a_command_that_is_polled_fails_as_soon_as_a_poll_shows_it(api, db, tmp_path):
    def exchange(call_id, name, arguments, printed):
        output = f"Wall time: 1 seconds\nProcess running with session ID 4242\nOutput:\n{printed}"
        yield {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
        yield {"type": "function_call_output", "call_id": call_id, "output": output}

    path = tmp_path / "codex/sessions/2026/09/01/rollout-2026-09-01T09-00-00-s1.jsonl"

    def write(kind, *payloads):
        for payload in payloads:
            append(path, json.dumps({"timestamp": "2026-09-01T09:00:00Z", "type": kind, "payload": payload}) + "\n")

    write("session_meta", {"id": "s1", "cwd": "/home/dev/shop"})
    write("response_item", *exchange("c1", "exec_command", {"cmd": "go test ./..."}, "ok  \tshop/cart\t0.1s\n"))
    source = import_store(tmp_path / "codex", "codex", visibility="team")
    run_jobs_after_sync()
    assert checks_of(api, source.sessions.get()) == [("test", None)]

    write("response_item", *exchange("c2", "write_stdin", {"session_id": 4242}, "FAIL\tshop/tax\t0.1s\n"))
    sync_source(source)
    run_jobs_after_sync()
    assert checks_of(api, source.sessions.get()) == [("test", False)]


def test_every_formats_sessions_have_a_summary(api, signed_in, sample):
    first_cases = {case.partition("/")[0]: case for case in reversed(CASES)}
    for kind, case in first_cases.items():
        import_store(sample(case), kind, visibility="team")
    run_jobs_after_sync()

    for source in {session.source for session in Session.objects.all()}:
        session = source.sessions.order_by("-step_count")[0]
        assert signed_in.get(f"/sessions/{session.pk}/summary/").status_code == 200
        numbers = [prompt["number"] for prompt in api.get(f"/sessions/{session.pk}/summary")["prompts"]]
        assert numbers == sorted(set(numbers))
        corrections = outcome_of(api, session)["corrections"]
        assert (corrections is None) == (not source.format.records_errors and not corrections)
