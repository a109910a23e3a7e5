import html
import re
from pathlib import Path

import pytest

import apps
from apps.accounts.actions import in_words
from apps.accounts.audit import audit
from apps.accounts.models import AuditEntry
from apps.accounts.people import add_user
from apps.purge.removal import purge_session
from apps.reviews.queues import create_queue, delete_queue
from apps.sources.managing import change_source
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import append, import_store

PAGE = "/audit/"
TABLE = "/admin/accounts/apitoken/"


@pytest.fixture
def source(reviewer):
    source = Source.objects.create(kind="claude-code", path="/store", name="laptop", owner=reviewer)
    audit(reviewer, "session.purge", "Merger plans", source.pk, path="/store/merger.jsonl")
    return source


def lines(client, **query):
    return [(line.action, line.name, line.details) for line in client.get(PAGE, query).context["lines"]]


def test_the_log_is_filtered_by_person_action_text_and_time(api, source):
    [entry] = api.items("/audit", actor="reviewer", action="session.", q="merger", after="2020-01-01T00:00:00Z")
    assert (entry["target"], entry["detail"]) == ("Merger plans", {"path": "/store/merger.jsonl"})
    assert api.items("/audit", before="2020-01-01T00:00:00Z") == []


def test_the_page_shows_and_finds_an_entry_of_a_readable_source(signed_in, source):
    assert "/store/merger.jsonl" in signed_in.get(PAGE, {"q": "plans"}).text


@pytest.mark.parametrize("fate", ["totals", "private", "removed"])
def test_an_entry_about_a_hidden_source_says_only_who_did_what(api, signed_in, source, fate):
    Source.objects.all().delete() if fate == "removed" else Source.objects.update(visibility=fate)

    [entry] = api.items("/audit", action="session.")
    assert (entry["actor"], entry["target"], entry["detail"]) == ("reviewer", None, None)
    assert api.items("/audit", q="merger") == []
    assert "merger" not in signed_in.get(PAGE).text.lower()
    assert lines(signed_in, action="session.") == [("Purged the session", "In a source that you cannot read", [])]
    assert lines(signed_in, q="merger") == []


def test_the_management_tables_send_strangers_to_the_throttled_sign_in(client, admin):
    assert client.get(TABLE, follow=True).redirect_chain[-1][0] == f"/sign-in/?next={TABLE}"
    assert client.post("/admin/login/", {"username": "admin", "password": "x"}).url == "/sign-in/?next=/admin/"


def test_every_management_table_opens(signed_in):
    tables = [model["admin_url"] for app in signed_in.get("/admin/").context["app_list"] for model in app["models"]]
    assert TABLE in tables
    assert "/admin/auth/group/" not in tables
    assert {signed_in.get(table).status_code for table in tables} == {200}
    assert signed_in.get(TABLE, {"digest__startswith": "a"}).status_code == 400


def test_the_pages_days_are_the_viewers_and_its_api_link_keeps_its_filters(signed_in, admin):
    for name, at in [("early", "01T22:59"), ("first", "01T23:00"), ("last", "02T22:59"), ("late", "02T23:00")]:
        AuditEntry.objects.create(actor=admin, action="user.add", target=name, at=f"2026-01-{at}Z")
    signed_in.cookies["tracedesk_zone"] = "Europe/Berlin"
    query = {"action": "user.add", "actor": "admin", "from": "2026-01-02", "to": "2026-01-02"}

    link = html.unescape(re.search(r'href="(/api/v1/audit[^"]+)"', signed_in.get(PAGE, query).text)[1])

    assert [name for _, name, _ in lines(signed_in, **query)] == ["last", "first"]
    assert [entry["target"] for entry in signed_in.get(link).json()["items"]] == ["last", "first"]


@pytest.mark.parametrize("query", [{"from": "soon"}, {"to": "9999-12-31"}, {"cursor": "x"}])
def test_a_filter_that_cannot_be_read_is_pointed_out(signed_in, query):
    assert signed_in.get(PAGE, query).status_code == 422


def test_older_entries_follow_with_the_same_filter_and_none_twice(signed_in, admin):
    for number in range(60):
        audit(admin, "price.remove", f"model-{number}")
    first = signed_in.get(PAGE, {"action": "price."})
    audit(admin, "price.remove", "meanwhile")

    older = signed_in.get(PAGE + html.unescape(re.search(r'href="([^"]+)" rel="next"', first.text)[1]))

    names = [line.name for page in (first, older) for line in page.context["lines"]]
    assert names == [f"model-{number}" for number in reversed(range(60))]
    assert "60 of 61 entries match" in first.text


def test_the_page_and_its_filter_say_actions_in_words(signed_in, source, reviewer):
    audit(reviewer, "source.change", source, source.pk, writable="True")
    page = signed_in.get(PAGE, {"action": "source.change"}).text
    assert (page.count(">Changed the source<"), page.count(">Purged the session<")) == (2, 1)
    assert "writable: yes" in page


@pytest.mark.parametrize(
    ("action", "target", "detail", "name", "details"),
    [
        ("budget.set", "Daily budget", {"daily_microdollars": 20_000_000}, "Daily budget", ["$20.00 a day"]),
        (
            "price.set",
            "large-1",
            {"microdollars_per_million": {"cache_read": 75_000}},
            "large-1",
            ["cache read $0.075"],
        ),
        ("user.role", "guest", {"before": "viewer", "role": "admin"}, "guest", ["from viewer to admin"]),
    ],
)
def test_details_are_in_the_pages_units_and_words(signed_in, action, target, detail, name, details):
    audit(None, action, target, **detail)
    assert lines(signed_in, q=target) == [(in_words(action), name, details)]


@pytest.mark.parametrize(
    ("visibility", "name", "details"), [("team", "Weekly", ["made by admin"]), ("private", "A queue made by admin", [])]
)
def test_a_deleted_queue_is_named_only_if_the_team_could_see_it(signed_in, admin, store, visibility, name, details):
    Transcript(store).prompt("Go")
    source = import_store(store, owner=admin, visibility=visibility)

    delete_queue(create_queue("Weekly", list(source.sessions.all()), by=admin), by=admin)

    assert lines(signed_in, action="queue.delete") == [(in_words("queue.delete"), name, details)]
    assert len(lines(signed_in, q="Weekly")) == len(details)


def test_a_purged_session_is_placed_in_its_source_and_its_title_is_gone(signed_in, admin, store):
    Transcript(store, "s1").prompt("Merger plans")
    source = import_store(store)
    audit(admin, "comment.delete", f"session {source.sessions.get().pk}", source.pk)
    purge_session(source.sessions.get(), by=admin)
    change_source(source, by=admin, name="Laptop")

    gone = "A session that is no longer here"
    assert lines(signed_in)[1:3] == [
        ("Purged the session", gone, ["in Laptop", "1 session"]),
        ("Deleted a comment on", gone, ["in Laptop"]),
    ]
    assert lines(signed_in, action="source.add")[0][1] == "Laptop"
    assert "Merger" not in signed_in.get(PAGE).text


def test_an_edit_links_to_its_config_and_diff_and_more_rows_take_no_more_queries(
    signed_in, api, store, same_query_count
):
    Transcript(store).prompt("Go")
    append(store / "agents/aide.md", "---\nname: aide\ndescription: Helps.\n---\nHelp.\n")
    source = import_store(store, writable=True)
    agent = source.config_entries.get()

    def edit():
        [loaded] = api.items("/agents")
        fields = {"prompt": loaded["fields"]["prompt"] + "More.\n"}
        api.call("PATCH", f"/agents/{agent.pk}", {"revision": loaded["revision"], "fields": fields, "reason": "Why"})
        audit(add_user(f"person{loaded['revision']}", "viewer"), "session.add_messages", "s1", source.pk, write=99)

    edit()
    same_query_count(lambda: signed_in.get(PAGE), lambda: [edit() for _ in range(3)])

    newest = signed_in.get(PAGE, {"action": "config."}).context["lines"][0]
    assert (newest.url, newest.change_url) == (agent.get_absolute_url(), f"{agent.url('history')}?to=5")
    assert newest.details == [f"in {source}", "agents/aide.md", "“Why”"]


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

    page = signed_in.get(PAGE, {"q": "merger"}).text
    assert re.findall(r'href="([^"]+)"[^>]*>Merger &lt;plans&gt;<', page) == [session.get_absolute_url()] * 2
    Source.objects.update(visibility="private")
    assert "Merger" not in signed_in.get(PAGE).text
    assert lines(signed_in, q="merger") == []


def test_an_entry_says_which_token_acted(api, admin, signed_in, reviewer):
    token = admin.tokens.get()
    admin.tokens.update(label="nightly")
    api.call("PATCH", f"/people/{reviewer.pk}", {"role": "viewer"})
    signed_in.post(f"/people/{reviewer.pk}/", {"role": "admin"})

    entries = api.items("/audit", action="user.role")
    page = signed_in.get("/audit/", {"token_id": token.pk}).text

    assert [(each["token_id"], each["token_label"]) for each in entries] == [(None, None), (token.pk, "nightly")]
    assert [each["id"] for each in api.items("/audit", token_id=token.pk)] == [entries[1]["id"]]
    assert (page.count("data-row"), ">nightly</a>" in page) == (1, True)
