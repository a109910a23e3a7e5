import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.lib.errors import Conflict, Invalid
from apps.lib.writing import apply
from apps.stores.discovery import Store, find_stores
from apps.stores.editing.conversation import Call, Message, losses
from apps.stores.formats.vtcode import FORMAT, copying, operations
from apps.stores.formats.vtcode.flattening import HistoryMessage, messages_to_history_messages, rfc3339
from apps.stores.formats.vtcode.operations import Settings
from tests.support.readers import read_store
from tests.support.samples import sample_path

AT = "2026-08-11T09:41:27.318Z"
AWKWARD = st.lists(st.sampled_from(["\n", "---", '"', "/", "..", "]", "[", "é", "日", "\u2028", "*"]), min_size=1)
TEXT = AWKWARD.map("".join) | st.text(st.characters(codec="utf-8", min_codepoint=32), min_size=1)
EXCHANGE = [
    {"role": "User", "content": "Run the tests."},
    {"role": "Assistant", "tool_calls": [{"id": "c1", "function": {"name": "run", "arguments": '{"cmd":"é"}'}}]},
    {"role": "Tool", "content": "ok", "tool_call_id": "c1"},
]


def write(root, session_id="s", messages=EXCHANGE, turn_number=3, **options):
    lines = messages_to_history_messages(messages, timestamp=AT)
    written = operations.write_history(root, session_id, lines, turn_number, "compaction", **options)
    apply(root, written.changes)
    return written.result


def test_a_snapshot_has_the_bytes_and_the_name_that_vt_code_gives_it(tmp_path):
    written = write(tmp_path, "a/b é", modified_files=["a.py"], written_at=AT)

    assert written.path == ".vtcode/history/a_b_é_0003_20260811T094127Z.jsonl"
    assert (tmp_path / written.path).read_text(encoding="utf-8").replace(AT, "T").split("\n") == [
        '{"_type":"metadata","_metadata":{"session_id":"a/b é","turn_number":3,"reason":"compaction",'
        '"message_count":3,"modified_files":["a.py"],"executed_commands":[],"written_at":"T"}}',
        '{"turn":0,"role":"user","content":"Run the tests.","timestamp":"T"}',
        r'{"turn":1,"role":"assistant","content":"[Tool call: run with args: {\"cmd\":\"é\"}]","timestamp":"T"}',
        '{"turn":2,"role":"tool","content":"[Tool response from run: ok]","tool_call_id":"c1","tool_name":"run",'
        '"timestamp":"T"}',
        "",
    ]


def test_writing_the_typical_records_again_reproduces_their_files(tmp_path):
    root = sample_path("vtcode/typical/store")
    for original in root.rglob("*.jsonl"):
        first, *lines = map(json.loads, original.read_bytes().splitlines())
        metadata = {name: value for name, value in first["_metadata"].items() if name != "message_count"}
        written = operations.write_history(tmp_path, messages=[HistoryMessage(**line) for line in lines], **metadata)

        assert [(root / change.path, change.after) for change in written.changes] == [(original, original.read_bytes())]


def test_flattening():
    parts = [{"text": "See"}, {"type": "image"}, {"type": "file", "file_id": "f1", "file_url": "u"}, {"type": "file"}]
    calls = [{"id": "none"}, {"id": "c", "function": {"name": "ls", "arguments": "raw"}}]
    lines = messages_to_history_messages(
        [
            {"role": "user", "content": parts, "reasoning": "  "},
            {"role": "assistant", "content": "Hm", "reasoning": " why \n", "tool_calls": calls},
            {"role": "tool", "content": "a", "tool_call_id": "c", "origin_tool": "list"},
            {"role": "tool", "content": "b", "tool_call_id": "unknown"},
        ],
        start_turn=5,
    )

    assert [(line.turn, line.content, line.tool_name) for line in lines] == [
        (5, "See\n[Image]\n[File: f1]\n[File]", None),
        (6, "Hm\n[Reasoning: why]\n[Tool call: ls with args: raw]", None),
        (7, "[Tool response from list: a]", "ls"),
        (8, "[Tool response from tool: b]", None),
    ]


@pytest.mark.parametrize(("nanoseconds", "end"), [(0, "01Z"), (10**8, "01.100Z"), (1000, "01.000001Z"), (1, "001Z")])
def test_times_have_no_more_decimals_than_they_need(nanoseconds, end):
    assert rfc3339(10**9 + nanoseconds).endswith(end)


def test_retention_goes_by_the_whole_id_and_by_time(tmp_path):
    ours, theirs = "x" * 32 + "-1", "x" * 32 + "-10"
    other = write(tmp_path, theirs, turn_number=1, written_at="2026-01-01T00:00:00Z")
    options = {"settings": Settings(max_files_per_session=2)}
    first, second, third = (
        write(tmp_path, ours, turn_number=number, written_at=f"2026-02-0{day}T00:00:00Z", **options)
        for day, number in enumerate([9, 5, 2], 1)
    )

    assert third.expired == [first.path]
    assert set(tmp_path.rglob("*.jsonl")) == {tmp_path / each.path for each in (other, second, third)}


def test_a_snapshot_in_the_same_second_replaces_nothing(tmp_path):
    paths = {write(tmp_path, written_at=AT).path for _ in range(2)}

    assert len(paths) == len(list(tmp_path.rglob("*.jsonl"))) == 2


def test_the_settings_are_honoured(tmp_path):
    written = write(tmp_path, settings=Settings(include_tool_results=False))

    assert written.metadata.message_count == 2
    assert b"Tool response" not in (tmp_path / written.path).read_bytes()
    with pytest.raises(Conflict, match="History persistence is disabled"):
        write(tmp_path, settings=Settings(enabled=False))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"session_id": ""}, "native_id"),
        ({"turn_number": -1}, "turn_number"),
        ({"written_at": "2026-13-01T00:00:00Z"}, "written_at"),
        ({"settings": Settings(max_files_per_session=0)}, "max_files_per_session"),
        ({"messages": [{"role": "robot"}]}, "messages.0.role"),
        ({"messages": [{"content": "x"}]}, "messages.0.role"),
        ({"messages": [{"role": "user", "content": "\ud800"}]}, "messages.0.content"),
        ({"messages": [{"role": "user", "content": [{"type": "audio"}]}]}, "messages.0.content.0"),
    ],
)
def test_bad_input_names_its_field(options, field, tmp_path):
    with pytest.raises(Invalid) as refusal:
        write(tmp_path, **options)

    assert (refusal.value.field, list(tmp_path.iterdir())) == (field, [])


def test_the_summary_points_to_its_file():
    assert operations.format_summary_with_reference("Done.", "a.jsonl") == (
        "Done.\n\nFull conversation history saved to: a.jsonl\n"
        "Use `exec_command.cmd` with `rg`, `sed`, or `cat` to inspect specific details if needed."
    )


def test_the_folders_of_a_new_store_are_recognised(tmp_path):
    for name in FORMAT.writing.new_store_folders:
        (tmp_path / name).mkdir(parents=True)

    assert find_stores(tmp_path) == [Store("vtcode", tmp_path)]


@settings(max_examples=40)
@given(TEXT, TEXT, TEXT)
def test_a_saved_conversation_is_read_back(session_id, text, output):
    calls = [Call("run", {"cmd": output}), Call("run", {"cmd": text}, f"={output}"), Call("ls", "raw")]
    messages = [Message("user", text), Message("assistant", output, calls, thinking=f"a{text}z")]
    with tempfile.TemporaryDirectory() as folder:
        apply(Path(folder), copying.save_conversation(Path(folder), session_id, "Title", messages).changes)
        sessions, problems = read_store("vtcode", Path(folder))

    prompt, thinking, reply, *read_calls, _ = sessions[session_id].steps
    assert (prompt.text, thinking.text, reply.text, problems) == (text, f"a{text}z", output, [])
    assert [Call(step.name, step.arguments, step.output) for step in read_calls] == calls


def test_a_copy_never_joins_a_session_that_exists(tmp_path):
    write(tmp_path)

    with pytest.raises(Conflict):
        copying.save_conversation(tmp_path, "s", "", [Message("user", "Hello")])


def test_only_the_losses_that_apply_are_named():
    plain = losses([Message("user", "Hello")], copying.LACKS)
    rich = losses([Message("assistant", calls=[Call("ls", failed=True)], at=1)], copying.LACKS)

    assert plain == ["The title"]
    assert rich == ["The title", "The time of each message", "Which calls failed, unless their output says so"]
