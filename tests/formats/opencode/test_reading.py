import json
import os
import sqlite3

import pytest

from apps.sources.archive import archived_blocks
from apps.sources.models import RawFile
from apps.stores.discovery import Store, default_stores, find_stores
from apps.stores.formats.opencode import FORMAT
from apps.sync.run import sync_source
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db

START = 1_788_253_200_000
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id PRIMARY KEY, parent_id, title, directory, revert, share_url, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
    CREATE TABLE credential (value);
    INSERT INTO credential VALUES ('never-read-this');
"""


class Database:
    """Stays open like a running OpenCode, so that its rows are only in the log."""

    def __init__(self, root):
        self.root, self.clock = root, START
        self.connection = sqlite3.connect(root / "opencode.db", isolation_level=None)
        self.connection.executescript(SCHEMA)

    def put(self, table, *values):
        self.connection.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(values))})", values)

    def session(self, key="ses_1", title="Cart", *, parent=None, created=START, revert=None):
        self.put("session", key, parent, title, "/home/dev/shop", revert, "never-read-this", created, created)

    def message(self, key, data, *parts, session="ses_1", created=START + 1):
        self.clock += 1
        self.put("message", key, session, created, self.clock, json.dumps(data))
        for number, part in enumerate(parts):
            self.put("part", f"{key}_{number}", key, session, created, self.clock, json.dumps(part, indent=1))


@pytest.fixture
def database(tmp_path):
    (tmp_path / "opencode").mkdir()
    database = Database(tmp_path / "opencode")
    database.session()
    yield database
    database.connection.close()


USER = {"role": "user"}


def answer(**tokens):
    tokens = {"input": 10, "output": 5, "reasoning": 2, "cache": {"read": 100, "write": 20}, **tokens}
    return {"role": "assistant", "modelID": "m", "cost": 0.002, "tokens": tokens, "time": {"completed": START + 9}}


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def tool(name, status="completed", **metadata):
    state = {"status": status, "input": {}, "metadata": metadata, "time": {"start": START + 2, "end": START + 7}}
    return {"type": "tool", "tool": name, "state": state}


def test_figures_come_from_messages_and_not_from_the_parts_that_repeat_them(database):
    database.message(
        "m1", USER, text("Fix it"), text("Read a.py", synthetic=True), {"type": "file", "filename": "a.py"}
    )
    calls = [
        tool("bash", exit=1),
        tool("read", "error"),
        tool("invalid"),
        tool("tracker_find_issue"),
        tool("apply_patch"),
    ]
    database.message("m2", answer(), *calls, answer() | {"type": "step-finish"})
    database.message("m3", answer(total=135), text("Its output already holds the reasoning"))

    session = import_store(database.root).sessions.get()

    assert session.tokens == {"input": 20, "cache_read": 200, "cache_write": 40, "output": 12}
    assert (session.prompts, session.tool_calls, session.tool_errors, session.tool_ms) == (1, 5, 3, 25)
    assert (session.recorded_cost_microdollars, session.cwd) == (4000, "/home/dev/shop")
    assert [step.name for step in session.steps.filter(status="ok")] == ["tracker_find_issue", "apply_patch"]


def ended(name, after_ms=5, **state):
    part = tool(name, "error" if "error" in state else "completed")
    part["state"] |= state | {"time": {"start": START + 2, "end": START + 2 + after_ms}}
    return part


def test_refused_and_aborted_calls_have_not_failed_and_feedback_is_a_correction(database):
    rejected = "The user rejected permission to use this specific tool call"
    calls = [
        ended("bash", 60_000, error=f"{rejected} with the following feedback: Only the unit tests"),
        ended("edit", error="The user has specified a rule which prevents you from using this specific tool call."),
        ended("read", error="Tool execution aborted"),
        ended("bash", output="a\n\n<bash_metadata>\nUser aborted the command\n</bash_metadata>"),
        ended("bash", output="<bash_metadata>\nterminated command after exceeding timeout 9 ms\n</bash_metadata>"),
        ended("bash", output=rejected),
    ]
    database.message("m1", answer(), *calls)

    session = import_store(database.root).sessions.get()

    statuses = [step.status for step in session.steps.filter(kind="call")]
    assert statuses == ["denied", "denied", "interrupted", "interrupted", "failed", "ok"]
    assert (session.steps.get(correction=True).summary, session.waiting_ms) == ("Only the unit tests", 60_000)


def test_a_question_and_a_time_that_cannot_be_the_tools_are_waiting(database):
    asked = {"questions": [{"question": "Which?"}, {"question": "Why?"}]}
    question = ended("question", input=asked, metadata={"answers": [["A", "B"], []]})
    slow = ended("bash", 200_000, input={"timeout": 300_000})
    database.message("m1", answer(), question, ended("read", 900_000), ended("bash", 200_000), slow)

    session = import_store(database.root).sessions.get()

    assert (session.tool_ms, session.waiting_ms) == (200_000, 900_000)
    assert session.steps.first().body.content.facts == {"Answers": {"Which?": ["A", "B"]}}


def test_a_tool_has_a_server_only_if_a_config_names_it_and_keeps_it_when_the_config_changes(tmp_path):
    root = tmp_path / "home/.local/share/opencode"
    config = tmp_path / "home/.config/opencode/opencode.jsonc"
    append(config, '// Mine\n{"mcp": {"issue": {}, "issue.tracker": {}}}')
    append(tmp_path / "shop/opencode.json", '{"mcp": {"wiki": {}}}')
    root.mkdir(parents=True)
    database = Database(root)
    database.put("session", "ses_1", None, "Cart", str(tmp_path / "shop"), None, None, START, START)
    database.message("m1", answer(), tool("issue_tracker_find"), tool("wiki_get_page"), tool("math_add"))
    source = import_store(root)

    config.unlink()
    database.message("m2", answer(), tool("issue_tracker_close"))
    sync_source(source)
    database.connection.close()

    names = [step.name for step in source.sessions.get().steps]
    assert names == ["mcp__issue_tracker__find", "mcp__wiki__get_page", "math_add", "mcp__issue_tracker__close"]
    assert not source.sessions.get().archived


def test_a_fork_shows_its_copied_messages_and_does_not_count_them(database):
    database.session(created=START + 100)
    database.message("m1", answer(), text("Copied"))
    database.message("m2", answer(), text("Own"), created=START + 101)

    session = import_store(database.root).sessions.get()

    assert [step.inherited for step in session.steps] == [True, False]
    assert (session.input_tokens, session.recorded_cost_microdollars) == (10, 2000)


def test_rows_updated_in_place_are_synced_and_deleted_ones_are_kept(database):
    database.session(title="New session - 2026-09-01T09:00:00.000Z")
    unfinished = answer(input=0, output=0, reasoning=0, cache={}) | {"time": {}, "cost": 0}
    database.message("m1", unfinished, tool("bash", "running"))
    source = import_store(database.root)
    assert source.sessions.values_list("native_title", "input_tokens").get() == (None, None)

    database.message("m1", answer(), tool("bash"))
    database.session(title="Late title")
    sync_source(source)
    assert source.sessions.values_list("native_title", "input_tokens").get() == ("Late title", 10)

    database.connection.execute("DELETE FROM session")
    sync_source(source)
    session = source.sessions.get()
    assert (session.archived, session.input_tokens, session.steps.get().status) == (True, 10, "ok")


def test_subagents_reverts_compactions_and_errors_are_marked(database):
    database.session("ses_2", parent="ses_1", revert=json.dumps({"messageID": "m4"}))
    database.message("m1", answer(), tool("task", sessionId="ses_2"))
    database.message("m2", USER, text("Audit"), session="ses_2")
    database.message("m3", answer() | {"summary": True}, text("So far"), session="ses_2")
    database.message("m4", answer() | {"error": {"name": "MessageAbortedError"}}, session="ses_2")

    child = import_store(database.root).sessions.get(native_id="ses_2")

    assert list(child.steps.values_list("kind", "undone")) == [("task", False), ("compaction", False), ("notice", True)]
    assert child.interrupted
    assert child.parent.steps.get().body.content.subagent == "ses_2"


def test_only_a_sessions_own_rows_are_archived(database):
    database.message("m1", USER, text("Fix it"))

    import_store(database.root)

    archived = b"".join(archived_blocks(RawFile.objects.get().pk))
    assert b"Fix it" in archived
    assert b"never-read-this" not in archived


def test_a_damaged_row_is_named_and_the_rest_is_imported(database):
    database.message("m1", USER, text("One"))
    database.message("m2", USER, text("Two"))
    database.connection.execute("UPDATE part SET data = '{' WHERE id = 'm1_0'")

    source = import_store(database.root)

    assert source.problems.get().cause == "the part m1_0 is not a readable JSON object"
    assert source.sessions.get().prompts == 1


def test_version_two_is_reported_as_unsupported(database):
    database.connection.executescript("CREATE TABLE session_v2 (id); INSERT INTO session_v2 VALUES ('ses_9')")

    assert "OpenCode 2, a version that is not supported" in import_store(database.root).problems.get().message


def test_an_unchanged_database_is_not_opened_again(database, monkeypatch):
    for path in database.root.iterdir():
        os.utime(path, (1, 1))
    listing = list(FORMAT.list_files(database.root))

    monkeypatch.delattr(sqlite3, "connect")

    assert list(FORMAT.list_files(database.root)) == listing != []


def test_files_from_before_the_database_are_read_until_it_holds_their_session(database):
    files = {
        "session/global/ses_2": {"id": "ses_2", "title": "Old", "time": {"created": START}},
        "message/ses_2/m1": answer() | {"time": {"created": START + 1, "completed": START + 2}},
        "part/m1/m1_0": text("From a file"),
    }
    for name, fields in files.items():
        append(database.root / f"storage/{name}.json", json.dumps(fields, indent=2).encode("utf-16"))
    source = import_store(database.root)
    assert source.sessions.values_list("title", "input_tokens").get() == ("Old", 10)

    database.session("ses_2", "Migrated")
    database.message("m1", answer(), text("From a file"), session="ses_2")
    sync_source(source)

    assert source.sessions.values_list("title", "input_tokens", "step_count", "archived").get() == (
        "Migrated",
        10,
        1,
        False,
    )


def test_the_store_is_found_in_its_default_place_and_another_database_is_not_one(database, tmp_path):
    (tmp_path / "other").mkdir()
    sqlite3.connect(tmp_path / "other/opencode.db").execute("CREATE TABLE notes (text)").connection.close()

    assert Store("opencode", database.root) in default_stores(tmp_path, {"XDG_DATA_HOME": str(tmp_path)})
    assert find_stores(tmp_path / "other") == []
