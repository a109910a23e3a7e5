import json

import pytest
from django.core.management import call_command

from apps.search import providers
from apps.search.providers import Hit
from tests.support.api import Api
from tests.support.stores import import_store


@pytest.fixture
def store(write, tmp_path, admin):
    for count in range(1, 6):
        session = write(f"s{count}").prompt("start →")
        for number in range(count):
            session.reply(f"a test, number {number}")
    write("part").prompt("the latest").reply("latest").reply("latest", seconds=999)
    write("titled").prompt("start").line("custom-title", customTitle="A test")
    return import_store(tmp_path, owner=admin)


RANKED = ["titled", "s5", "s4", "s3", "s2", "s1", "part"]


@pytest.mark.parametrize("common", [1, 10_000])
@pytest.mark.parametrize("limit", [1, 2, 6, 7])
def test_titles_come_first_then_whole_words_then_parts_on_any_page_size(store, found, monkeypatch, limit, common):
    monkeypatch.setattr("apps.search.candidates.COMMON", common)
    assert found("test", limit=limit) == RANKED


def test_counts_are_exact_and_snippets_stop_at_three(store, api, found):
    page = api.get("/search", q="test", limit=3)
    assert page["total"] == 7
    assert [(item["matches"], len(item["snippets"])) for item in page["items"]] == [(1, 1), (5, 3), (4, 3)]
    assert found("test", sort="newest", limit=2)[:2] == ["part", "s5"]
    assert api.call("GET", "/search", q="test", cursor="junk").status_code == 422


def test_a_page_costs_one_read_a_session(store, api, django_assert_max_num_queries):
    with django_assert_max_num_queries(11 + len(RANKED)):
        api.get("/search", q="test")


def test_when_time_runs_out_the_page_says_so_and_its_cursor_carries_on(store, api, found, signed_in, monkeypatch):
    monkeypatch.setattr("apps.search.results.TIME_LIMIT_S", 0)
    page = api.get("/search", q="→")
    assert (page["partial"], page["total"]) == (True, None)
    assert found("→") == RANKED[1:6]
    assert "These results are partial" in signed_in.get("/search/", {"q": "→"}).text


@pytest.mark.parametrize("visibility", ["private", "totals"])
def test_what_a_person_may_not_read_is_not_found(store, viewer, found, client, visibility):
    store.visibility = visibility
    store.save()
    session, theirs = store.sessions.first(), Api(viewer)
    for query in ("test", "→", "-absent", "person:admin", "kind:reply"):
        page = theirs.get("/search", q=query)
        assert (page["items"], page["total"]) == ([], 0)
    assert theirs.call("GET", f"/sessions/{session.pk}/find", q="test").status_code == 404
    client.force_login(viewer)
    assert client.get(f"/sessions/{session.pk}/find/?q=test").status_code == 404
    assert found("test") == RANKED


def test_other_apps_hits_join_their_session_or_stand_alone(store, api, found, viewer, monkeypatch):
    session = store.sessions.get(native_id="s1")
    note = Hit("Note", "/note", "Comment", "a risky test", session.pk)
    hits = [note, Hit("Risky skill", "/skill", "Skill", "Refunds")]
    monkeypatch.setattr(providers, "kinds", lambda: {"note": lambda user, query: hits})

    page = api.get("/search", q="risky")
    assert [(item["session_id"], item["snippets"][0]["url"]) for item in page["items"]] == [(session.pk, "/note")]
    assert [other["title"] for other in page["others"]] == ["Risky skill"]
    [item] = [item for item in api.items("/search", q="test") if item["session_id"] == session.pk]
    assert [snippet["label"] for snippet in item["snippets"]] == ["Reply", "Comment"]
    assert found("kind:note") == found("kind:note test") == ["s1"]
    assert found("risky tool:bash") == found("risky project:none") == found("risky -start") == []
    store.visibility = "private"
    store.save()
    assert Api(viewer).items("/search", q="risky") == []


def test_the_command_prints_what_the_api_answers(store, api, capsys, monkeypatch):
    call_command("search", "a", "test", "--json")
    printed, answered = json.loads(capsys.readouterr().out)["items"], api.items("/search", q="a test")
    assert [item["snippets"] for item in printed] == [item["snippets"] for item in answered]
    monkeypatch.setattr("apps.search.results.TIME_LIMIT_S", 0)
    call_command("search", "→", "--limit=4")
    output = capsys.readouterr()
    assert output.out.count("  Prompt: start →\n") == 4
    assert "There are more" in output.err
