import json

import pytest

from apps.stores.discovery import Store, default_stores
from apps.sync.run import sync_source
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db

HEADER = {"sessionId": "s1", "projectHash": "ab", "startTime": "2026-09-01T09:00:00Z"}


def write(root, *lines, name="session-2026-09-01T09-00-s1.jsonl"):
    append(root / "tmp/shop/chats" / name, "".join(json.dumps(line) + "\n" for line in lines))


def user(key, content, **fields):
    return {"id": key, "timestamp": "2026-09-01T09:00:01Z", "type": "user", "content": content, **fields}


def answer(key, content="", *calls):
    tokens = {"input": 100, "cached": 60, "tool": 5, "output": 10, "thoughts": 3}
    return user(key, content, tokens=tokens, model="gemini-2.5-pro", toolCalls=calls) | {"type": "gemini"}


def response(call_id, output):
    return {"functionResponse": {"id": call_id, "response": {"output": output}}}


def call(call_id, name, output, **fields):
    finished = {"status": "success", "timestamp": "2026-09-01T09:00:03Z", "result": [response(call_id, output)]}
    return {"id": call_id, "name": name, "args": {}, **finished, **fields}


def texts(session, **wanted):
    return [step.body.content.text for step in session.steps.filter(**wanted)]


def test_a_reply_written_again_and_patched_counts_once(tmp_path):
    write(tmp_path, HEADER, user("u1", "Go"), answer("a1", "Reading"))
    source = import_store(tmp_path)
    batch = [response("c1", "first"), response("c2", "second")]
    content = [{"text": "Plan", "thought": True}, {"text": "Reading"}, {"functionCall": {"id": "c1"}}]
    update = {"id": "a1", "content": content, "toolCalls": [{"id": key, "result": batch} for key in ("c1", "c2")]}

    write(tmp_path, answer("a1", "Reading", call("c1", "read_file", "first"), call("c2", "read_file", "second")))
    write(tmp_path, user("u2", batch), {"$patch": {"updates": [update]}}, {"$set": {"summary": "Late title"}})
    sync_source(source)

    session = source.sessions.get()
    assert [step.kind for step in session.steps] == ["prompt", "thinking", "reply", "call", "call"]
    assert [step.body.output for step in session.steps.filter(kind="call")] == ["first", "second"]
    assert session.tokens == {"input": 45, "cache_read": 60, "cache_write": 0, "output": 13}
    assert session.title == "Late title"


@pytest.mark.parametrize(
    ("change", "live"),
    [
        ({"$rewindTo": "u2"}, ["One", "A"]),
        ({"$rewindTo": "unknown"}, []),
        ({"$patch": {"removeIds": ["a1"], "orderIds": ["u2", "a2", "u1"]}}, ["Two", "B", "One"]),
        ({"$set": {"messages": [{"id": "a2", "type": "gemini", "content": "B"}]}}, ["B"]),
    ],
)
def test_dropped_messages_stay_undone_and_their_tokens_count(tmp_path, change, live):
    write(tmp_path, HEADER, user("u1", "One"), answer("a1", "A"), user("u2", "Two"), answer("a2", "B"), change)

    session = import_store(tmp_path).sessions.get()

    assert texts(session, undone=False) == live
    assert (session.step_count, session.output_tokens) == (4, 26)


def test_only_what_was_typed_is_a_prompt(tmp_path):
    expanded = user("u3", [{"text": "Read @a.py"}, {"text": "print(1)"}], displayContent="Read @a.py")
    write(tmp_path, HEADER, user("u1", "<session_context>x</session_context>"), user("u2", "/model"), expanded)

    assert texts(import_store(tmp_path).sessions.get(), kind="prompt") == ["Read @a.py"]


def test_calls_get_their_outcome_server_and_whole_output(tmp_path):
    append(tmp_path / "tmp/shop/tool-outputs/session-s1/big.txt", "all of it")
    calls = [
        call("c1", "run_shell_command", "<untrusted_context>\nOutput: no\nExit Code: 2\n</untrusted_context>"),
        call("c2", "run_shell_command", "Output: log\nExit Code: 1\nwas logged\nProcess Group PGID: 7"),
        call("c3", "mcp_tracker_find", "", displayName="find (tracker MCP Server)", status="cancelled"),
        call("c4", "glob", "For full output see: /home/dev/.gemini/tmp/shop/tool-outputs/session-s1/big.txt"),
    ]
    write(tmp_path, HEADER, answer("a1", "", *calls))

    steps = list(import_store(tmp_path).sessions.get().steps)

    assert [step.status for step in steps] == ["failed", "ok", "interrupted", "ok"]
    assert (steps[2].name, steps[3].body.output) == ("mcp__tracker__find", "all of it")


def test_a_subagent_belongs_to_the_session_that_names_its_folder(tmp_path):
    append(tmp_path / "tmp/shop/.project_root", "/home/dev/shop")
    write(tmp_path, HEADER, answer("a1", "", call("c1", "invoke_agent", "Done", agentId="s2")))
    header = HEADER | {"sessionId": "s2", "kind": "subagent", "summary": "Its result"}
    write(tmp_path, header, user("u1", "Audit"), answer("a1", "Fine"), name="s1/s2.jsonl")

    child = import_store(tmp_path).sessions.get(native_id="s2")

    assert (child.parent.native_id, child.title, child.prompts, child.cwd) == ("s1", "Audit", 0, "/home/dev/shop")
    assert child.output_tokens == child.parent.output_tokens == 13


def test_a_resumed_chat_replaces_its_older_form(tmp_path):
    write(tmp_path, HEADER | {"messages": [answer("a1", "Old")]}, name="session-2026-09-01T09-00-s1.json")
    source = import_store(tmp_path)

    write(tmp_path, HEADER, answer("a1", "Old"), answer("a2", "New"))
    sync_source(source)

    assert (texts(source.sessions.get()), source.sessions.get().output_tokens) == (["Old", "New"], 26)


def test_an_unknown_operation_is_reported_as_unsupported(tmp_path):
    write(tmp_path, HEADER, user("u1", "Go"), {"$merge": {}})

    problem = import_store(tmp_path).problems.get()

    assert (problem.line, problem.cause) == (3, "the operation $merge is from a version that is not supported")


def test_a_home_with_only_settings_is_found_in_its_configured_place(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "other"))
    append(tmp_path / "other/.gemini/settings.json", "{}")

    found = default_stores(tmp_path, {"GEMINI_CLI_HOME": str(tmp_path / "other")})

    assert Store("gemini-cli", tmp_path / "other/.gemini") in found
