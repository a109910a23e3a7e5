import json
from datetime import UTC, datetime

import pytest
from hypothesis import given

from apps.lib.errors import Conflict, Invalid, NotFound
from apps.stores.discovery import Store, find_stores
from apps.stores.formats.crabtalk import FORMAT, operations
from tests.support.plans import awkward_text, carry_out, files_in, read_store
from tests.support.stores import append

NOW = datetime(2026, 5, 1, 10, tzinfo=UTC)
HELLO = {"message": {"role": "user", "content": "Grüße"}}
STEER = {"event": "user_steered", "content": "Stop", "ts": "2026-05-01T10:00:00+00:00"}


@pytest.fixture
def root(sample):
    return sample("crabtalk/edges")


def test_an_empty_folder_becomes_a_store_and_create_writes_the_daemons_meta(tmp_path):
    for folder in FORMAT.writing.new_store_folders:
        (tmp_path / folder).mkdir(parents=True)
    assert find_stores(tmp_path) == [Store("crabtalk", tmp_path)]

    session_id = carry_out(tmp_path, operations.create_session(tmp_path, "Übersetzer DE", "🦀", now=NOW))

    names = '"agent":"Übersetzer DE","created_by":"🦀","created_at":"2026-05-01T10:00:00+00:00"'
    meta = f'{{{names},"title":"","uptime_secs":0,"topic":null}}'
    assert session_id == "Übersetzer-de__1"
    assert files_in(tmp_path) == {"sessions/Übersetzer-de__1/meta": meta.encode()}


def test_the_latest_session_has_the_highest_number_and_the_next_follows_it(root):
    (root / "sessions/crab_user_10").mkdir()

    assert operations.find_latest_session(root, "Crab", "user") == "crab_user_10"
    assert operations.find_latest_session(root, "crab", "cron") is None
    assert operations.create_session(root, "crab", "user").result == "crab_user_11"


def test_the_list_holds_the_folders_with_a_readable_meta(root):
    sessions = dict(operations.list_sessions(root))

    assert len(sessions) == 10
    assert "crab_user_5" not in sessions
    assert (sessions["crab_user_1"].topic, sessions["crab_user_7"].message_count) == ("sitemap", 3)


def test_the_working_context_is_what_follows_the_last_marker(root):
    context = operations.load_session(root, "crab_user_7")
    assert (len(context.entries), context.archive_name) == (2, "crab-user-7-1")
    assert len(operations.load_session(root, "crab_user_4").entries) == 5

    append(root / "sessions/crab_user_7/step-000020", '{"compact":"Inline"}')
    assert operations.load_session(root, "crab_user_7")[1:] == ([], None)
    assert operations.load_session(root, "crab_user_99") is None
    with pytest.raises(Conflict, match="meta is damaged"):
        operations.load_session(root, "crab_user_5")


def test_appends_number_on_from_the_highest_step_and_touch_nothing_else(root):
    before = files_in(root / "sessions/crab_user_4")

    assert carry_out(root, operations.append_messages(root, "crab_user_4", [HELLO])) == [9]
    carry_out(root, operations.append_events(root, "crab_user_4", [STEER]))
    carry_out(root, operations.append_compaction(root, "crab_user_4", "search-1", now=NOW))

    assert files_in(root / "sessions/crab_user_4") == {
        **before,
        "step-000009": '{"message":{"role":"user","content":"Grüße"}}'.encode(),
        "step-000010": b'{"event":"user_steered","content":"Stop","ts":"2026-05-01T10:00:00+00:00"}',
        "step-000011": b'{"archive_name":"search-1","archived_at":"2026-05-01T10:00:00+00:00"}',
    }


def test_appending_is_refused_while_a_daemon_may_have_the_session_open(root):
    append(root / "run/crabtalk.port", "1")

    with pytest.raises(Conflict, match=r"run/crabtalk\.port is there.*overwrite"):
        operations.append_messages(root, "crab_user_1", [HELLO])
    assert operations.append_messages(root, "crab_new_1", [HELLO]).result == [1]


@pytest.mark.parametrize(
    ("field", "operation", "arguments"),
    [
        ("native_id", operations.delete_session, [".."]),
        ("native_id", operations.append_messages, ["../local", [HELLO]]),
        ("entries.1.message.role", operations.append_messages, ["a", [HELLO, {"message": {}}]]),
        ("entries.0", operations.append_messages, ["a", [{**HELLO, "compact": "x"}]]),
        ("events.0.ts", operations.append_events, ["a", [{**STEER, "ts": "noon"}]]),
        ("events.0.event", operations.append_events, ["a", [{**STEER, "event": "other"}]]),
        ("archive_name", operations.append_compaction, ["a", ""]),
        ("agent", operations.create_session, ["", "user"]),
        ("title", operations.update_meta, ["crab_user_1", {"title": None}]),
        ("agent", operations.update_meta, ["crab_user_5", {"title": "No other keys"}]),
    ],
)
def test_bad_input_names_its_field(root, field, operation, arguments):
    with pytest.raises(Invalid) as refusal:
        operation(root, *arguments)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("session_id", "path"), [("crab_user_8", "crab_user_8/meta"), ("crab_user_2.jsonl", "crab_user_2.jsonl")]
)
def test_a_new_title_changes_no_other_byte(root, session_id, path):
    before = (root / "sessions" / path).read_bytes()

    assert carry_out(root, operations.update_meta(root, session_id, {"title": "Né"})).title == "Né"

    assert (root / "sessions" / path).read_bytes() == before.replace(b'"title":""', '"title":"Né"'.encode())
    with pytest.raises(NotFound):
        operations.update_meta(root, f"other_{session_id}", {"title": "Né"})


def test_delete_removes_one_session_whole_and_can_be_undone(root):
    before = files_in(root)
    plan = operations.delete_session(root, "crab_user_1")

    assert carry_out(root, plan) is True
    assert not (root / "sessions/crab_user_1").exists()
    assert operations.delete_session(root, "crab_user_1").result is False
    carry_out(root, plan._replace(changes=[change.reversed() for change in plan.changes]))
    assert files_in(root) == before

    carry_out(root, operations.delete_session(root, "crab_user_1.jsonl"))
    assert before.keys() - files_in(root).keys() == {"sessions/crab_user_1_rotate-the-log-files.jsonl"}


def test_writing_the_samples_records_again_reproduces_their_bytes(sample, tmp_path):
    old, new = sample("crabtalk/typical") / "sessions", tmp_path / "new"
    for folder in sorted(old.iterdir()):
        meta = json.loads((folder / "meta").read_bytes())
        session_id = carry_out(new, operations.create_session(new, meta["agent"], meta["created_by"]))
        carry_out(new, operations.update_meta(new, session_id, meta))
        for record in (json.loads(path.read_bytes()) for path in sorted(folder.glob("step-*"))):
            if "archive_name" in record:
                plan = operations.append_compaction(new, session_id, record["archive_name"], now=NOW)
                [change] = plan.changes
                append(
                    new / change.path, change.after.replace(NOW.isoformat().encode(), record["archived_at"].encode())
                )
            else:
                operation = operations.append_events if "event" in record else operations.append_messages
                carry_out(new, operation(new, session_id, [record]))

    assert files_in(new / "sessions") == files_in(old)


@given(agent=awkward_text.filter(bool), sender=awkward_text, text=awkward_text)
def test_write_then_read_is_the_identity(tmp_path_factory, agent, sender, text):
    root = tmp_path_factory.mktemp("crabtalk")
    entry = {"message": {"role": "user", "content": text}}

    session_id = carry_out(root, operations.create_session(root, agent, sender))
    carry_out(root, operations.append_messages(root, session_id, [entry]))
    carry_out(root, operations.update_meta(root, session_id, {"title": text, "topic": text}))

    meta, entries, _ = operations.load_session(root, operations.find_latest_session(root, agent, sender))
    assert (meta.agent, meta.created_by, meta.title, meta.topic, entries) == (agent, sender, text, text, [entry])
    assert [step.text for step in read_store(FORMAT, root)[0][session_id].steps] == [text]


def last_step(root, session_id):
    return json.loads(max((root / "sessions" / session_id).glob("step-*")).read_bytes())


def test_a_tool_call_is_written_with_the_type_that_the_daemon_requires(tmp_path):
    call = {"id": "c", "function": {"name": "bash", "arguments": "{}"}}

    def append_call(call):
        entry = {"message": {"role": "assistant", "tool_calls": [call]}}
        carry_out(tmp_path, operations.append_messages(tmp_path, "crab_user_1", [entry]))

    append_call(call)

    assert last_step(tmp_path, "crab_user_1")["message"]["tool_calls"] == [call | {"type": "function"}]
    with pytest.raises(Invalid, match=r"tool_calls\.0\.index"):
        append_call(call | {"index": -1})


@pytest.mark.parametrize(
    ("usage", "counts"), [({}, [0, 0, 0]), ({"prompt_tokens": 7, "completion_tokens": 2}, [7, 2, 9])]
)
def test_usage_is_written_with_the_counts_that_the_daemon_requires(tmp_path, usage, counts):
    def append_done(usage):
        done = {"event": "done", "model": "m", "iterations": 1, "stop_reason": "no_action", "ts": STEER["ts"]}
        carry_out(tmp_path, operations.append_events(tmp_path, "crab_user_1", [done | {"usage": usage}]))

    append_done(usage)

    written = last_step(tmp_path, "crab_user_1")["usage"]
    assert [written[f"{name}_tokens"] for name in ("prompt", "completion", "total")] == counts
    with pytest.raises(Invalid, match=r"usage\.prompt_tokens"):
        append_done({"prompt_tokens": "7"})
