from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from apps.lib.errors import Conflict, Invalid
from apps.stores.discovery import Store, find_stores
from apps.stores.editing.conversation import Call, Message, losses
from apps.stores.formats.tinycortex import FORMAT, copying
from apps.stores.formats.tinycortex.layout import EPISODIC
from apps.stores.formats.tinycortex.operations import record_turns, session_entries
from apps.stores.formats.tinycortex.turns import Dialect, Turn, decode_turn, encode_turn
from tests.support.plans import awkward_text, carry_out, files_in, read_store

PLAIN = "web:team/api #4"


def record_turn(root, turn):
    plan = record_turns(root, turn.session_id, [turn])
    return plan._replace(result=plan.result[0])


def turn(session_id, **fields):
    return Turn(**{"session_id": session_id, "role": "user", "content": "hi", "timestamp_ms": 5, **fields})


@pytest.fixture
def root(sample):
    return sample("tinycortex/edges")


def test_an_empty_folder_becomes_a_store_and_a_new_session_uses_the_json_dialect(tmp_path):
    (tmp_path / FORMAT.writing.new_store_folders[0]).mkdir(parents=True)
    assert find_stores(tmp_path) == [Store("tinycortex", tmp_path)]

    recorded = carry_out(tmp_path, record_turn(tmp_path, turn("slack:C042", seq=9, lesson="é\nb")))

    header = 'session_id: "slack:C042"\nseq: 0\ntimestamp_ms: 5\nrole: "user"\ncost_microdollars: 0\nlesson: "é\\nb"'
    assert recorded.seq == 0
    assert files_in(tmp_path / EPISODIC) == {
        "slack_C042-529b300aa684/000000.md": f"---\n{header}\n---\n\nhi\n".encode()
    }


@pytest.mark.parametrize(
    ("session_id", "path", "role_line"),
    [
        (PLAIN, "web_team_api__4/000006.md", b"role: user"),
        ("slack:C042", "slack_C042-529b300aa684/000002.md", b'role: "user"'),
        ("gaps", "gaps/000008.md", b'role: "user"'),
    ],
)
def test_a_session_continues_after_the_highest_number_in_its_newest_dialect(root, session_id, path, role_line):
    [change] = record_turn(root, turn(session_id)).changes

    assert (change.path, change.before) == (f"{EPISODIC}/{path}", None)
    assert role_line in change.after.split(b"\n")


def test_a_plain_lesson_keeps_raw_newlines_unless_they_could_forge_the_header(root):
    def written(lesson):
        return record_turn(root, turn(PLAIN, lesson=lesson)).changes[0].after

    assert b'lesson: "one\ntwo"\n---' in written("one\ntwo")
    assert b'lesson: "one\\nrole: system"\n---' in written("one\nrole: system")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("session_id", ""),
        ("session_id", "名" * 90),
        ("role", "user\nseq: 1"),
        ("content", "\udc00"),
        ("cost_microdollars", -1),
        ("timestamp_ms", 2**63),
    ],
)
def test_bad_input_names_its_field(root, field, value):
    with pytest.raises(Invalid) as refusal:
        record_turn(root, replace(turn(PLAIN), **{field: value}))
    assert refusal.value.field == field.replace("session_id", "native_id")


def test_entries_are_the_sessions_own_from_both_folders(root):
    assert [each.seq for each in session_entries(root, "slack:C042")] == [0, 1, 0, 1]
    assert [each.seq for each in session_entries(root, "web?team/api #4")] == [4, 5]
    assert [each.seq for each in session_entries(root, "gaps")] == [0, 1, 4, 5]
    assert session_entries(root, "..") == []


def test_twenty_writers_to_one_session_lose_nothing(tmp_path):
    def write(number):
        while True:
            with suppress(Conflict):
                return carry_out(tmp_path, record_turn(tmp_path, turn("busy", content=str(number))))

    with ThreadPoolExecutor(20) as pool:
        recorded = sorted(pool.map(write, range(20)), key=lambda each: each.seq)

    assert [each.seq for each in recorded] == list(range(20))
    assert session_entries(tmp_path, "busy") == recorded


def test_writing_the_samples_turns_again_reproduces_their_bytes(sample):
    root = sample("tinycortex/typical")
    before = files_in(root)
    turns = [each for name in ("thread-5d1e8c42", "thread-a97f03b6") for each in session_entries(root, name)]
    for path in root.rglob("*.md"):
        if path.parts[-2:] != ("thread-5d1e8c42", "000000.md"):  # It is what makes that session a plain one.
            path.unlink()

    for each in turns[1:]:
        carry_out(root, record_turn(root, each))

    assert files_in(root) == before


def test_a_conversation_is_saved_in_order_after_saying_what_is_lost(tmp_path):
    calls = [Call("shell", {"command": "make"}, "no", failed=True, duration_ms=7), Call("read")]
    messages = [Message("user", "Build", at=9), Message("assistant", "Trying", calls), Message("assistant", "Failed")]

    recorded = carry_out(tmp_path, copying.save_conversation(tmp_path, "copy", "Title", messages))

    steps = read_store(FORMAT, tmp_path)[0]["copy"].steps
    assert [step.text or step.name for step in steps] == ["Build", "Trying", "shell", "read", "Failed"]
    assert recorded[2].tool_calls_json == (
        '[{"name":"shell","arguments":{"command":"make"},"success":false,"output_summary":"shell: failed (error)",'
        '"duration_ms":7},{"name":"read","arguments":null}]'
    )
    assert losses(messages, copying.LACKS) == ["The output of tool calls", "The title", "Models and tokens"]
    with pytest.raises(Conflict):
        copying.save_conversation(tmp_path, "copy", "Title", messages)


@given(content=awkward_text, lesson=st.none() | awkward_text, calls=st.none() | awkward_text)
@pytest.mark.parametrize("dialect", Dialect)
def test_both_dialects_hold_any_text_but_a_last_newline(dialect, content, lesson, calls):
    written = turn(PLAIN, content=content, lesson=lesson, tool_calls_json=calls)

    assert decode_turn(encode_turn(written, dialect)) == (replace(written, content=content.removesuffix("\n")), dialect)


@given(session_id=awkward_text.filter(bool), role=awkward_text.filter(bool), content=awkward_text.map(str.rstrip))
def test_write_then_read_is_the_identity(tmp_path_factory, session_id, role, content):
    root = tmp_path_factory.mktemp("turns")
    written = turn(session_id, role=role, content=content)

    carry_out(root, record_turn(root, written))

    assert session_entries(root, session_id) == [written]
    assert list(read_store(FORMAT, root)[0]) == [session_id]
