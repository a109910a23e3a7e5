"""Claude Code 2.0 gave subagents ids so short that a store may hold one twice."""

import json

import pytest

from apps.purge.removal import purge_session
from apps.reviews.models import Thread
from apps.sync import duplicate_ids
from apps.sync.named_files import sync_files
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db

NAME = "agent-a2271d1"


def subagent(store, project):
    """A session of this project, and the subagent that it launches."""
    parent = Transcript(store, f"of-{project}", cwd=f"/home/dev/{project}").prompt("Look around")
    parent.call("Task", {"prompt": "Explore"}, None, call_id="launch")
    parent.result("launch", "Done", toolUseResult={"agentId": "a2271d1"})
    child = Transcript(store, f"child-of-{project}", cwd=parent.cwd)
    child.path = child.path.with_name(f"{NAME}.jsonl")
    return say(child, f"Explore {project}").reply("Done", sessionId=parent.native_id, isSidechain=True)


def say(child, text):
    return child.prompt(text, sessionId=child.native_id.removeprefix("child-"), isSidechain=True)


def subagents(source):
    found = source.sessions.filter(is_subagent=True)
    return {each.native_id: (each.project, each.parent.native_id, each.step_count, each.requests) for each in found}


def test_each_project_has_its_own_subagent(store):
    subagent(store, "shop")
    blog = subagent(store, "blog")
    blog.path.with_suffix(".meta.json").write_text(json.dumps({"description": "Of the blog"}))

    source = import_store(store)

    assert subagents(source) == {NAME: ("blog", "of-blog", 2, 1), f"{NAME}/of-shop": ("shop", "of-shop", 2, 1)}
    assert source.sessions.get(native_title="Of the blog").project == "blog"


@pytest.mark.parametrize("first_is_deleted", [False, True])
def test_the_one_that_was_here_first_keeps_the_id(store, first_is_deleted):
    shop = subagent(store, "shop")
    source = import_store(store)
    first = source.sessions.get(native_id=NAME)
    if first_is_deleted:
        shop.path.unlink()

    blog = subagent(store, "blog")
    assert sync_files(source, {str(blog.path)}) is None
    sync_source(source)
    say(blog, "More")
    sync_source(source)

    assert subagents(source) == {NAME: ("shop", "of-shop", 2, 1), f"{NAME}/of-blog": ("blog", "of-blog", 3, 1)}
    assert source.sessions.get(native_id=NAME) == first
    assert sync_source(source).files_read == 0


def test_a_subagent_whose_project_folder_was_renamed_is_still_one(store):
    shop = subagent(store, "shop")
    source = import_store(store)

    shop.path.parent.rename(shop.path.parent.with_name("moved"))
    sync_source(source)

    assert subagents(source) == {NAME: ("shop", "of-shop", 2, 1)}


def test_purging_one_neither_hides_the_other_nor_is_undone_by_it(store, admin):
    shop = subagent(store, "shop")
    source = import_store(store)
    purge_session(source.sessions.get(native_id=NAME), by=admin)

    subagent(store, "blog")
    sync_source(source)
    say(shop, "More")
    sync_source(source)

    assert subagents(source) == {f"{NAME}/of-blog": ("blog", "of-blog", 2, 1)}


def test_two_that_were_stored_as_one_are_parted_with_their_comments(store, monkeypatch):
    subagent(store, "blog")
    subagent(store, "shop")
    with monkeypatch.context() as patch:
        patch.setattr(duplicate_ids, "separate", lambda *_: None)
        source = import_store(store)
    merged = source.sessions.get(native_id=NAME)
    for step in merged.steps.filter(kind="task"):
        Thread.objects.create(session=merged, step_key=step.key, quote=step.summary)

    Transcript(store, "other").prompt("Any change")
    sync_source(source)

    assert subagents(source) == {NAME: ("blog", "of-blog", 2, 1), f"{NAME}/of-shop": ("shop", "of-shop", 2, 1)}
    for project in ("blog", "shop"):
        thread = Thread.objects.get(session__project=project)
        assert thread.session.steps.get(key=thread.step_key).summary == thread.quote == f"Explore {project}"
    assert Thread.objects.get(session__project="blog").session == merged


def test_each_parents_call_leads_to_its_own_subagent(store, api):
    subagent(store, "shop")
    subagent(store, "blog")

    for parent in import_store(store).sessions.top_level():
        [call] = [step for step in api.items(f"/sessions/{parent.pk}/steps") if step["kind"] == "call"]
        child = parent.children.get()
        assert call["subagent_id"] == child.pk
        exported = api.call("GET", f"/sessions/{parent.pk}/export", format="atif", include_subagents=True).getvalue()
        assert b"subagent_trajectory_ref" in exported
