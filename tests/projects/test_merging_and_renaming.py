import pytest

from apps.accounts.people import add_user
from apps.projects.changing import merge_project, rename_project, undo_change
from apps.projects.models import Change
from apps.reviews.saved_filters import save_filter
from apps.sources.managing import change_source
from apps.sync.run import sync_source
from tests.projects.conftest import projects, record, write
from tests.support.api import Api


@pytest.fixture
def source(start_in):
    return start_in(shop="/home/dev/shop", copy="/home/dev/shop-2", blog="/home/dev/blog")


def merge(api, project, into):
    return api.call("POST", "/projects/merge", {"project": project, "into": into})


def rename(api, project, name):
    return api.call("POST", "/projects/rename", {"project": project, "name": name})


def test_a_merge_holds_for_later_sessions_and_files_until_it_is_undone(api, source, store):
    change = merge(api, "shop-2", "shop").json()
    write(store, "copy", "/home/dev/shop-2", "cart.py")
    write(store, "later", "/Users/other/shop-2/.worktrees/1", "cart.py")
    write(store, "shop", "/home/dev/shop", "cart.py")
    sync_source(source)

    assert [(each["name"], each["sessions"]) for each in api.items("/projects")] == [("blog", 1), ("shop", 3)]
    assert [(each["project"], each["path"], each["sessions"]) for each in api.items("/files")] == [
        ("shop", "cart.py", 3)
    ]

    assert api.call("DELETE", f"/projects/changes/{change['id']}").status_code == 204
    assert projects() == {"shop": "shop", "copy": "shop-2", "later": "shop-2", "blog": "blog"}
    assert api.call("DELETE", f"/projects/changes/{change['id']}").status_code == 404
    logged = [(entry["action"], entry["target"]) for entry in api.items("/audit", action="project.")]
    assert logged == [("project.undo_merge", "shop-2"), ("project.merge", "shop-2")]


@pytest.mark.parametrize("former", ["shop-2", "shop", "store"])
def test_every_former_name_still_selects_the_project(api, admin, viewer, source, store, former):
    write(store, "copy", "/home/dev/shop-2", "cart.py")
    sync_source(source)
    save_filter("Ours", f"project={former}", by=admin, shared=True)
    merge(api, "shop-2", "shop")
    rename(api, "shop", "store")
    rename(api, "store", "Market")

    assert [each["project"] for each in api.items("/sessions", project=former)] == ["Market", "Market"]
    assert [each["path"] for each in api.items("/files", project=former)] == ["cart.py"]
    assert len(api.items("/search", q=f"footer project:{former}")) == 2
    assert [each["name"] for each in Api(viewer).items("/filters")] == ["Ours"]


def test_a_change_stays_with_its_repository_when_a_namesake_appears(api, start_in, tmp_path):
    record(tmp_path / "a", "ours", "/home/dev/shop", "git@github.com:acme/shop.git")
    start_in(copy="/home/dev/shop-2")
    merge(api, "shop-2", "shop")
    rename(api, "shop", "store")

    record(tmp_path / "b", "theirs", "/home/dev/other/shop", "git@github.com:rival/shop.git")

    assert projects() == {"ours": "store", "copy": "store", "theirs": "rival/shop"}
    assert len(api.items("/sessions", project="shop")) == 2


def test_an_earlier_merge_can_be_undone_but_not_a_rename_that_is_built_on(api, source):
    merged = merge(api, "shop-2", "shop").json()
    renamed = rename(api, "shop", "store").json()
    merge(api, "blog", "store")

    assert api.call("DELETE", f"/projects/changes/{renamed['id']}").status_code == 409
    assert api.call("DELETE", f"/projects/changes/{merged['id']}").status_code == 204
    assert projects() == {"shop": "store", "copy": "shop-2", "blog": "store"}


@pytest.mark.parametrize("name", ["", "  ", "two\nlines", "x" * 201, "blog", "shop"])
def test_a_bad_or_taken_name_is_refused(api, source, name):
    assert rename(api, "shop", name).status_code == 422
    assert not Change.objects.exists()


def test_a_project_is_not_merged_into_itself(api, source):
    assert merge(api, "shop", "shop").status_code == 422


def test_a_form_sent_twice_or_left_open_changes_nothing_more(signed_in, admin, source):
    sent = {"project": "shop-2", "into": "shop", "csrfmiddlewaretoken": "one page"}
    assert [signed_in.post("/projects/merge/", sent).status_code for _ in range(2)] == [302, 302]

    stale = signed_in.post("/projects/merge/", {"project": "shop", "into": "shop-2"})

    assert stale.status_code == 422
    assert "It may just have been merged or renamed." in stale.text
    assert Change.objects.count() == 1


def test_the_page_renames_and_undoes_and_the_audit_log_says_so(signed_in, source):
    page = signed_in.post("/projects/rename/", {"project": "shop", "name": "<b>Store</b>"}, follow=True)
    assert "shop is now called &lt;b&gt;Store&lt;/b&gt;." in page.text

    signed_in.post(f"/projects/changes/{Change.objects.get().pk}/undo/")

    assert projects()["shop"] == "shop"
    log = signed_in.get("/audit/").text
    assert "Undid the rename of" in log
    assert "to &lt;b&gt;Store&lt;/b&gt;" in log


def test_a_hidden_project_is_to_an_admin_as_one_that_is_not_there(api, source, start_in, reviewer):
    start_in("hidden", reviewer, "private", secret="/home/dev/secret")

    assert merge(api, "secret", "shop").json() == merge(api, "nothing", "shop").json()
    assert merge(api, "shop", "secret").status_code == 404
    assert rename(api, "blog", "secret").status_code == 201
    assert {each["name"]: each["sessions"] for each in api.items("/projects")}["secret"] == 1


def test_a_change_to_ones_own_private_project_stays_ones_own(api, admin, source, start_in):
    other = add_user("other", "admin")
    start_in("mine", admin, "private", mine="/home/dev/scratch")
    start_in("theirs", other, "private", theirs="/Users/other/scratch")

    change = rename_project(admin, "scratch", "secret-plan")

    assert (projects()["mine"], projects()["theirs"]) == ("secret-plan", "scratch")
    theirs = Api(other)
    assert "secret-plan" not in repr([theirs.items(route) for route in ("/projects", "/projects/changes", "/audit")])
    assert theirs.call("DELETE", f"/projects/changes/{change.pk}").status_code == 404
    assert merge(api, "shop", "secret-plan").status_code == 422
    assert undo_change(admin, change.pk).former == "scratch"


def test_a_former_name_is_withheld_once_its_source_is_hidden(api, admin, source, start_in, reviewer):
    hidden = start_in("hidden", reviewer, secret="/home/dev/secret")
    merge_project(admin, "secret", "shop")

    change_source(hidden, by=reviewer, visibility="private")

    assert "secret" not in repr([api.items("/projects/changes"), api.items("/audit", action="project.")])
    assert api.items("/sessions", project="secret") == []


def test_a_private_change_does_not_reach_ones_own_shared_source(admin, start_in):
    start_in("mine", admin, "private", mine="/home/dev/tmp")
    rename_project(admin, "tmp", "Acme lawsuit")

    start_in("shared", admin, shared="/home/dev/work/tmp")

    assert projects() == {"mine": "Acme lawsuit", "shared": "tmp"}


@pytest.mark.parametrize("visibility", ["private", "team"])
def test_a_merge_is_not_listed_for_the_project_that_was_kept(admin, viewer, start_in, tmp_path, visibility):
    change_source(record(tmp_path / "a", "ours", "/home/dev/api", "git@github.com:acme/api.git"), by=None, owner=admin)
    hidden = start_in("mine", admin, visibility, mine="/home/dev/secret")
    merge_project(admin, "secret", "api")
    change_source(hidden, by=admin, visibility="private")

    record(tmp_path / "b", "theirs", "/home/dev/other/api", "git@github.com:other/api.git")

    assert Api(viewer).items("/projects/changes") == []
    assert Api(viewer).items("/sessions", project="secret") == []
    assert [change["former"] for change in Api(admin).items("/projects/changes")] == ["secret"]


def test_a_rename_does_not_depend_on_a_merge_that_kept_the_name_short(api, start_in, tmp_path):
    record(tmp_path / "a", "ours", "/home/dev/shop", "git@github.com:acme/shop.git")
    start_in(copy="/home/dev/shop-2")
    merged = merge(api, "shop-2", "shop").json()
    record(tmp_path / "b", "theirs", "/home/dev/other/shop", "git@github.com:rival/shop.git")
    rename(api, "shop", "store")

    api.call("DELETE", f"/projects/changes/{merged['id']}")

    assert projects() == {"ours": "store", "copy": "shop-2", "theirs": "rival/shop"}
