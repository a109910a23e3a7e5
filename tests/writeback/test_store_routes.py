"""The routes of tinycortex, VT Code and crabtalk, by the bytes that they write."""

import json

import pytest

from tests.support.writable import SECRET, answer, files_of, refused_field

AT = "2026-08-11T09:41:27Z"


def test_a_turn_gets_the_next_number_and_is_read_back_masked(api, typical):
    source = typical("tinycortex")
    route, turn = f"/sources/{source.pk}/turns", {"native_id": "new", "role": "user", "timestamp_ms": 5, "seq": 9}

    first = answer(api.call("POST", route, turn | {"content": "a\n---\nb"}), 201)
    second = answer(api.call("POST", route, turn | {"content": SECRET, "lesson": "Mind: keys"}), 201)

    assert (first["seq"], second["seq"]) == (0, 1)
    written = files_of(source)
    header = b'---\nsession_id: "new"\nseq: 0\ntimestamp_ms: 5\nrole: "user"\ncost_microdollars: 0\n---\n\n'
    assert written[first["files"][0]["path"]] == header + b"a\n---\nb\n"
    assert SECRET.encode() in written[second["files"][0]["path"]]
    assert [each["content"] for each in api.items(route, native_id="new")] == ["a\n---\nb", "[masked]"]
    assert api.get(f"/sessions/{first['session_id']}")["prompts"] == 2
    assert refused_field(api.call("POST", route, turn | {"native_id": "", "content": ""})) == "native_id"


def test_a_route_refuses_a_store_of_another_kind(api, typical):
    body = {"native_id": "a", "role": "user", "content": ""}

    assert refused_field(api.call("POST", f"/sources/{typical('vtcode').pk}/turns", body)) == "source_id"


def snapshot(api, source, content="Hi", dry_run=False, **settings):
    lines = [{"turn": 0, "role": role, "content": content, "timestamp": AT} for role in ("user", "tool")]
    body = {"native_id": "s/1", "messages": lines, "turn_number": 2, "reason": "manual", "settings": settings}
    return api.call("POST", f"/sources/{source.pk}/snapshots", body, dry_run=dry_run)


def test_a_snapshot_honours_all_three_settings(api, typical):
    source = typical("vtcode")
    before = files_of(source)
    assert snapshot(api, source, enabled=False).status_code == 409
    assert snapshot(api, source, dry_run=True).status_code == 200
    assert files_of(source) == before

    first = answer(snapshot(api, source), 201)
    second = answer(snapshot(api, source, include_tool_results=False, max_files_per_session=1), 201)

    assert second["expired"] == [first["path"]]
    assert files_of(source).keys() == {*before, second["path"]}
    head, line = files_of(source)[second["path"]].splitlines()
    assert json.loads(head) == {"_type": "metadata", "_metadata": second["metadata"]}
    assert line == b'{"turn":0,"role":"user","content":"Hi","timestamp":"%b"}' % AT.encode()


def test_retention_does_not_trade_a_secret_for_its_mask(api, typical):
    source = typical("vtcode")
    snapshot(api, source, SECRET)

    assert refused_field(snapshot(api, source, "[masked]", max_files_per_session=1)) == "messages.0.content"


def test_flattening_and_the_summary_write_nothing(api):
    call = {"id": "c", "function": {"name": "ls", "arguments": "{}"}}
    messages = [{"role": "Assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "a"}]

    lines = answer(api.call("POST", "/snapshots/flatten", {"messages": messages, "start_turn": 3}), 200)["messages"]
    summary = answer(api.call("POST", "/snapshots/summary", {"summary": "Done", "path": "h.jsonl"}), 200)["text"]

    expected = [(3, "[Tool call: ls with args: {}]"), (4, "[Tool response from ls: a]")]
    assert [(line["turn"], line["content"]) for line in lines] == expected
    assert summary.startswith("Done\n\nFull conversation history saved to: h.jsonl\n")
    assert refused_field(api.call("POST", "/snapshots/flatten", {"messages": [{"role": "x"}]})) == "messages.0.role"


@pytest.fixture
def crab(typical):
    return typical("crabtalk")


def test_a_crabtalk_session_is_created_added_to_and_loaded(api, crab):
    base, who = f"/sources/{crab.pk}", {"agent": "crab", "created_by": "user"}
    assert answer(api.call("POST", f"{base}/sessions", who), 201)["native_id"] == "crab_user_3"
    route, entry = f"{base}/sessions/crab_user_3", {"message": {"role": "user", "content": SECRET}}
    event = {"event": "user_steered", "content": "Stop", "ts": AT}

    answer(api.call("POST", f"{route}/messages", {"entries": [entry]}), 201)
    answer(api.call("POST", f"{route}/compactions", {"archive_name": "notes"}), 201)
    answer(api.call("POST", f"{route}/events", {"events": [event]}), 201)
    assert answer(api.call("POST", f"{route}/messages", {"entries": [entry]}), 201)["steps"] == [4]

    stored = {path.rpartition("/")[2]: data for path, data in files_of(crab).items() if "crab_user_3" in path}
    assert stored["meta"].endswith(b'"title":"","uptime_secs":0,"topic":null}')
    assert stored["step-000001"] == b'{"message":{"role":"user","content":"%b"}}' % SECRET.encode()
    assert stored["step-000002"].startswith(b'{"archive_name":"notes","archived_at":')
    assert stored["step-000003"] == json.dumps(event, separators=(",", ":")).encode()
    context = api.get(route)
    assert (context["archive_name"], [each["message"]["content"] for each in context["entries"]]) == (
        "notes",
        ["[masked]"],
    )
    assert api.get(f"{base}/latest-session", **who)["native_id"] == "crab_user_3"
    assert len(api.items(f"{base}/sessions")) == 6
    assert (
        refused_field(api.call("POST", f"{route}/messages", {"entries": [{"message": {}}]})) == "entries.0.message.role"
    )


def test_appending_is_refused_while_a_daemon_may_run(api, crab):
    (crab.root / "run").mkdir()
    (crab.root / "run/crabtalk.port").write_text("")

    response = api.call("POST", f"/sources/{crab.pk}/sessions/crab_user_1/compactions", {"archive_name": "a"})

    assert "run/crabtalk.port" in answer(response, 409)["detail"]


def test_meta_changes_only_the_given_keys_and_keeps_a_masked_title(api, crab):
    route, path = f"/sources/{crab.pk}/sessions/crab_user_1", "sessions/crab_user_1/meta"
    before = json.loads(files_of(crab)[path])

    shown = answer(api.call("PATCH", route, {"title": f"Key {SECRET}"}), 200)["meta"]["title"]
    answer(api.call("PATCH", route, {"title": shown, "topic": "keys"}), 200)

    assert shown == "Key [masked]"
    assert json.loads(files_of(crab)[path]) == before | {"title": f"Key {SECRET}", "topic": "keys"}


def test_a_deleted_crabtalk_session_is_archived_and_comes_back_on_undo(api, crab):
    before, session = files_of(crab), crab.sessions.get(native_id="crab_user_1")

    deleted = answer(api.call("DELETE", f"/sources/{crab.pk}/sessions/crab_user_1"), 200)
    assert not (crab.root / "sessions/crab_user_1").exists()
    assert api.get(f"/sessions/{session.pk}")["archived"]

    answer(api.call("POST", f"/changes/{deleted['change_id']}/undo"), 200)
    assert files_of(crab) == before
    assert not api.get(f"/sessions/{session.pk}")["archived"]


def test_undoing_a_creation_never_strands_later_steps(api, crab):
    created = api.call("POST", f"/sources/{crab.pk}/sessions", {"agent": "a", "created_by": "b"}).json()
    added = api.call("POST", f"/sources/{crab.pk}/sessions/a_b_1/compactions", {"archive_name": "a"}).json()

    statuses = [
        api.call("POST", f"/changes/{each['change_id']}/undo").status_code for each in (created, added, created)
    ]

    assert statuses == [409, 200, 200]
    assert not (crab.root / "sessions/a_b_1").exists()


def test_crabtalk_meta_and_delete_have_pages(signed_in, crab):
    url = crab.sessions.get(native_id="crab_user_1").get_absolute_url()

    signed_in.post(f"{url}meta/", {"title": "Renamed", "topic": ""})
    assert b'"title":"Renamed"' in files_of(crab)["sessions/crab_user_1/meta"]

    page = signed_in.get(f"{url}delete/")
    assert "sessions/crab_user_1/meta" in page.text
    assert (
        "Archived here" in signed_in.post(f"{url}delete/", {"basis": page.context["preview"].basis}, follow=True).text
    )
