import json

import pytest

from apps.stores.records import ANSWERS
from apps.stores.timing import with_waiting_apart
from tests.formats.gemini_cli.test_reading import HEADER, answer, call, user, write
from tests.support.readers import read_store

CANCELLED = "[Operation Cancelled] Reason: "
SUMMARY = user("s", "<state_snapshot>Carts</state_snapshot>")
ACKNOWLEDGEMENT = {"id": "k", "type": "gemini", "content": "Got it. Thanks for the additional context!"}
COMPRESSED = [SUMMARY, ACKNOWLEDGEMENT, user("copy", "Two")]
LATER = "2026-09-01T09:01:01Z"


def read(root):
    sessions, _ = read_store("gemini-cli", root)
    return sessions["s1"]


@pytest.mark.parametrize(
    ("name", "recorded", "output", "status"),
    [
        ("replace", "cancelled", f"{CANCELLED}User denied execution.", "denied"),
        ("replace", "cancelled", f"{CANCELLED}User cancelled operation", "cancelled"),
        ("replace", "cancelled", "[Operation Cancelled] User cancelled tool execution.", "interrupted"),
        ("replace", "error", "Tool execution denied by policy.", "denied"),
        ("replace", "error", "Tool execution blocked: not on Fridays", "denied"),
        ("read_file", "success", "Tool execution denied by policy.", "ok"),
        ("read_file", "success", "Plan rejected.", "ok"),
        ("ask_user", "success", "User dismissed ask_user dialog without answering.", "denied"),
        ("run_shell_command", "success", "Command moved to background (PID: 7).", "unknown"),
        ("run_shell_command", "success", "Command was automatically cancelled because it exceeded", "failed"),
    ],
)
def test_status_and_output_together_tell_how_a_call_ended(tmp_path, name, recorded, output, status):
    write(tmp_path, HEADER, answer("a1", "", call("c1", name, output, status=recorded)))

    assert [step.status for step in read(tmp_path).steps] == [status]


def test_the_words_that_reject_a_plan_are_a_correction(tmp_path):
    output = "Plan rejected. User feedback: Keep the old path\n\nThe plan is stored at: /p.md"
    write(tmp_path, HEADER, answer("a1", "", call("c1", "exit_plan_mode", output)))

    plan, words = read(tmp_path).steps

    assert (plan.status, words.kind, words.text, words.correction) == ("denied", "prompt", "Keep the old path", True)


def test_a_question_has_its_answers_and_its_time_is_no_other_calls(tmp_path):
    asked = {"questions": [{"question": "Which?"}]}
    question = call("c1", "ask_user", json.dumps({"answers": {"0": "SQLite"}}), args=asked)
    write(tmp_path, HEADER, answer("a1", "", question, call("c2", "read_file", "text")))

    question, beside = map(with_waiting_apart, read(tmp_path).steps)

    assert (question.facts, question.waiting_ms, beside.duration_ms) == ({ANSWERS: {"Which?": "SQLite"}}, 2000, None)


def test_a_read_beside_a_slow_command_has_not_waited(tmp_path):
    calls = [call("c1", "read_file", "", timestamp=LATER), call("c2", "run_shell_command", "", timestamp=LATER)]
    write(tmp_path, HEADER, answer("a1", "", *calls))

    steps = map(with_waiting_apart, read(tmp_path).steps)

    assert [(step.waiting_ms, step.duration_ms) for step in steps] == [(None, None), (None, 60_000)]


@pytest.mark.parametrize(
    ("text", "kind", "shown"),
    [
        ("/git:commit now", "command", "/git:commit now"),
        ("/srv/a.py fails", "prompt", "/srv/a.py fails"),
        ("/tmp is full", "prompt", "/tmp is full"),
        ("// why is this here?", "prompt", "// why is this here?"),
        ("System: Please continue.", "context", "System: Please continue."),
        ("User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal", "prompt", "Use tabs"),
        (
            "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\n\n```",
            "command",
            "! ls",
        ),
    ],
)
def test_a_user_message_is_what_the_person_did(tmp_path, text, kind, shown):
    write(tmp_path, HEADER, user("u1", text))

    step = read(tmp_path).steps[0]

    assert (step.kind, step.text) == (kind, shown)


@pytest.mark.parametrize(
    "changes",
    [
        [{"$set": {"messages": COMPRESSED}}],
        [{"$set": {"messages": COMPRESSED}}, {"$set": {"messages": COMPRESSED}}],
        [*COMPRESSED, {"$patch": {"removeIds": ["u1", "a1", "u2"]}}],
    ],
)
def test_compressing_undoes_nothing_and_counts_nothing_twice(tmp_path, changes):
    rewound = [user("u0", "Oops"), {"$rewindTo": "u0"}]
    write(tmp_path, HEADER, *rewound, user("u1", "One"), answer("a1", "A"), user("u2", "Two"), *changes)
    write(tmp_path, user("u3", "Two"))

    steps = read(tmp_path).steps

    assert [step.key for step in steps if step.undone] == ["u0"]
    assert [step.kind for step in steps[4:]] == ["compaction", "context", "context", "prompt"]


def test_chats_that_share_an_id_are_one_session_with_the_subagents_inside(tmp_path):
    def chat(name, second, *messages):
        start = {"startTime": f"2026-09-01T09:00:{second:02}Z"}
        write(tmp_path, HEADER | start | {"messages": messages}, name=f"session-{name}.json")

    chat("main", 0, user("u1", "Go"), answer("a1", "Done") | {"timestamp": "2026-09-01T09:00:20Z"})
    chat("subagent", 5, user("u2", "Look", timestamp="2026-09-01T09:00:05Z"))
    chat("continued", 30, user("u1", "Go"), user("u3", "More", timestamp=LATER))

    steps = [(step.kind, step.text, step.depth) for step in read(tmp_path).steps]

    assert steps == [("prompt", "Go", 0), ("task", "Look", 1), ("reply", "Done", 0), ("prompt", "More", 0)]
