import os
import re
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.configs import scopes, uses
from apps.configs.models import Entry
from apps.sessions.models import Session, Step
from tests.formats.claude_code.writer import Transcript


@pytest.fixture
def used(desk, claude):
    for name, days, cwd in (
        ("new", 1, "/home/dev/shop"),
        ("old", 40, "/home/dev/shop"),
        ("there", 2, desk.folder / "app"),
    ):
        session = Transcript(claude.root, name, cwd=str(cwd), start=timezone.now() - timedelta(days=days))
        session.prompt("<command-name>/notes</command-name><command-args>now</command-args>")
        session.call("Skill", {"skill": "notes"}, failed=name == "new")
        session.call("mcp__files__list", {})
        session.call("mcp__files__read", {}, failed=True)
    return desk.sync(claude)


def figures(entry):
    return entry["uses"], entry["failures"], entry["never_used"]


def test_uses_and_failures_cover_thirty_days(desk, used):
    assert figures(desk.get("skills", "notes")) == (4, 1, False)
    assert figures(desk.get("mcp-servers", "files")) == (4, 2, False)
    assert figures(desk.get("instructions", "CLAUDE.md")) == (2, 2, False)
    assert figures(desk.get("agents", "reviewer")) == (0, 0, True)


def test_a_projects_server_takes_the_sessions_of_that_project(desk, used):
    desk.add("project", "app", {".mcp.json": {"mcpServers": {"files": {"command": "p"}}}})
    user, project = desk.api.items("/mcp-servers")
    assert (figures(user), figures(project)) == ((2, 1, False), (2, 1, False))
    sessions = [desk.api.items("/sessions", config=entry["id"]) for entry in (user, project)]
    assert [sorted(each["native_id"] for each in found) for found in sessions] == [["new", "old"], ["there"]]


def test_what_crabtalk_does_not_record_is_unknown(desk, crab):
    assert figures(desk.get("mcp-servers", "tracker")) == (None, None, False)


def test_a_session_links_to_the_revision_it_started_under_even_after_a_rename(signed_in, admin, desk, sample):
    root = sample("crabtalk/typical")
    for path in root.rglob("*"):
        os.utime(path, (0, 0))
    desk.add("crabtalk", root)
    desk.patch("agents", "reviewer", name="critic")
    agent, session = Entry.objects.get(name="critic"), Session.objects.filter(agent="reviewer").first()

    assert session in uses.sessions_using(agent, admin)
    assert f'href="{agent.url("history")}?to=1"' in signed_in.get(session.get_absolute_url()).content.decode()
    assert session.get_absolute_url() in signed_in.get(agent.url("sessions")).content.decode()


def test_the_tools_page_and_search_lead_to_a_config_but_not_to_its_secrets(signed_in, used):
    url = Entry.objects.get(name="files").get_absolute_url()
    assert f'href="{url}"' in signed_in.get("/tools/").content.decode()
    assert f'href="{url}"' in signed_in.get("/search/", {"q": "files-server"}).content.decode()
    assert f'href="{url}"' not in signed_in.get("/search/", {"q": "hunter2"}).content.decode()


def test_open_config_leads_to_the_server_that_answered_when_names_clash(signed_in, desk, used):
    for name in ("app", "idle"):
        desk.add("project", name, {".mcp.json": {"mcpServers": {"files": {"command": "p"}}}})
    user, app, _ = (entry["id"] for entry in desk.api.items("/mcp-servers"))

    def offered(path, **query):
        return set(map(int, re.findall(r'href="/mcp-servers/(\d+)/"', signed_in.get(path, query).text)))

    assert offered("/tools/") == {user, app}
    assert offered("/tools/", project="shop") == {user}
    assert offered("/tools/calls/", server="files", project="app") == {app}
    called = [(each["server"], each["config_id"], each["calls"]) for each in desk.api.items("/mcp-servers/called")]
    assert called == [("files", user, 4), ("files", app, 2)]


@pytest.mark.parametrize("page", ["history", "sessions"])
def test_a_configs_own_lists_make_no_query_per_row(signed_in, desk, used, same_query_count, page):
    def add_rows():
        for number in range(3):
            desk.patch("mcp-servers", "files", command=f"server-{number}")
            Transcript(used.root, f"more-{number}", start=timezone.now()).call("mcp__files__list", {})
        desk.sync(used)

    desk.patch("mcp-servers", "files", command="second")
    url = Entry.objects.get(name="files").url(page)
    same_query_count(lambda: signed_in.get(url), add_rows)


def test_the_list_costs_the_same_queries_however_long_it_is(signed_in, desk, used, sample):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert signed_in.get("/configs/").status_code == 200
        return len(captured)

    few = queries()
    desk.add("crabtalk", sample("crabtalk/edges"))
    assert queries() == few
    invalid = signed_in.get("/agents/", {"show": "invalid"}).context["rows"]
    assert [row.entry.name for row in invalid] == ["draft"]


@pytest.fixture
def many_steps(db):
    """On an empty table PostgreSQL takes any index."""
    kinds = ["call", "reply", "context"]
    columns = {"name": "Read", "digest": 0, "revision": 1, "spans": b""}
    Step.objects.bulk_create(Step(id=number, kind=kinds[number % 3], **columns) for number in range(1, 6000))
    Step.objects.filter(id__gt=5800).update(kind="command")
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE agent_sessions_step")


def test_finding_skill_uses_does_not_read_every_call(many_steps):
    plan = uses._skill_steps().explain()

    assert re.search(r"steps_by_name (\(<expr>=|.*\n.*Index Cond: .*lower)", plan), plan


@pytest.mark.parametrize("kind", ["call", "command", "context"])
def test_one_sessions_steps_of_a_kind_are_still_found_by_their_ids(many_steps, kind):
    plan = Step.objects.filter(id__range=(1, 10), kind=kind).explain()

    assert re.search(r"rowid>|Cond: .*id >=", plan), plan


@pytest.mark.parametrize(
    ("cwd", "is_inside"),
    [("C:\\Work\\shop", True), ("c:\\work\\shop\\api", True), ("C:/Work/shop/api", True), ("C:\\Work\\shop2", False)],
)
def test_a_server_of_a_windows_project_reaches_the_sessions_below_it(desk, cwd, is_inside):
    account = {"projects": {"C:/Work/shop": {"mcpServers": {"files": {"command": "f"}}}}}
    source = desk.add("claude-code", "store", {".claude.json": account})
    Transcript(source.root).prompt("hello")
    desk.sync(source)
    Session.objects.update(cwd=cwd)
    server = source.config_entries.get()

    assert scopes.reaches(server, source, cwd) is is_inside
    assert Session.objects.filter(scopes.reach(server)).exists() is is_inside
