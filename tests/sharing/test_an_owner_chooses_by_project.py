import pytest

from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.sources.managing import change_source
from apps.sync.run import import_source, sync_source
from tests.formats.claude_code.writer import Transcript
from tests.projects.conftest import record, repository, write
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.stores import append, import_store

SHOP, DIARY = "/home/dev/shop", "/home/dev/diary"


@pytest.fixture
def two_projects(store, reviewer):
    def make(visibility):
        append(store / "CLAUDE.md", "My own rules")
        Transcript(store, "shop", cwd=SHOP).prompt("Fix the cart").reply("Done")
        Transcript(store, "diary", cwd=DIARY).prompt("Dear diary").reply("Yes")
        return import_store(store, owner=reviewer, visibility=visibility)

    return make


def choose(person, key, visibility):
    assert Api(person).call("PUT", "/sharing/projects", {"key": key, "visibility": visibility}).status_code == 204


def seen_by(api):
    return sorted(session["native_id"] for session in api.items("/sessions", include_subagents="true"))


def output_tokens(api, **query):
    return (api.get("/usage", **query)["totals"]["tokens"] or {}).get("output")


@pytest.mark.parametrize(("visibility", "counted"), [("private", 5), ("totals", 10)])
def test_a_narrowed_project_is_hidden_with_its_later_sessions(two_projects, store, api, reviewer, visibility, counted):
    source = two_projects("team")

    choose(reviewer, DIARY, visibility)
    assert (seen_by(api), output_tokens(api), api.items("/search", q="diary")) == (["shop"], counted, [])

    Transcript(store, "later", cwd=f"{DIARY}/2026").prompt("Dear diary again")
    sync_source(source)
    assert (seen_by(api), seen_by(Api(reviewer))) == (["shop"], ["diary", "later", "shop"])
    assert [project["name"] for project in api.items("/projects")] == ["shop"]
    assert output_tokens(api, project="diary") is None


def test_sharing_one_project_of_a_private_store_shares_nothing_else(two_projects, store, api, reviewer):
    source = two_projects("private")

    choose(reviewer, SHOP, "team")
    Transcript(store, "new", cwd="/home/dev/taxes").prompt("My taxes")
    Transcript(store, "web", cwd=f"{SHOP}/web").prompt("Fix the footer")
    append(store / "projects/-home-dev-taxes/new.jsonl", "{damaged\n")
    sync_source(source)

    assert seen_by(api) == ["shop", "web"]
    assert (api.items("/instructions"), api.items("/problems")) == ([], [])
    assert "the projects that reviewer shares" in api.get(f"/sources/{source.pk}")["who_reads"]


def test_the_other_projects_of_a_totals_store_stay_totals(two_projects, api, reviewer):
    two_projects("totals")

    choose(reviewer, SHOP, "team")

    assert (seen_by(api), output_tokens(api)) == (["shop"], 10)
    assert {group["label"] for group in api.get("/usage", by="project")["groups"]} == {"shop", "Not shared"}


def test_opening_a_store_for_new_projects_leaves_the_present_ones_as_they_are(two_projects, store, api, reviewer):
    source = two_projects("private")

    Api(reviewer).call("PUT", f"/sharing/sources/{source.pk}", {"visibility": "team"})
    Transcript(store, "new", cwd="/home/dev/blog").prompt("A post")
    sync_source(source)

    assert (seen_by(api), len(api.items("/instructions"))) == (["new"], 1)


def test_a_private_source_hides_even_a_shared_project(two_projects, api, reviewer):
    source = two_projects("team")
    choose(reviewer, SHOP, "team")

    change_source(source, by=reviewer, visibility="private")

    assert seen_by(api) == []


def test_a_choice_holds_for_a_repositorys_other_clones_and_not_for_a_namesake(store, tmp_path, api, reviewer):
    work = repository(tmp_path / "work/api", "git@example.com:acme/api.git")
    write(store, "work", work)
    source = import_store(store, owner=reviewer, visibility="private")
    choose(reviewer, "example.com/acme/api", "team")

    write(store, "clone", repository(tmp_path / "second", "https://example.com/acme/api"))
    write(store, "namesake", repository(tmp_path / "home/api"))
    write(store, "nested", repository(work / "scratch", "git@example.com:me/scratch.git"))
    sync_source(source)

    assert seen_by(api) == ["clone", "work"]


def test_a_repository_that_has_moved_is_one_choice(store, api, reviewer):
    for name, owner in (("before", "dev"), ("after", "acme")):
        source = record(store, name, SHOP, f"git@example.com:{owner}/shop.git")
    change_source(source, by=None, owner=reviewer, visibility="private")
    [project] = Api(reviewer).items("/sharing/projects")

    choose(reviewer, project["key"], "team")

    assert len(seen_by(api)) == project["sessions"] == 2


@pytest.mark.parametrize(("role", "names"), [("admin", ["CLAUDE.md"]), ("reviewer", [])])
def test_an_admins_shared_project_brings_its_configs(store, tmp_path, request, viewer, role, names):
    owner = request.getfixturevalue(role)
    append(tmp_path / "shop/CLAUDE.md", "Run the tests")
    write(store, "a", tmp_path / "shop")
    import_store(store, owner=owner, visibility="private")

    choose(owner, str(tmp_path / "shop"), "team")
    import_source.drain()
    assert [each["name"] for each in Api(viewer).items("/instructions")] == names

    choose(owner, str(tmp_path / "shop"), "private")
    assert Api(viewer).items("/instructions") == []


def test_a_withheld_session_goes_with_its_subagents_until_it_is_released(two_projects, store, api, reviewer):
    source = two_projects("team")
    route = f"/sessions/{Session.objects.get(native_id='shop').pk}/withheld"

    assert api.call("PUT", route).status_code == 403
    Api(reviewer).call("PUT", route)
    subagent = Transcript(store, "shop", cwd="/tmp")
    subagent.path = store / "projects/-home-dev-shop/shop/subagents/agent-a1.jsonl"
    subagent.prompt("Look around", isSidechain=True, agentId="a1")
    sync_source(source)
    assert (seen_by(api), output_tokens(api)) == (["diary"], 5)

    Api(reviewer).call("DELETE", route)
    assert seen_by(api) == ["agent-a1", "diary", "shop"]


def test_a_shared_fork_does_not_name_its_withheld_original(store, admin, reviewer, client):
    original = Transcript(store).prompt("start").reply("one")
    fork = Transcript(store, "s2", start=original.now)
    fork.path.write_text(original.path.read_text().replace('"s1"', '"s2"'))
    original.line("custom-title", customTitle="Hushed title")
    import_store(store, owner=reviewer)
    first, second = Session.objects.order_by("native_id")
    client.force_login(admin)
    assert "Hushed title" in client.get(second.get_absolute_url()).text

    client.force_login(reviewer)
    assert "still read some of its text in 1 fork" in client.post(f"/sessions/{first.pk}/withhold/", follow=True).text

    client.force_login(admin)
    assert "Hushed title" not in client.get(second.get_absolute_url()).text


def test_an_admin_cannot_take_over_or_write_to_a_source_that_keeps_sessions_back(two_projects, api, admin, reviewer):
    source = two_projects("team")
    choose(reviewer, DIARY, "private")

    for change in ({"owner": "admin"}, {"writable": True}):
        assert api.call("PATCH", f"/sources/{source.pk}", change).status_code == 403
    with pytest.raises(Invalid, match="keeps some of its sessions back"):
        change_source(source, by=None, owner=admin)


@pytest.mark.browser
def test_an_owner_chooses_on_the_page(two_projects, reviewer, viewer, visit):
    two_projects("private")
    page = visit(reviewer, "/sharing/")
    assert_accessible(page)

    page.get_by_label(f"Who reads {SHOP}", exact=True).select_option("team")
    page.get_by_role("button", name=f"Save: Who reads {SHOP}").click()

    page.get_by_text("shop: Team can read.").wait_for()
    assert seen_by(Api(viewer)) == ["shop"]
