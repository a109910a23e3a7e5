import shutil

import pytest

from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.formats.tinycortex import FORMAT
from apps.stores.formats.tinycortex.layout import EPISODIC
from apps.stores.formats.tinycortex.turns import decode_turn
from apps.stores.records import Status
from tests.support.plans import read_store
from tests.support.stores import append


def write_turn(root, number, body, role="user", header=""):
    path = root / EPISODIC / "s" / f"{number:06}.md"
    path.unlink(missing_ok=True)
    append(
        path, f"---\nsession_id: s\nseq: {number}\ntimestamp_ms: 1700000000000\nrole: {role}\n{header}---\n\n{body}\n"
    )


def steps_of(root):
    return read_store(FORMAT, root)[0]["s"].steps


def test_header_lookalikes_in_a_lesson_or_a_body_are_text(sample):
    sessions, problems = read_store(FORMAT, sample("tinycortex/edges"))

    _, call, reply, lesson, *_ = sessions["web:team/api #4"].steps
    assert call.arguments == {"command": 'type C:\\new\\notes.txt && echo "done: ok"'}
    assert (call.status, call.at, call.duration_ms, call.derived) == (Status.OK, None, 55, False)
    assert (reply.kind, reply.text.split("\n")[:4]) == ("reply", ["---", "title: Changelog", "role: user", "---"])
    assert lesson.text.endswith('sign off\n---\nseq: 99 is only an example, keep "quoted" words')
    assert problems == [
        ("000006.md", "it does not start with a `---` line"),
        ("000007.md", "its header is never closed by a `---` line"),
    ]


def test_a_session_in_two_folders_starts_with_the_older_and_broken_calls_stay_as_text(sample):
    sessions, _ = read_store(FORMAT, sample("tinycortex/edges"))

    prompts = [step.text for step in sessions["slack:C042"].steps if step.kind == "prompt"]
    assert prompts == ["Which queue is backing up?", "Is it drained now?"]
    assert sessions["slack:C042"].facts == {"Dialect": "plain, then JSON"}
    assert (sessions["007"].steps[1].kind, sessions["007"].steps[1].text) == ("context", '[{"name":"shell","argu')


def test_turns_sort_by_number_and_a_reused_number_gets_a_new_key(tmp_path):
    write_turn(tmp_path, 1_000_000, "last")
    write_turn(tmp_path, 999_999, "first")
    first, last = steps_of(tmp_path)

    write_turn(tmp_path, 1_000_000, "another")

    assert (first.text, last.text) == ("first", "last")
    assert [step.key in (first.key, last.key) for step in steps_of(tmp_path)] == [True, False]


def test_a_call_of_another_shape_keeps_what_it_has(tmp_path):
    write_turn(tmp_path, 0, "ok", "assistant", 'tool_calls_json: [{"name":"a","id":"c1"},7]\n')

    call, raw, _ = steps_of(tmp_path)

    assert (call.status, call.duration_ms, call.facts) == (Status.UNKNOWN, None, {"id": "c1"})
    assert raw.text == '[{"name":"a","id":"c1"},7]'


def test_a_header_longer_than_the_first_peek_still_names_its_session(tmp_path):
    write_turn(tmp_path, 0, "ok", "assistant", f'lesson: "{"x" * 9000}\n---\n"\n')

    assert [step.kind for step in steps_of(tmp_path)] == ["reply", "lesson"]


def test_the_first_of_a_key_wins_and_a_bad_quote_is_literal():
    turn, _ = decode_turn(b'---\nrole: "a" b\nrole: user\nseq: x\nnew: 1\n---\n\n\xff\r\n')

    assert (turn.role, turn.seq, turn.timestamp_ms, turn.content) == ('"a" b', 0, None, "\ufffd\r")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_turns_saved_on_windows_read_the_same(sample, encoding):
    root = sample("tinycortex/edges")
    clean = read_store(FORMAT, root)
    for path in root.rglob("*.md"):
        path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")

    assert read_store(FORMAT, root) == clean


def test_a_copied_episodic_folder_is_a_store_and_numbered_notes_are_not(sample, tmp_path):
    copy = shutil.copytree(sample("tinycortex/typical") / EPISODIC, tmp_path / "saved/episodic")
    append(tmp_path / "saved/notes/0001.md", "---\ntitle: A decision\n---\n")

    assert find_stores(tmp_path / "saved") == [Store("tinycortex", copy)]
    assert len(read_store(FORMAT, copy)[0]) == 2


def test_openhumans_workspaces_are_found(tmp_path):
    usual, named = tmp_path / ".openhuman/users/local/workspace", tmp_path / "other/workspace"
    for workspace in (usual, named):
        (workspace / EPISODIC).mkdir(parents=True)

    assert default_stores(tmp_path, {}) == [Store("tinycortex", usual)]
    assert default_stores(tmp_path, {"OPENHUMAN_WORKSPACE": str(named.parent)}) == [Store("tinycortex", named)]
