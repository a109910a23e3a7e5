"""A purge leaves the store's files alone, so the routes that read them must pass over what was purged."""

import pytest

from tests.support.stores import import_store

ROUTES = {
    "arc-llama": ["/chats", "/chats/search?q=e", "/chats/export?source_id={source}"],
    "crabtalk": ["/sources/{source}/sessions", "/sources/{source}/sessions/{name}"],
    "tinyagents": ["/sources/{source}/threads"],
    "tinycortex": ["/sources/{source}/turns?native_id={name}"],
}


@pytest.mark.parametrize("kind", ROUTES)
def test_no_route_shows_a_purged_session(api, sample, kind):
    source = import_store(sample(f"{kind}/typical"))
    session = source.sessions.first()

    def showing():
        answers = [api.call("GET", route.format(source=source.pk, name=session.native_id)) for route in ROUTES[kind]]
        return [answer.status_code == 200 and session.native_id in answer.text for answer in answers]

    assert all(showing())
    api.call("POST", f"/sessions/{session.pk}/purge")
    assert not any(showing())
