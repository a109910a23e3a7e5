import pytest

from tests.support.writable import files_of

MESSAGE = {"role": "user", "content": "More"}


@pytest.mark.parametrize(
    ("kind", "method", "route", "body"),
    [
        ("arc-llama", "POST", "/chats", {"source_id": None, "title": "New"}),
        ("arc-llama", "PATCH", "/chats/{}", {"title": "Renamed"}),
        ("arc-llama", "POST", "/chats/{}/messages", MESSAGE),
        ("arc-llama", "POST", "/sessions/{}/save-as", {"source_id": None, "native_id": "copy"}),
        ("tinyagents", "POST", "/sessions/{}/copy", {"native_id": "copy"}),
        ("tinyagents", "POST", "/sessions/{}/thread/fork", {"native_id": "fork"}),
    ],
)
def test_the_answer_has_the_id_that_undoes_it(api, typical, kind, method, route, body):
    source = typical(kind)
    before, body = files_of(source), {name: value or source.pk for name, value in body.items()}

    change_id = api.call(method, route.format(source.sessions.first().pk), body).json()["change_id"]

    assert files_of(source) != before
    assert api.call("POST", f"/changes/{change_id}/undo").status_code == 200
    assert files_of(source) == before


def test_a_saved_chat_names_its_change_only_if_something_changed(api, typical):
    route = f"/chats/{typical('arc-llama').sessions.first().pk}"

    saved = api.call("PUT", route, api.get(route) | {"title": "Other"}).json()

    assert api.get(f"/changes/{saved['change_id']}")["action"] == "chat.save"
    assert api.call("PUT", route, saved).json()["change_id"] is None


def test_an_import_names_its_change_in_a_header(api, typical):
    answer = api.call("POST", "/chats/import", {"source_id": typical("arc-llama").pk, "chats": [{"id": "new"}]})

    assert api.get(f"/changes/{answer['Tracedesk-Change-Id']}")["action"] == "chat.import"
