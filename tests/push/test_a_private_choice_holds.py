"""Ways in which something that its owner kept back could reach the team after all."""

import io
import json
import shutil
from uuid import uuid4

import pytest
from django.utils import timezone

from apps.configs.models import Entry
from apps.purge.removal import purge_family, purge_source
from apps.push.client.choosing import forget_choices
from apps.push.models import Identity, Share
from apps.sessions.models import Session
from apps.sharing.changing import choose_for_project, choose_for_the_rest
from apps.sources.managing import change_source
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.projects.conftest import repository
from tests.support.pushing import forget
from tests.support.stores import append, import_store


def titles(person):
    return sorted(Session.objects.visible_to(person).exclude(source__machine="").values_list("title", flat=True))


def configs(person):
    return sorted(Entry.objects.visible_to(person).exclude(source__machine="").values_list("path", flat=True))


def become_another_machine():
    Identity.objects.all().delete()
    Share.objects.all().delete()


@pytest.fixture
def diary(store, admin):
    """The id of a session in the project `diary`, beside two in `shop`."""
    native_id = str(uuid4())
    Transcript(store, native_id, cwd="/home/dev/diary").prompt("Dear diary")
    Transcript(store, "cart").prompt("Fix the cart")
    Transcript(store, "salary").prompt("My salary")
    import_store(store, "claude-code", owner=admin)
    return native_id


def test_a_restored_laptop_does_not_send_again_what_it_had_withdrawn(diary, store, laptop, admin):
    laptop.push()
    backup = Identity.objects.get()
    laptop.run("unshare", "/home/dev/diary", "--session", "salary")
    laptop.push_chosen()
    backup.save()
    Share.objects.all().delete()
    Source.objects.get(machine="").sessions.update(withheld=False, visibility="team")
    Transcript(store, "checkout").prompt("Fix the checkout")

    laptop.push_chosen()

    assert "as after a restore" in laptop.warnings.getvalue()
    assert titles(admin) == ["Fix the cart", "Fix the checkout"]
    laptop.run("share", "/home/dev/diary")
    laptop.push_chosen()
    assert "Dear diary" in titles(admin)


def test_a_machine_hides_what_only_another_has_pushed_and_sends_none_of_it(diary, laptop, admin, reviewer):
    laptop.push()
    become_another_machine()

    laptop.run("unshare", "/home/dev/diary")
    said = laptop.push_chosen(machine="desk")

    assert "hid 1 session that another of your machines has pushed" in said
    assert "diary" not in laptop.sent
    assert titles(admin) == ["Fix the cart", "My salary"]
    assert titles(reviewer) == ["Dear diary", "Fix the cart", "My salary"]
    laptop.push_chosen("--share", "/home/dev/diary", machine="desk")
    assert titles(admin) == ["Dear diary", "Fix the cart", "My salary"]


def test_a_machine_with_no_choice_hides_nothing_of_another(diary, laptop, admin):
    laptop.push()
    become_another_machine()

    laptop.push_chosen(machine="desk")

    assert len(titles(admin)) == 3


def test_a_push_says_at_once_that_an_older_copy_limits_it(diary, laptop, admin):
    laptop.push()
    laptop.run("unshare", "/home/dev/diary")
    laptop.push_chosen()
    become_another_machine()

    assert "1 shared less on the server" in laptop.push_chosen("--share-all", machine="desk")


def test_what_is_still_shared_from_before_leaving_is_not_called_private(diary, laptop):
    laptop.push_chosen("--share", "/home/dev/shop")
    laptop.run("unshare", "/home/dev/diary")
    forget_choices()

    said = laptop.push_chosen("--dry-run")

    assert "2 pushed earlier and still shared" in said
    assert "2 sessions  Not chosen" in said
    assert "1 session  Private" in said


def test_sharing_all_names_the_projects_that_stay_private(diary, laptop):
    laptop.run("unshare", "/home/dev/diary")

    laptop.run("share", "--all")

    assert "Still private, as you chose: diary." in laptop.warnings.getvalue()


def test_a_no_to_personal_configs_holds_when_all_is_shared(diary, store, laptop, admin, monkeypatch):
    append(store / "CLAUDE.md", "Call me Captain")
    monkeypatch.setattr("sys.stdin", io.StringIO("all\nn\n"))
    laptop.run("share")

    laptop.push_chosen()

    assert len(titles(admin)) == 3
    assert "Captain" not in laptop.sent


def test_a_later_fork_of_a_withheld_session_is_withheld(store, laptop, admin):
    original = Transcript(store, "s1").prompt("My salary").reply("Noted")
    import_store(store, owner=admin)
    laptop.run("unshare", "--session", "s1")
    fork = Transcript(store, "s2", start=original.now)
    fork.path.write_text(original.path.read_text().replace('"s1"', '"s2"'))

    laptop.push()

    assert Session.objects.get(native_id="s2").withheld
    assert "salary" not in laptop.sent


def test_a_subagent_that_ran_in_a_private_project_stays(store, laptop, admin):
    parent = Transcript(store, "s1").prompt("Fix the cart")
    child = Transcript(store, "s1", cwd="/home/dev/diary")
    child.path = parent.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    child.line("user", message={"role": "user", "content": "Read the diary"}, isSidechain=True, agentId="a1")
    Transcript(store, "s2", cwd="/home/dev/diary").prompt("Dear diary")
    assert import_store(store, owner=admin).sessions.get(native_id="s1").children.count() == 1
    laptop.run("unshare", "/home/dev/diary")

    laptop.push()

    assert titles(admin) == ["Fix the cart"]
    assert "diary" not in laptop.sent


def test_unsharing_all_withdraws_the_sessions_that_the_laptop_has_forgotten(diary, laptop, admin):
    laptop.push()
    forget(Source.objects.get(machine=""), diary)

    laptop.run("unshare", "--all")
    laptop.push_chosen()

    assert titles(admin) == []


def test_the_expiry_of_a_private_copy_does_not_open_the_other(diary, laptop, admin):
    laptop.push()
    become_another_machine()
    laptop.push_chosen("--share", "/home/dev/diary", machine="desk")
    laptop.run("unshare", "/home/dev/diary")
    laptop.push_chosen(machine="desk")
    private = Session.objects.get(offered="private")

    purge_family(private.source, private.pk, expired_at=timezone.now())

    assert "Dear diary" not in titles(admin)


def test_purging_the_source_of_a_private_copy_lifts_its_limit(diary, laptop, admin, reviewer):
    laptop.push()
    become_another_machine()
    laptop.push_chosen("--share-all", machine="desk")
    desk = Source.objects.get(machine="desk")
    change_source(desk, by=reviewer, visibility="private")
    assert titles(admin) == []

    purge_source(desk, by=reviewer)

    assert len(titles(admin)) == 3


def test_purging_a_moved_store_purges_nothing_that_the_new_one_shares(store, tmp_path, laptop, admin, reviewer):
    Transcript(store, str(uuid4())).prompt("Hello")
    old = import_store(store, owner=reviewer)
    laptop.push()
    import_store(shutil.move(store, tmp_path / "moved"), owner=reviewer)

    purge_source(old, by=reviewer)
    laptop.push()

    assert titles(admin) == ["Hello"]


@pytest.fixture
def project(store, tmp_path):
    folder = repository(tmp_path / "hush")
    append(folder / "CLAUDE.md", "Rules of the hush project")
    Transcript(store, str(uuid4()), cwd=str(folder)).prompt("Hello")
    return folder


def test_a_project_that_is_private_on_the_laptop_keeps_its_configs(project, store, laptop, reviewer):
    import_store(store, "claude-code", owner=reviewer)
    choose_for_project(reviewer, str(project), "private")

    laptop.push()

    assert "hush" not in laptop.sent


def test_a_choice_on_the_server_covers_the_configs_of_another_machine(project, store, laptop, admin, reviewer):
    import_store(store, "claude-code", owner=admin)
    laptop.push()
    assert configs(admin) == ["CLAUDE.md"]
    choose_for_project(reviewer, str(project), "private")
    become_another_machine()

    laptop.push_chosen("--share", project, machine="desk")

    assert (titles(admin), configs(admin)) == ([], [])


@pytest.mark.parametrize("name", ["CLAUDE.local.md", "AGENTS.override.md"])
def test_a_personal_file_does_not_leave_with_its_project(project, store, laptop, admin, name):
    append(project / name, "Call me Captain")
    import_store(store, "claude-code", owner=admin)

    laptop.push_chosen("--share", project)

    assert configs(admin) == ["CLAUDE.md"]


def test_a_problem_in_a_personal_config_names_no_private_project(project, store, laptop, reviewer):
    append(store / ".claude.json", json.dumps({"projects": {str(project): {"mcpServers": {"notes": 3}}}}))
    import_store(store, "claude-code", owner=reviewer)

    laptop.push_chosen("--share-configs")

    assert "hush" not in laptop.sent


def test_configs_that_are_private_on_the_laptop_do_not_leave(project, store, laptop, reviewer):
    append(store / "CLAUDE.md", "Call me Captain")
    choose_for_the_rest(reviewer, import_store(store, "claude-code", owner=reviewer), "private")

    laptop.push()

    assert "Captain" not in laptop.sent
