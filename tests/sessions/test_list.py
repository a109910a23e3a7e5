from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.sessions.filters import SORTS, all_filters, filtered_sessions
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


@pytest.fixture
def team(tmp_path, admin, reviewer):
    late = datetime(2025, 3, 1, 23, 30, tzinfo=UTC)
    Transcript(tmp_path / "a", "calm", start=late).prompt("Calm", gitBranch="fix").reply("Done")
    loop = Transcript(tmp_path / "a", "loop", cwd="/srv/api", start=late + timedelta(days=5), model="claude-opus-4-1")
    loop.prompt("Loop")
    for _ in range(3):
        loop.call("Bash", {"command": "make"}, "no", failed=True)
    Transcript(tmp_path / "b", "fresh", start=datetime.now(UTC), model="mödel").prompt("Fresh").reply("Hi")
    Transcript(tmp_path / "c", "hidden", cwd="/srv/secret-project").prompt("Hidden")
    import_store(tmp_path / "a", owner=admin)
    import_store(tmp_path / "b", owner=reviewer)
    import_store(tmp_path / "c", owner=reviewer, visibility="private")


def test_page_api_and_stored_query_select_the_same_sessions(team, signed_in, api, admin):
    expected = {
        "": "fresh loop calm",
        "mine=true": "loop calm",
        "mine=false": "fresh",
        "person=Reviewer": "fresh",
        "project=api": "loop",
        "branch=fix": "calm",
        "kind=crabtalk": "",
        "model=mödel": "fresh",
        "model=claude-opus-4": "",
        "failing=true": "loop",
        "costly=true": "loop",
        "signal=repeated_failures": "loop",
        "signal=interrupted": "",
        "archived=true": "",
        "days=7": "fresh",
        "from=2025-03-02&to=2025-03-31": "loop",
        "from=2025-03-02&to=2025-03-02&tz=Asia/Kolkata": "calm",
        "sort=title": "calm fresh loop",
        "sort=-failed&mine=true": "loop calm",
    }
    for query, names in expected.items():
        parameters = dict(pair.split("=") for pair in query.split("&") if pair)
        assert [item["native_id"] for item in api.items("/sessions", limit=1, **parameters)] == names.split(), query
        assert [each.native_id for each in signed_in.get("/", parameters).context["sessions"]] == names.split(), query
        assert {each.native_id for each in filtered_sessions(admin, query)} == set(names.split()), query


def test_every_sort_pages_through_every_session(team, api):
    for sort in [sign + name for name in SORTS for sign in ("", "-")]:
        assert len({item["id"] for item in api.items("/sessions", limit=1, sort=sort)}) == 3


def test_bad_filter_is_refused_by_name(api):
    bad = {"days": "x", "from": "May", "to": "9999-12-31", "sort": "id", "mine": "eh", "tz": "Mars", "project": "\0"}
    for name, value in bad.items():
        response = api.call("GET", "/sessions", **{name: value})
        assert (response.status_code, response.json()["detail"][0]["loc"]) == (422, [name])


def test_every_filter_is_in_the_api_docs(api):
    parameters = api.get("/openapi.json")["paths"]["/api/v1/sessions"]["get"]["parameters"]
    assert {*all_filters(), "limit", "sort"} <= {each["name"] for each in parameters}


def test_menus_name_nothing_from_a_private_source(team, signed_in):
    for url in ("/", "/?menus=all", "/sessions/menus/"):
        assert "secret-project" not in signed_in.get(url).text


def test_further_menus_come_when_asked_for_and_a_chosen_one_stays(team, signed_in):
    assert '<select name="model">' not in signed_in.get("/").text
    for url in ("/?menus=all", "/sessions/menus/"):
        assert '<option value="claude-sonnet-4-6">' in signed_in.get(url).text
    for url in ("/?kind=claude-code", "/sessions/menus/?kind=claude-code"):
        assert '<option value="claude-code" selected>Claude Code' in signed_in.get(url).text


def test_empty_list_offers_to_widen(team, signed_in):
    page = signed_in.get("/?days=7&mine=true").text
    assert "Nothing in the last 7 days" in page
    assert '<a href="/?mine=true">2 sessions in all time</a>' in page


def test_new_sessions_are_announced(team, signed_in, tmp_path):
    url = f"/sessions/arrivals/?newest={signed_in.get('/').context['newest_id']}"
    assert "new session" not in signed_in.get(url).text
    Transcript(tmp_path / "a", "new").prompt("New")
    import_store(tmp_path / "a")
    assert "1 new session<" in signed_in.get(url).text
    assert "new session" not in signed_in.get(f"{url}&failing=true").text


def test_queries_do_not_grow_with_the_rows(team, signed_in, tmp_path, django_assert_max_num_queries):
    with CaptureQueriesContext(connection) as few:
        signed_in.get("/")
    allowed = len(few)
    for number in range(52):
        Transcript(tmp_path / "a", f"more-{number}").prompt("More")
    import_store(tmp_path / "a")
    with django_assert_max_num_queries(allowed):
        assert "1–50 of 55 sessions" in signed_in.get("/").text


def test_next_session_follows_the_filtered_list(team, signed_in, admin):
    calm, fresh, _ = filtered_sessions(admin, "").order_by("title")
    assert signed_in.get(f"/sessions/{calm.pk}/next/?sort=title").url == fresh.get_absolute_url()
    assert "last session in the list" in signed_in.get(f"/sessions/{calm.pk}/next/", follow=True).text
