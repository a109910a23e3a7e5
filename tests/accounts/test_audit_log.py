import html
import re
from pathlib import Path

import pytest

import apps
from apps.accounts.actions import in_words
from apps.accounts.audit import audit
from apps.sources.models import Source
from tests.support.claude import Transcript
from tests.support.stores import import_store

TABLE = "/admin/accounts/auditentry/"


@pytest.fixture
def source(reviewer):
    source = Source.objects.create(kind="claude-code", path="/store", name="laptop", owner=reviewer)
    audit(reviewer, "session.purge", "Merger plans", source.pk, path="/store/merger.jsonl")
    return source


def test_the_log_is_filtered_by_person_action_text_and_time(api, source):
    [entry] = api.items("/audit", actor="reviewer", action="session.", q="merger", after="2020-01-01T00:00:00Z")
    assert (entry["target"], entry["detail"]) == ("Merger plans", {"path": "/store/merger.jsonl"})
    assert api.items("/audit", before="2020-01-01T00:00:00Z") == []


def test_the_table_shows_and_finds_an_entry_of_a_readable_source(signed_in, source):
    assert "/store/merger.jsonl" in signed_in.get(TABLE, {"q": "plans"}).text


@pytest.mark.parametrize("fate", ["totals", "private", "removed"])
def test_an_entry_about_a_hidden_source_says_only_who_did_what(api, signed_in, source, fate):
    Source.objects.all().delete() if fate == "removed" else Source.objects.update(visibility=fate)

    [entry] = api.items("/audit", action="session.")
    assert (entry["actor"], entry["target"], entry["detail"]) == ("reviewer", None, None)
    assert api.items("/audit", q="merger") == []
    assert "merger" not in signed_in.get(TABLE).text.lower()
    assert "merger" not in signed_in.get(f"{TABLE}{entry['id']}/change/").text.lower()
    assert signed_in.get(TABLE, {"q": "merger"}).context["cl"].result_count == 0
    assert signed_in.get(TABLE, {"target__startswith": "M"}).status_code == 400


def test_the_management_tables_send_strangers_to_the_throttled_sign_in(client, admin):
    assert client.get(TABLE, follow=True).redirect_chain[-1][0] == f"/sign-in/?next={TABLE}"
    assert client.post("/admin/login/", {"username": "admin", "password": "x"}).url == "/sign-in/?next=/admin/"


def test_every_management_table_opens(signed_in):
    tables = [model["admin_url"] for app in signed_in.get("/admin/").context["app_list"] for model in app["models"]]
    assert TABLE in tables
    assert "/admin/auth/group/" not in tables
    assert {signed_in.get(table).status_code for table in tables} == {200}


def test_the_pages_api_link_keeps_its_filters(signed_in, api, admin):
    api.call("POST", "/people", {"name": "new", "role": "viewer"})
    query = {"action": "user.add", "actor__id__exact": admin.pk, "at__gte": "2020-01-01 00:00:00+01:00"}
    page = signed_in.get("/admin/accounts/auditentry/", query).text

    link = html.unescape(re.search(r'href="([^"]+)">API<', page)[1])

    assert [entry["target"] for entry in signed_in.get(link).json()["items"]] == ["new"]


def test_the_table_and_its_filter_say_actions_in_words(signed_in, source, reviewer):
    audit(reviewer, "source.change", source, source.pk, writable="True")
    page = signed_in.get(TABLE, {"action": "source.change"}).text
    assert (page.count(">Changed the source<"), page.count(">Purged the session<")) == (2, 1)
    assert "writable: yes" in page


def test_every_action_that_the_code_records_has_words():
    code = "".join(path.read_text() for path in Path(apps.__path__[0]).rglob("*.py"))
    actions = set(re.findall(r'\b(?:audit|Operation)\(\s*[\w.]+,\s+"([a-z_.]+)"', code))
    assert len(actions) > 30
    assert [action for action in actions if in_words(action) == action] == []


def test_a_session_is_named_by_its_title_only_for_those_who_can_read_it(signed_in, reviewer, store):
    Transcript(store, "s1").prompt("Merger <plans>")
    source = import_store(store, owner=reviewer)
    session = source.sessions.get()
    audit(reviewer, "session.add_messages", "s1", source.pk, write=1)
    audit(reviewer, "comment.delete", f"session {session.pk}", source.pk)

    page = signed_in.get(TABLE, {"q": "merger"}).text
    assert re.findall(r'href="([^"]+)"[^>]*>Merger &lt;plans&gt;<', page) == [session.get_absolute_url()] * 2
    Source.objects.update(visibility="private")
    assert "Merger" not in signed_in.get(TABLE).text
    assert signed_in.get(TABLE, {"q": "merger"}).context["cl"].result_count == 0
