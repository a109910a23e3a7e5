import pytest

from apps.purge.removal import purge_session
from tests.support.writable import answer, files_of

LINE = {"turn": 0, "role": "user", "content": "Hi", "timestamp": "2026-01-05T10:00:00Z"}


def purge_one(source, admin):
    session = source.sessions.first()
    purge_session(session, by=admin)
    return session.native_id


@pytest.mark.parametrize(
    ("kind", "route", "id_field", "body"),
    [
        ("tinycortex", "turns", "native_id", {"role": "user", "content": "Hi"}),
        ("tinyagents", "checkpoints", "thread_id", {"checkpoint_id": "new", "state": {}}),
        ("vtcode", "snapshots", "native_id", {"turn_number": 1, "reason": "manual", "messages": [LINE]}),
    ],
)
def test_nothing_is_written_where_it_would_stay_hidden(api, admin, typical, kind, route, id_field, body):
    source = typical(kind)
    purged, before = purge_one(source, admin), files_of(source)

    refusal = answer(api.call("POST", f"/sources/{source.pk}/{route}", body | {id_field: purged}), 409)

    assert "was purged" in refusal["detail"]
    assert files_of(source) == before


def test_an_import_reports_a_purged_chat_in_its_place_and_takes_the_rest(api, admin, typical):
    source = typical("arc-llama")
    purged, before = purge_one(source, admin), files_of(source)
    chats = [{"id": "a", "title": "A"}, {"id": purged, "title": "Back"}, {"id": ["b"]}]
    body = {"source_id": source.pk, "chats": chats, "overwrite": True}

    summary = answer(api.call("POST", "/chats/import", body), 200)

    assert (summary["imported"], summary["errors"]) == (1, 2)
    assert "was purged" in summary["error_details"][0]
    assert [path for path, data in files_of(source).items() if before.get(path) != data] == ["chats/a.json"]


def test_a_purged_crabtalk_session_is_not_changed_and_its_id_is_not_given_out(api, admin, typical):
    source = typical("crabtalk")
    sessions, body = f"/sources/{source.pk}/sessions", {"agent": "new", "created_by": "user"}
    purged = answer(api.call("POST", sessions, body), 201)
    purge_session(source.sessions.get(pk=purged["session_id"]), by=admin)
    route, entries = f"{sessions}/{purged['native_id']}", [{"message": {"role": "user", "content": "Hi"}}]

    answer(api.call("PATCH", route, {}), 409)
    answer(api.call("POST", f"{route}/messages", {"entries": entries}), 409)
    answer(api.call("DELETE", route), 200)

    assert answer(api.call("POST", sessions, body), 201)["session_id"]
