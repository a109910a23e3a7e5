import os
import re
import shutil
from itertools import permutations

import pytest

from apps.projects.changing import rename_project
from apps.projects.regrouping import locate_earlier_sessions, regroup_sessions
from apps.sessions import worktrees
from apps.sessions.models import FileEdit, Session
from apps.sources.managing import change_source
from apps.sync.run import sync_source
from tests.projects.conftest import git, projects, record, repository, write
from tests.support.stores import append, import_store

SHOP = "git@github.com:acme/shop.git"


def files(api):
    return sorted((file["project"], file["path"], file["edits"]) for file in api.items("/files"))


@pytest.mark.parametrize(
    ("root", "branch"),
    [
        ("/home/dev/shop/.claude/worktrees/calm-otter", "worktree-calm-otter"),
        ("/home/dev/shop/.claude/worktrees/one/.claude/worktrees/two", "main"),
        ("/home/dev/shop/.worktrees/1", "main"),
        ("/home/dev/shop/.worktrees/fix/tax-rounding", "main"),
        ("/home/dev/shop/.worktrees/feat/login", "feat/login"),
        ("/home/dev/shop.worktrees/feat/gift-cards", "main"),
        ("/home/dev/shop-worktrees/tax", "tax"),
        ("/home/dev/shop/.conductor/oslo", "main"),
        ("/Users/dev/conductor/workspaces/shop/oslo", "main"),
        ("/Users/dev/.codex/worktrees/x7k2/shop", "HEAD"),
        ("/Users/dev/.cursor/worktrees/shop/qzt", "main"),
        ("/Users/dev/.claude-worktrees/shop/calm-otter", "main"),
        ("/Users/dev/src/worktrees/shop/tax", "main"),
        ("C:\\Users\\dev\\shop\\.worktrees\\tax", "main"),
    ],
)
def test_a_worktree_and_its_subfolder_are_told_by_their_layout(api, store, root, branch):
    write(store, "top", root, f"{root}/web/footer.ts", branch=branch)
    write(store, "below", f"{root}/web", "footer.ts", branch=branch)
    write(store, "main", "/home/dev/shop", "/home/dev/shop/web/footer.ts")
    import_store(store)

    assert set(projects().values()) == {"shop"}
    assert files(api) == [("shop", "web/footer.ts", 3)]


def test_edits_in_another_checkout_of_the_repository_join_the_files_history(api, store):
    write(store, "a", "/home/dev/shop", "/home/dev/shop/.worktrees/tax/cart.py", "/home/dev/shop.worktrees/x/cart.py")
    write(store, "b", "/home/dev/shop/.worktrees/1", "/home/dev/shop/cart.py", "../2/cart.py", "/home/dev/blog/cart.py")
    import_store(store)

    assert files(api) == [("shop", "/home/dev/blog/cart.py", 1), ("shop", "cart.py", 4)]
    assert all("+b" in edit["diff"] for edit in api.items("/files/edits", path="cart.py"))


@pytest.mark.parametrize(
    ("folder", "branch", "project"),
    [
        ("shop-fix-tax", "fix/tax", "shop"),
        ("shop.gift-cards", "dev/gift-cards", "shop"),
        ("shop-api", "api", "shop-api"),
        ("shop-fix-tax", "main", "shop-fix-tax"),
        ("fix-tax", "fix-tax", "fix-tax"),
    ],
)
def test_a_worktree_beside_its_checkout_is_told_by_its_branch(db, store, folder, branch, project):
    write(store, "a", f"/home/dev/{folder}", branch=branch)
    import_store(store)

    assert projects() == {"a": project}


@pytest.mark.parametrize("cwd", ["/home/dev", "/home/dev/src", "/home/dev/src/blog"])
def test_an_edit_from_another_folder_joins_the_files_history(api, signed_in, admin, store, cwd):
    outside = write(store, "outside", cwd, "/home/dev/src/shop/cart.py")
    source = import_store(store)
    write(store, "inside", "/home/dev/src/shop", "cart.py")
    sync_source(source)
    assert files(api) == [("shop", "cart.py", 2)]

    outside.call("Write", {"file_path": "/home/dev/src/shop/.worktrees/1/cart.py", "content": "b"})
    sync_source(source)
    rename_project(admin, "shop", "store")

    assert files(api) == [("store", "cart.py", 3)]
    edits = api.items("/files/edits", project="store", path="cart.py")
    assert [(edit["project"], "+b" in edit["diff"]) for edit in edits] == [("store", True)] * 3
    changes = signed_in.get(f"/sessions/{Session.objects.get(native_id='outside').pk}/changes/")
    assert "?path=cart.py&amp;project=store" in changes.text


def test_an_edit_does_not_tell_of_a_private_checkout(api, start_in, store, reviewer):
    start_in("hidden", reviewer, "private", secret="/home/dev/src/shop")
    write(store, "outside", "/home/dev/src", "shop/cart.py")
    import_store(store)

    assert files(api) == [("src", "shop/cart.py", 1)]


def test_windows_spells_one_folder_in_any_case(api, store):
    write(store, "a", "c:\\Users\\dev\\shop", "C:\\Users\\dev\\shop\\src\\Footer.ts")
    write(store, "b", "C:\\users\\dev\\Shop\\src", "\\\\?\\c:\\Users\\dev\\shop\\src\\Footer.ts")
    write(store, "c", "D:/Shop", "src\\Footer.ts")
    import_store(store)

    assert files(api) == [("shop", "src/Footer.ts", 3)]


@pytest.mark.parametrize("shelf", ["/", "/home/dev", "/home/dev/src", "/Users/dev/Documents/GitHub", "C:/Users/dev"])
def test_a_folder_that_holds_projects_does_not_swallow_them(start_in, shelf):
    start_in(above=shelf, shop=f"{shelf.rstrip('/')}/shop", blog=f"{shelf.rstrip('/')}/blog")

    assert (projects()["shop"], projects()["blog"]) == ("shop", "blog")


def test_a_folder_in_which_no_branch_was_recorded_is_no_repository(db, store):
    write(store, "above", "/home/dev/clients", branch="HEAD")
    write(store, "shop", "/home/dev/clients/shop")
    import_store(store)

    assert projects() == {"above": "clients", "shop": "shop"}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_the_order_of_imports_does_not_matter(api, tmp_path, order):
    write(tmp_path / "0", "below", "/home/dev/mine/web", "/home/dev/mine/web/footer.ts", "/home/dev/mine/README.md")
    write(tmp_path / "1", "elsewhere", "/Users/other/shop", "web/footer.ts")
    for number in order:
        if number == 2:
            record(tmp_path / "2", "top", "/home/dev/mine", SHOP)
        else:
            import_store(tmp_path / str(number))

    assert set(projects().values()) == {"shop"}
    assert files(api) == [("shop", "README.md", 1), ("shop", "web/footer.ts", 2)]


def test_two_remotes_with_one_last_name_are_two_projects(start_in, tmp_path):
    record(tmp_path / "a", "ours", "/home/dev/shop", SHOP)
    record(tmp_path / "b", "ours-too", "/home/dev/clone/shop/web", "https://dev:hunter2@github.com/Acme/shop")
    record(tmp_path / "c", "theirs", "/home/dev/other/shop", "git@github.com:rival/shop.git")
    start_in(beside="/home/dev/other/shop", unknown="/Users/dev/shop")

    found = {name: project.lower() for name, project in projects().items()}
    assert found == {
        "ours": "acme/shop",
        "ours-too": "acme/shop",
        "theirs": "rival/shop",
        "beside": "rival/shop",
        "unknown": "shop",
    }
    assert Session.objects.get(native_id="ours-too").root == "/home/dev/clone/shop"
    assert "hunter2" not in repr(list(Session.objects.values()))


def test_a_repository_that_moved_to_another_owner_stays_one_project(db, store):
    record(store, "before", "/home/dev/shop", "git@github.com:old-name/shop.git")
    record(store, "after", "/home/dev/shop", SHOP)

    assert set(projects().values()) == {"shop"}


def test_a_folder_that_held_two_repositories_does_not_join_them(start_in, tmp_path):
    record(tmp_path / "codex", "shop", "/app", SHOP)
    record(tmp_path / "codex", "blog", "/app", "git@github.com:acme/blog.git")
    start_in(unknown="/app")

    assert projects() == {"shop": "shop", "blog": "blog", "unknown": "app"}


def test_an_export_brings_its_repository_back(api, tmp_path):
    session = record(tmp_path / "codex", "a", "/home/dev/mine", SHOP).sessions.get()
    append(tmp_path / "runs/a.json", api.call("GET", f"/sessions/{session.pk}/export", format="atif").getvalue())

    assert import_store(tmp_path / "runs").sessions.get().remote == "github.com/acme/shop"


def test_checkouts_on_this_machine_go_by_their_remote(api, store, tmp_path):
    main = repository(tmp_path / "first", SHOP)
    second = repository(tmp_path / "second", "https://dev:hunter2@github.com/acme/shop")
    git(main, "worktree", "add", tmp_path / "anywhere")
    git(tmp_path, "clone", main, "copy")
    for root in (main, second, tmp_path / "anywhere", tmp_path / "copy"):
        (root / "web").mkdir()
        write(store, root.name, root / "web", root / "web/footer.ts")
    import_store(store)

    assert files(api) == [("shop", "web/footer.ts", 4)]
    assert set(Session.objects.values_list("remote", flat=True)) == {"github.com/acme/shop"}


def test_a_submodule_is_its_own_project_and_a_worktree_needs_no_remote(start_in, tmp_path):
    main = repository(tmp_path / "shop")
    git(main, "submodule", "add", repository(tmp_path / "theme", "git@github.com:acme/theme.git"), "vendor/look")
    git(main, "worktree", "add", tmp_path / "anywhere")

    start_in(main=main, module=main / "vendor/look", worktree=tmp_path / "anywhere")

    assert projects() == {"main": "shop", "module": "theme", "worktree": "shop"}


def test_a_deleted_worktree_changes_nothing(api, store, tmp_path):
    worktree = tmp_path / "anywhere"
    git(repository(tmp_path / "first", SHOP), "worktree", "add", worktree)
    transcript = write(store, "a", worktree / "web", worktree / "web/footer.ts")
    source = import_store(store)

    shutil.rmtree(worktree)
    transcript.call("Write", {"file_path": str(worktree / "web/footer.ts"), "content": "c"})
    transcript.path.write_text("\n" + transcript.path.read_text())  # So that it is read whole.
    sync_source(source)

    assert files(api) == [("shop", "web/footer.ts", 2)]


def test_a_worktree_deleted_before_the_import_takes_the_remote_of_its_checkout(api, store, tmp_path):
    gone = repository(tmp_path / "first", SHOP) / ".worktrees/tax"
    write(store, "a", gone, gone / "cart.py")
    import_store(store)

    assert files(api) == [("shop", "cart.py", 1)]


def test_dotfiles_in_the_home_folder_do_not_take_the_folders_below(start_in, tmp_path, monkeypatch):
    home = repository(tmp_path / "home", "git@github.com:dev/dotfiles.git")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    (home / "notes").mkdir()

    start_in(notes=home / "notes")

    assert projects() == {"notes": "notes"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="It needs named pipes.")
def test_a_damaged_checkout_is_named_after_its_folder(start_in, tmp_path):
    piped = repository(tmp_path / "piped")
    (piped / ".git/config").unlink()
    os.mkfifo(piped / ".git/config")
    (tmp_path / "lost").mkdir()
    (tmp_path / "lost/.git").write_bytes(b"gitdir: \x00\xff/nowhere")

    start_in(piped=piped, lost=tmp_path / "lost")

    assert projects() == {"piped": "piped", "lost": "lost"}


def test_a_private_source_has_no_part_in_the_teams_projects(start_in, tmp_path, reviewer):
    start_in(top="/home/dev/shop/web", namesake="/Users/dev/blog")
    ours = record(tmp_path / "ours", "ours", "/Users/dev/shop", SHOP)
    hidden = record(tmp_path / "hidden", "hidden", "/home/dev/shop", "git@github.com:secret/shop.git")
    assert projects() == {"top": "secret/shop", "namesake": "blog", "ours": "acme/shop", "hidden": "secret/shop"}

    change_source(hidden, by=None, owner=reviewer, visibility="private")
    regroup_sessions.drain()

    assert projects() == {"top": "web", "namesake": "blog", "ours": "shop", "hidden": "secret/shop"}
    assert ours.sessions.get().repository == "github.com/acme/shop"


def test_sessions_of_an_earlier_version_get_their_projects_without_their_files(api, store):
    write(store, "a", "/home/dev/shop.worktrees/tax/web", "footer.ts")
    import_store(store)
    shutil.rmtree(store)
    Session.objects.update(root=None, checkout="", main_checkout="", found_project="", project="web")
    FileEdit.objects.update(path="footer.ts")

    locate_earlier_sessions()

    assert files(api) == [("shop", "web/footer.ts", 1)]


def test_a_formats_worktrees_may_be_called_anything(monkeypatch):
    monkeypatch.setattr(worktrees, "_OF_AGENTS", [re.compile(r"(?P<main>.*/\.agent/trees/[^/]+/[^/]+)(?:/|$)")])

    assert worktrees.worktree_of("/home/dev/.agent/trees/7/shop/web").root == "/home/dev/.agent/trees/7/shop"
