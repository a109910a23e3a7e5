import shutil
from uuid import uuid4

import pytest

from apps.ingest.titles import set_given_title
from apps.lib.errors import Refusal
from apps.sessions.models import Session
from apps.sharing.changing import choose_for_project, choose_for_the_rest, withhold
from apps.sources.managing import change_source
from apps.sync.run import import_source
from tests.formats.claude_code.writer import Transcript
from tests.projects.conftest import repository
from tests.support.api import Api
from tests.support.stores import append, import_store


def test_sharing_a_project_on_the_servers_disk_keeps_its_personal_files_until_chosen(store, tmp_path, admin, reviewer):
    folder = repository(tmp_path / "shop")
    append(folder / "CLAUDE.md", "Run the tests")
    append(folder / "CLAUDE.local.md", "Call me Captain")
    Transcript(store, cwd=str(folder)).prompt("Hello")
    import_store(store, owner=admin, visibility="private")

    choose_for_project(admin, str(folder), "team")
    import_source.drain()

    assert [each["name"] for each in Api(reviewer).items("/instructions")] == ["CLAUDE.md"]
    choose_for_the_rest(admin, admin.sources.get(kind="project"), "team")
    assert len(Api(reviewer).items("/instructions")) == 2


def test_nobody_can_take_over_a_source_that_copies_a_withheld_session(store, tmp_path, admin, reviewer):
    Transcript(store, str(uuid4())).prompt("Dear diary")
    import_store(store, owner=reviewer)
    import_store(shutil.copytree(store, tmp_path / "copy"), owner=reviewer)
    withhold(Session.objects.get(copy_of=None), by=reviewer)

    with pytest.raises(Refusal):
        change_source(Session.objects.get(is_duplicate=True).source, by=admin, owner=admin)

    assert not Session.objects.visible_to(admin).exists()


def test_a_title_given_in_private_does_not_pass_to_the_copy_that_the_team_reads(
    store, tmp_path, admin, reviewer, viewer
):
    Transcript(store, str(uuid4())).prompt("Hello")
    first = import_store(store, owner=reviewer, visibility="private")
    own = import_store(shutil.copytree(store, tmp_path / "copy"), owner=admin, visibility="private").sessions.get()
    set_given_title(own, "What a mess")
    own.save()

    change_source(first, by=reviewer, visibility="team")

    assert [each.title for each in Session.objects.visible_to(viewer)] == ["Hello"]
