import json
from importlib import metadata

import pytest

from apps.configs.models import Entry
from apps.lib.errors import Refusal
from apps.push.models import Identity, Machine, PushedSource, Sent, Share
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.projects.conftest import repository, write
from tests.support.api import Api
from tests.support.pushing import forget
from tests.support.stores import append, import_store


@pytest.fixture
def shop(tmp_path):
    root = repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    append(root / "CLAUDE.md", "Run the tests")
    append(root / "CLAUDE.local.md", "hush: my own notes")
    append(root / ".mcp.json", json.dumps({"mcpServers": {"db": {"command": "db"}}}))
    return root


@pytest.fixture
def diary(tmp_path):
    append(repository(tmp_path / "shop-hush") / "CLAUDE.md", "hush")
    return tmp_path / "shop-hush"


@pytest.fixture
def source(store, shop, diary, reviewer):
    """Every name and text that is not the shop's has the word "hush"."""
    Transcript(store, "cart", cwd=str(shop)).prompt("Fix the cart").reply("Done")
    private = Transcript(store, "hush-id", cwd=str(diary)).prompt("hush").reply("hush")
    append(private.path, "{hush, a damaged line\n")
    append(private.path.with_name("hush-unreadable.jsonl"), "{hush\n")
    append(store / "CLAUDE.md", "hush: my own rules")
    servers = {"mcpServers": {"mine": {"command": "serve"}}}
    projects = {str(diary): {"mcpServers": {"hush": {"command": "hush"}}}}
    append(store / ".claude.json", json.dumps(servers | {"projects": projects}, indent=1))
    return import_store(store, "claude-code", owner=reviewer)


def on_the_server(person):
    return sorted(Session.objects.visible_to(person).exclude(source__machine="").values_list("native_id", flat=True))


def configs_on_the_server():
    return sorted(Entry.objects.exclude(source__machine="").values_list("name", flat=True))


def test_with_no_choice_nothing_leaves_and_the_way_to_choose_is_named(source, laptop):
    assert "stays on this machine" in laptop.push_chosen()

    assert not PushedSource.objects.exists()
    assert "tracedesk share FOLDER" in laptop.warnings.getvalue()


def test_a_shared_project_leaves_with_its_configs_and_no_word_of_anything_else(source, shop, laptop, admin):
    laptop.push_chosen("--share", shop)

    assert "hush" not in laptop.sent
    assert (on_the_server(admin), configs_on_the_server()) == (["cart"], ["CLAUDE.md", "db"])


def test_the_choice_is_remembered_for_worktrees_and_not_for_new_projects(source, store, shop, tmp_path, laptop, admin):
    laptop.push_chosen("--share", shop / "subfolder-that-is-gone/..")
    write(store, "worktree", shop / ".worktrees/fix")
    write(store, "clone", repository(tmp_path / "clone", "https://example.com/acme/shop"))
    write(store, "hush-new", tmp_path / "hush-new")
    write(store, "hush-namesake", repository(tmp_path / "hush/shop"))

    laptop.push_chosen()

    assert (on_the_server(admin), "hush" in laptop.sent) == (["cart", "clone", "worktree"], False)


def test_personal_configs_leave_when_chosen_but_not_those_for_a_private_project(source, shop, diary, laptop):
    laptop.push_chosen("--share", shop, "--share-configs")
    assert configs_on_the_server() == ["CLAUDE.local.md", "CLAUDE.md", "CLAUDE.md", "db", "mine"]
    assert diary.name not in laptop.sent

    laptop.run("unshare", "--configs")
    laptop.push_chosen()
    assert configs_on_the_server() == ["CLAUDE.md", "db"]


def test_sharing_all_leaves_out_a_project_that_was_made_private(source, diary, laptop, admin):
    laptop.run("unshare", diary)

    laptop.push()

    assert (on_the_server(admin), diary.name in laptop.sent) == (["cart"], False)


def test_one_project_can_be_shared_as_totals_beside_another_with_its_text(source, shop, diary, laptop, admin):
    laptop.run("share", diary, "--totals")

    laptop.push_chosen("--share", shop)

    assert (on_the_server(admin), "hush" in laptop.sent) == (["cart"], False)
    assert Session.objects.counted_for(admin).exclude(source__machine="").count() == 2


@pytest.mark.parametrize("is_forgotten", [False, True])
@pytest.mark.parametrize(("command", "counted"), [(["unshare"], 1), (["share", "--totals"], 2)])
def test_narrowing_a_project_withdraws_it_and_leaves_the_others(
    source, shop, diary, laptop, admin, command, counted, is_forgotten
):
    laptop.push_chosen("--share", shop, "--share", diary)
    assert on_the_server(admin) == ["cart", "hush-id"]
    if is_forgotten:
        forget(source, "hush-id")

    laptop.run(*command, diary)
    assert "withdrew the text of 1 session" in laptop.push_chosen()

    pushed = Session.objects.exclude(source__machine="")
    assert (on_the_server(admin), configs_on_the_server()) == (["cart"], ["CLAUDE.md", "db"])
    assert pushed.counted_for(admin).count() == counted
    bodies = [step.body.content for session in pushed for step in session.steps]
    problems = [list(each.problems.values()) for each in Source.objects.exclude(machine="")]
    assert "hush" not in repr(
        [list(pushed.values()), list(Source.objects.exclude(machine="").values()), bodies, problems]
    )


def test_one_session_is_withheld_and_released(source, store, shop, laptop, admin):
    write(store, "second", shop)
    laptop.push_chosen("--share", shop)

    laptop.run("unshare", "--session", "cart")
    laptop.push_chosen()
    assert on_the_server(admin) == ["second"]

    laptop.run("share", "--session", "cart")
    laptop.push_chosen()
    assert on_the_server(admin) == ["cart", "second"]


def test_a_project_that_its_owner_narrows_on_the_server_stays_so(source, store, shop, laptop, admin, reviewer):
    laptop.push_chosen("--share", shop)
    Source.objects.filter(machine="").update(owner=admin)  # The server knows nothing of these.

    Api(reviewer).call("PUT", "/sharing/projects", {"key": "example.com/acme/shop", "visibility": "private"})
    write(store, "later", shop)

    assert "2 shared less on the server" in laptop.push_chosen()
    assert (on_the_server(admin), on_the_server(reviewer)) == ([], ["cart", "later"])


def test_projects_that_the_team_has_too_are_shared_if_that_is_chosen(source, laptop, admin):
    laptop.push_chosen("--share-team-repositories")  # The laptop's own shop stands for a colleague's here.

    assert (on_the_server(admin), "hush" in laptop.sent) == (["cart"], False)


def test_a_dry_run_lists_the_projects_and_remembers_no_choice(source, shop, diary, laptop):
    lines = [" ".join(line.split()) for line in laptop.push_chosen("--dry-run", "--share", shop).splitlines()]

    assert {f"shop 1 session Team can read {shop}", f"shop-hush 1 session Private {diary}"} <= set(lines)
    assert (laptop.bodies, Share.objects.count(), Sent.objects.count()) == ([], 0, 0)


def test_a_folder_that_holds_projects_shares_those_and_no_later_one(store, tmp_path, laptop, admin):
    for name in ("one", "two"):
        write(store, name, repository(tmp_path / "clients" / name))
    source = import_store(store)
    laptop.push_chosen("--share", tmp_path / "clients")

    write(store, "three", tmp_path / "clients/three")
    sync_source(source)
    laptop.push_chosen()

    assert on_the_server(admin) == ["one", "two"]


def test_a_mistyped_folder_and_a_private_store_are_refused(source, shop, laptop):
    with pytest.raises(Refusal, match="no such folder"):
        laptop.push_chosen("--share", "/home/dev/shpo")
    Source.objects.update(visibility="private")
    with pytest.raises(Refusal, match="--visibility team"):
        laptop.push_chosen("--share", shop)


def test_after_an_upgrade_what_was_pushed_stays_shared_and_a_new_project_does_not(source, store, shop, laptop, admin):
    laptop.push()
    as_an_earlier_version_left_it()
    write(store, "later", shop)
    write(store, "new", "/home/dev/taxes")

    assert "withdrew" not in laptop.push_chosen()

    assert (on_the_server(admin), "taxes" in laptop.sent) == (["cart", "hush-id", "later"], False)
    assert list(Machine.objects.values_list("name", "version")) == [("laptop", metadata.version("tracedesk"))]


def as_an_earlier_version_left_it():
    Identity.objects.update(shares_all=False)
    Sent.objects.all().delete()
    Machine.objects.update(key="", version="")
    PushedSource.objects.update(was_shared_whole=True)
