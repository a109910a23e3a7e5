import pytest

from apps.purge.removal import purge_session
from apps.search import index
from apps.sessions.models import Session
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.stores import import_store


@pytest.fixture
def transcript(store):
    return Transcript(store).prompt("Why is the cart empty?").reply("It expired.")


@pytest.fixture
def session(db, store, transcript):
    return import_store(store).sessions.get()


def rename(api, session, title):
    return api.call("PUT", f"/sessions/{session.pk}/title", {"title": title})


def found(api, words):
    return [hit["session_id"] for hit in api.items("/search", q=words)]


def test_a_persons_title_outlasts_the_stores_and_can_be_taken_back(api, session, transcript):
    rename(api, session, "  Overnight\n baskets ")
    transcript.line("custom-title", customTitle="Expiry hunt").prompt("And now?")
    sync_source(session.source)

    shown = api.get(f"/sessions/{session.pk}")
    assert (shown["title"], shown["native_title"]) == ("Overnight baskets", "Expiry hunt")
    assert found(api, "baskets") == found(api, "hunt") == [session.pk]

    assert rename(api, session, "").json()["title"] == "Expiry hunt"
    assert found(api, "baskets") == []
    assert index.check() == []


def test_the_page_renames_and_the_audit_log_names_the_session(signed_in, api, session):
    page = signed_in.post(f"/sessions/{session.pk}/rename/", {"title": "<b>Baskets</b>"}, follow=True).text
    assert "&lt;b&gt;Baskets&lt;/b&gt;</h1>" in page

    signed_in.post(f"/sessions/{session.pk}/rename/", {"title": ""})

    assert Session.objects.get().title == "Why is the cart empty?"
    entries = [(entry["action"], entry["session_id"]) for entry in api.items("/audit", action="session.")]
    assert entries == [("session.unname", session.pk), ("session.rename", session.pk)]


def test_a_title_is_masked_and_bounded_and_not_for_viewers(api, viewer, session):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"

    assert token not in rename(api, session, f"Rotate {token}").text
    assert rename(api, session, "x" * 201).status_code == 422
    assert rename(Api(viewer), session, "Mine").status_code == 403


def test_a_purge_leaves_no_word_of_the_title(api, admin, session):
    rename(api, session, "Overnight baskets")

    purge_session(session, by=admin)

    assert (found(api, "baskets"), index.check()) == ([], [])
