import shutil

from apps.projects import regrouping
from apps.projects.changing import rename_project
from apps.sources.managing import change_source
from tests.projects.conftest import repository, write
from tests.support.stores import import_store


def test_the_server_takes_the_checkout_that_the_laptop_found(laptop, admin, reviewer, store, tmp_path):
    root = repository(tmp_path / "first", "https://dev:hunter2@github.com/acme/shop.git")
    write(store, "a", root / "web", "footer.ts")
    source = import_store(store, owner=reviewer)
    rename_project(admin, "shop", "store")
    shutil.rmtree(root / ".git", ignore_errors=True)

    laptop.push()

    session = laptop.copy.sessions.get()
    assert (session.project, session.repository) == ("store", "github.com/acme/shop")
    assert session.file_edits.get().path == "web/footer.ts"
    assert "hunter2" not in laptop.sent

    change_source(source, by=reviewer, visibility="totals")
    laptop.push()

    assert "acme" not in laptop.sent
    assert not any(word in repr(list(laptop.copy.sessions.values())) for word in ("acme", "first", "shop", "store"))


def test_the_server_does_not_look_at_its_own_disk(laptop, reviewer, store, tmp_path):
    write(store, "a", tmp_path / "folder")
    import_store(store, owner=reviewer)
    repository(tmp_path / "folder", "git@github.com:server/own.git")

    laptop.push()

    assert laptop.copy.sessions.values_list("project", "remote").get() == ("folder", "")


def test_a_push_leaves_regrouping_to_the_runner(laptop, admin, reviewer, store, monkeypatch):
    write(store, "a", "/home/dev/shop/.worktrees/1")
    import_store(store, owner=reviewer)
    rename_project(admin, "shop", "store")
    regrouping.regroup_sessions.drain()
    runs = []
    monkeypatch.setattr(regrouping, "regroup", lambda **given: runs.append(given))

    laptop.push()

    assert (laptop.copy.sessions.get().project, len(runs)) == ("store", 0)
    regrouping.regroup_sessions.drain()
    assert len(runs) == 1
