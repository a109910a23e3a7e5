import json

import pytest

from apps.stores.formats.vtcode.operations import Settings, write_history
from apps.stores.records import ANSWERS
from apps.sync.run import sync_source
from tests.support.readers import read_store
from tests.support.stores import append, import_store

START = 1_788_253_200


def checkpoint(root, number, prompt, conversation, name=""):
    metadata = {"session_id": "s1", "turn_number": number, "created_at": START + 60 * number, "prompt_text": prompt}
    document = {"schema_version": 3, "metadata": metadata, "conversation": conversation, "files": []}
    append(root / ".vtcode/checkpoints" / (name or f"turn_s1_{number}.json"), json.dumps(document))


def turn(prompt):
    return [{"role": "User", "content": prompt}, {"role": "Assistant", "content": f"Did: {prompt}"}]


def called(name, arguments, result):
    call = {"id": "c1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "User", "content": "Go"},
        {"role": "Assistant", "content": "", "tool_calls": [call]},
        {"role": "Tool", "content": json.dumps(result), "tool_call_id": "c1"},
    ]


def steps(root):
    sessions, problems = read_store("vtcode", root)
    assert not problems
    return sessions["s1"].steps


@pytest.mark.django_db
def test_a_prompt_shows_from_its_checkpoint_on_with_its_time_and_only_once(tmp_path):
    checkpoint(tmp_path, 1, "Read @a.py", [])
    source = import_store(tmp_path)
    first = source.sessions.get().steps.get()

    checkpoint(tmp_path, 2, "continue", turn("Read @a.py\nprint(1)"))
    checkpoint(tmp_path, 3, "continue", turn("Read @a.py\nprint(1)") + turn("continue"))
    sync_source(source)

    session = source.sessions.get()
    prompts = [(step.summary, step.at_ms // 1000 - START) for step in session.steps.filter(kind="prompt")]
    assert prompts == [("Read @a.py", 60), ("continue", 120), ("continue", 180)]
    assert (session.steps.first().key, session.step_count, session.tokens) == (first.key, 5, None)


@pytest.mark.parametrize("has_recovery", [True, False])
def test_rewound_turns_stay_undone_and_a_recovery_file_is_no_turn(tmp_path, has_recovery):
    checkpoint(tmp_path, 1, "A", [])
    checkpoint(tmp_path, 2, "B", turn("A"))
    checkpoint(tmp_path, 3, "C", turn("A") + turn("B"))
    if has_recovery:
        checkpoint(tmp_path, 2, None, turn("A") + turn("B") + turn("C"), "turn_recovery_1b2c-77.json")
    checkpoint(tmp_path, 4, "B", turn("A"))
    checkpoint(tmp_path, 5, "D", turn("A") + turn("B"))
    for name in ("branch_s1.json", "rewind-s1.lock", "turn_s1_6.json.tmp", "turn_recovery_9.retired-1"):
        append(tmp_path / ".vtcode/checkpoints" / name, "{")

    read = steps(tmp_path)

    assert [step.text for step in read if not step.undone] == ["A", "Did: A", "B", "Did: B", "D"]
    assert [step.text for step in read if step.undone] == ["B", "Did: B", "C", "Did: C"][: 3 + has_recovery]


def test_an_edit_has_the_time_of_its_own_turn(tmp_path):
    checkpoint(tmp_path, 1, "Go", [])
    checkpoint(tmp_path, 50, "Much later", called("write_file", {"path": "a.py", "content": "1"}, {"success": True}))

    edit = steps(tmp_path)[1]

    assert (edit.at, edit.facts["Time"]) == ((START + 60) * 1000, "When its turn began")


@pytest.mark.parametrize(
    ("name", "result", "status"),
    [
        ("exec_command", {"error": {"message": "Tool 'exec_command' execution denied by policy"}}, "denied"),
        ("exec_command", {"error": "Tool 'exec_command' execution cancelled"}, "interrupted"),
        ("exec_command", {"output": "Tool permission denied", "exit_code": 1}, "failed"),
        ("request_user_input", {"cancelled": True}, "denied"),
    ],
)
def test_a_refused_or_cancelled_call_has_not_failed(tmp_path, name, result, status):
    checkpoint(tmp_path, 1, "Next", called(name, {}, result))

    assert steps(tmp_path)[1].status == status


def test_a_question_has_its_answers(tmp_path):
    asked = {"questions": [{"id": "db", "question": "Which?"}]}
    answered = {"answers": {"db": {"selected": ["SQLite"], "other": "for now"}}}
    checkpoint(tmp_path, 1, "Next", called("request_user_input", asked, answered))

    assert steps(tmp_path)[1].facts[ANSWERS] == {"Which?": ["SQLite", "for now"]}


def test_writing_a_snapshot_leaves_the_checkpoints_alone(tmp_path):
    checkpoint(tmp_path, 1, "A", [])
    checkpoint(tmp_path, 2, "B", turn("A"))

    plan = write_history(tmp_path, "s1", [], 0, "checkpoint", settings=Settings(max_files_per_session=1))

    assert [change.path.rpartition("/")[0] for change in plan.changes] == [".vtcode/history"]
