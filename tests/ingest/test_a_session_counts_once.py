"""Copies of a store, and moved ones, on the server's own disk."""

import shutil
from uuid import uuid4

import pytest

from apps.ingest.earlier_sessions import identify_earlier_sessions
from apps.ingest.renaming import rename_session
from apps.ingest.run import link_late_copies
from apps.purge.removal import purge_session, purge_source
from apps.reviews import comments, handover, queues, scoring
from apps.search import index
from apps.sessions.models import Session
from apps.sharing.changing import withhold
from apps.sync.run import run_jobs_after_sync, sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.samples import CASES
from tests.support.stores import import_store


@pytest.fixture(params=["a name", "a random id"])
def talk(store, request):
    return Transcript(store, "s1" if request.param == "a name" else str(uuid4())).prompt("Fix the cart").reply("Done")


def copied(store, talk=None):
    """Copy a store, and have the transcript go on in the copy."""
    copy = shutil.copytree(store, store.with_name("copy"))
    if talk:
        talk.path = copy / talk.path.relative_to(store)
    return copy


def totals(api):
    run_jobs_after_sync()
    usage = api.get("/usage")["totals"]
    calls = {tool["name"]: tool["calls"] for tool in api.items("/tools")}
    return len(api.items("/sessions", include_subagents="true")), usage["tokens"], calls


def prompts_and_output(api):
    run_jobs_after_sync()
    tokens = api.get("/usage")["totals"]["tokens"]
    return sorted(session["prompts"] for session in api.items("/sessions")), tokens and tokens["output"]


@pytest.mark.parametrize("case", CASES)
def test_a_second_copy_of_any_store_changes_no_total(case, sample, api):
    root = sample(case)
    import_store(root, case.partition("/")[0])
    before = totals(api)

    import_store(copied(root), case.partition("/")[0])

    assert totals(api) == before


def test_a_moved_store_goes_on_as_the_same_session_with_all_that_people_attached(store, talk, api, admin):
    old = import_store(store).sessions.get()
    comments.start_thread(old, "Why?", by=admin, step_key=old.steps[0].key)
    handover.change_tags([old], add=["cart"], by=admin)
    handover.assign([old], "admin", by=admin)
    rename_session(admin, old, "The cart")
    queue = queues.create_queue("Weekly", [old], by=admin)
    scoring.save_review(queue.items.get(), by=admin, note="Fine")
    moved = copied(store, talk)
    shutil.rmtree(store)
    talk.prompt("And the tax").reply("Done too")

    new = import_store(moved).sessions.get()

    assert prompts_and_output(api) == ([2], 10)
    assert api.get(f"/sessions/{old.pk}")["id"] == new.pk
    assert [(each["body"], each["detached"]) for each in api.items(f"/sessions/{new.pk}/comments")] == [("Why?", False)]
    assert (new.title, new.tags.get().name, new.assignment.assignee) == ("The cart", "cart", admin)
    assert queue.items.get(session=new).reviews.get().note == "Fine"
    assert (len(api.items("/search", q="cart")), index.check()) == (1, [])


def test_copies_that_went_different_ways_count_their_beginning_once(store, talk, api, admin):
    first = import_store(store)
    second_root = copied(store)
    other = Transcript(second_root, talk.native_id, start=talk.now)
    other.last_uuid, other._count = talk.last_uuid, 100
    other.prompt("One way").reply("Left")
    talk.prompt("Another way").reply("Right").reply("Further")
    sync_source(first)

    import_store(second_root)
    assert prompts_and_output(api) == ([1, 2], 20)

    purge_source(first, by=admin)
    assert prompts_and_output(api) == ([2], 10)


def test_two_sessions_that_only_have_one_name_stay_two(tmp_path, api):
    for name in ("one", "two"):
        Transcript(tmp_path / name).prompt(f"Work on {name}").reply("Done")
        import_store(tmp_path / name)

    assert prompts_and_output(api) == ([1, 1], 10)


def test_a_purged_session_goes_with_its_duplicates_and_returns_with_no_copy(store, talk, api, admin):
    source = import_store(store)
    import_store(copied(store))

    purge_session(source.sessions.get(), by=admin)
    import_store(shutil.copytree(store, store.with_name("third")))

    assert (Session.objects.count(), api.items("/search", q="cart")) == (0, [])


def test_a_moved_private_store_stays_private_with_its_new_sessions(store, talk, api, reviewer):
    import_store(store, owner=reviewer, visibility="private")
    moved = store.rename(store.with_name("moved"))
    Transcript(moved, "new").prompt("Dear diary")

    source = import_store(moved, visibility="team")

    assert (source.visibility, source.owner, api.items("/sessions")) == ("private", reviewer, [])
    assert len(Api(reviewer).items("/sessions")) == 2


def test_a_withheld_session_stays_so_in_a_longer_copy_and_when_the_first_source_goes(store, talk, api, reviewer):
    first = import_store(store, owner=reviewer)
    withhold(first.sessions.get(), by=reviewer)
    second = copied(store, talk)
    talk.prompt("More")

    import_store(second, owner=reviewer)
    assert api.items("/sessions") == []

    purge_source(first, by=reviewer)
    assert (api.items("/sessions"), len(Api(reviewer).items("/sessions"))) == ([], 1)


def test_purging_the_old_source_of_a_copied_store_leaves_the_comments_on_the_copy(store, talk, api, admin):
    old = import_store(store)
    comments.start_thread(old.sessions.get(), "Why?", by=admin)
    new = import_store(copied(store))

    purge_source(old, by=admin)

    assert [each["body"] for each in api.items(f"/sessions/{new.sessions.get().pk}/comments")] == ["Why?"]


def test_someone_elses_copy_neither_takes_a_session_over_nor_hides_it(store, talk, api, admin, reviewer, viewer):
    first = import_store(store, owner=admin).sessions.get()
    theirs = copied(store, talk)
    talk.prompt("More").reply("Ok")

    import_store(theirs, owner=reviewer, visibility="private")

    assert [session["id"] for session in Api(viewer).items("/sessions")] == [first.pk]
    assert prompts_and_output(Api(reviewer)) == ([1, 1], 10)


def test_someone_elses_copy_of_a_private_session_is_read_by_them_alone(store, talk, admin, reviewer, viewer):
    import_store(store, owner=admin, visibility="private")

    import_store(copied(store), owner=reviewer, visibility="team")

    assert [prompts_and_output(Api(person))[0] for person in (admin, reviewer, viewer)] == [[1], [1], []]


def test_an_upgrade_mends_what_counted_twice_and_keeps_the_comments_of_both(store, talk, api, admin):
    for root in (store, copied(store)):
        import_store(root)
    Session.objects.update(identity=None, copy_of=None, is_duplicate=False, visibility="team")
    for session in Session.objects.order_by("pk"):
        comments.start_thread(session, f"On {session.source}", by=admin, step_key=session.steps[0].key)

    identify_earlier_sessions()

    [session] = api.items("/sessions")
    assert sorted(each["body"] for each in api.items(f"/sessions/{session['id']}/comments")) == ["On claude", "On copy"]


def test_copies_that_were_written_at_the_same_moment_are_linked_afterwards(store, talk, api):
    for root in (store, copied(store)):
        import_store(root)
    Session.objects.update(copy_of=None, is_duplicate=False, visibility="team")

    link_late_copies()

    assert len(api.items("/sessions")) == 1
