import pytest

from apps.projects.changing import merge_project, rename_project
from apps.projects.models import Change
from apps.purge.removal import purge_session, purge_source
from apps.sessions.models import Session
from tests.projects.conftest import projects, record


@pytest.mark.parametrize("whole_source", [False, True])
def test_the_changes_of_a_purged_project_go_with_it(admin, start_in, tmp_path, whole_source):
    start_in(blog="/home/dev/blog")
    source = record(tmp_path / "a", "a", "/home/dev/secret", "git@github.com:acme/secret.git")
    rename_project(admin, "secret", "lawsuit")
    rename_project(admin, "blog", "news")

    if whole_source:
        purge_source(source, by=admin)
    else:
        purge_session(source.sessions.get(), by=admin)

    assert list(Change.objects.values_list("former", "name")) == [("blog", "news")]
    assert projects() == {"blog": "news"}


def test_a_change_that_is_still_needed_forgets_a_purged_remote(admin, start_in, tmp_path):
    start_in(copy="/home/dev/shop-2")
    record(tmp_path / "a", "ours", "/home/dev/shop", "git@github.com:acme/shop.git")
    merge_project(admin, "shop-2", "shop")

    purge_session(Session.objects.get(native_id="ours"), by=admin)

    assert "acme" not in repr(list(Change.objects.values()))
    assert (Change.objects.count(), projects()) == (1, {"copy": "shop"})
