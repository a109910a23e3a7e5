import shutil

import pytest

from apps.reviews import comments, handover
from apps.sessions.models import Session
from apps.sync.run import sync_source
from apps.writeback.copies import save_copy
from apps.writeback.new_stores import create_store
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.forms import form_with
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


def said(store, name="s1"):
    return Transcript(store, name).prompt("Pelican plans").reply("They fly south")


def copies_of(api, session):
    return {copy["session_id"] for copy in api.get(f"/sessions/{session.pk}/purge")["copies"]}


@pytest.mark.parametrize("is_ticked", [False, True])
def test_the_confirmation_names_a_fork_and_takes_it_only_if_ticked(signed_in, sample, is_ticked):
    source = import_store(sample("claude-code/traps"))
    original = source.sessions.get(native_id__startswith="c0000007")
    fork = source.sessions.get(native_id__startswith="c0000006")
    route = f"/sessions/{original.pk}/purge/"
    page = signed_in.get(route)
    form = form_with("shown", page)
    assert (f'name="copies" value="{fork.pk}"' in page.text, "copies" in form) == (True, False)

    done = signed_in.post(route, form | {"copies": [fork.pk] * is_ticked}, follow=True)

    assert Session.objects.contains(fork) != is_ticked
    assert ("still in 1 copy or fork" in done.text) != is_ticked


@pytest.mark.parametrize("kind", ["arc-llama", "tinycortex", "vtcode"])
def test_a_saved_copy_and_a_copied_store_are_offered_and_another_run_is_not(api, admin, store, tmp_path, kind):
    said(store)
    said(store, "another-run")
    session = import_store(store).sessions.get(native_id="s1")
    target = create_store(admin, kind, str(tmp_path / "target"), "team")
    save_copy(session, target, "saved", "Another title").run(admin)
    twin = import_store(shutil.copytree(store, tmp_path / "twin")).sessions.get(native_id="s1")
    copies = {target.sessions.get().pk, twin.pk}
    assert copies_of(api, session) == copies

    answer = api.call("POST", f"/sessions/{session.pk}/purge", copies=list(copies))

    assert answer.json() == {"sessions": 3, "copies_left": []}
    assert set(Session.objects.values_list("native_id", flat=True)) == {"another-run"}


def test_a_hidden_copy_is_not_named_and_only_ones_own_copies_can_be_taken(store, tmp_path, reviewer, viewer):
    said(store)
    own = import_store(store, owner=reviewer).sessions.get()
    shared, hidden = (
        import_store(shutil.copytree(store, tmp_path / each), owner=viewer, visibility=each).sessions.get()
        for each in ("team", "private")
    )
    api = Api(reviewer)

    assert copies_of(api, own) == {shared.pk}
    statuses = [api.call("POST", f"/sessions/{own.pk}/purge", copies=each.pk).status_code for each in (shared, hidden)]
    assert (statuses, Session.objects.count()) == ([403, 422], 3)


def test_a_session_that_was_reviewed_meanwhile_is_shown_again(signed_in, admin, store):
    said(store)
    session = import_store(store).sessions.get()
    route = f"/sessions/{session.pk}/purge/"
    form = form_with("shown", signed_in.get(route))
    comments.start_thread(session, "Wait", by=admin)
    handover.give_verdict([session], "good", by=admin)

    again = signed_in.post(route, form)

    assert (again.status_code, Session.objects.count()) == (409, 1)
    assert "1 session, 1 comment and 1 score" in again.text


def test_a_source_that_has_grown_meanwhile_is_shown_again(signed_in, api, store):
    said(store)
    source = import_store(store)
    form = form_with("confirmation", signed_in.get(f"/sources/{source.pk}/")) | {"confirmation": "purge"}
    counted = api.get(f"/sources/{source.pk}/purge")
    said(store, "s2")
    sync_source(source)

    again = signed_in.post(f"/sources/{source.pk}/purge/", form)

    assert (again.status_code, "Removes its 2 sessions" in again.text) == (409, True)
    assert api.call("POST", f"/sources/{source.pk}/purge", shown=counted["fingerprint"]).status_code == 409
    signed_in.post(f"/sources/{source.pk}/purge/", form_with("shown", again) | {"confirmation": "purge"})
    assert not Session.objects.exists()
