import json
import shutil
from datetime import timedelta

import pytest

from apps.reviews import comments, handover
from apps.sessions.models import Session
from apps.sync.run import sync_source
from apps.writeback.copies import save_copy
from apps.writeback.new_stores import create_store
from tests.formats.claude_code.writer import START, Transcript
from tests.support.api import Api
from tests.support.exports import exported
from tests.support.forms import form_with
from tests.support.stores import append, import_store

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
    assert (f'id="copy-{fork.pk}"' in page.text, "copies" in form) == (True, False)

    done = signed_in.post(route, form | {"copies": [fork.pk] * is_ticked}, follow=True)

    assert Session.objects.contains(fork) != is_ticked
    assert ("still in 1 copy or fork" in done.text) != is_ticked


@pytest.mark.parametrize("kind", ["arc-llama", "tinycortex", "vtcode"])
def test_a_saved_copy_is_offered_a_duplicate_goes_unasked_and_another_run_stays(api, admin, store, tmp_path, kind):
    said(store)
    said(store, "another-run")
    session = import_store(store).sessions.get(native_id="s1")
    target = create_store(admin, kind, str(tmp_path / "target"), "team")
    save_copy(session, target, "saved", "Another title").run(admin)
    import_store(shutil.copytree(store, tmp_path / "twin"))
    copies = {target.sessions.get().pk}
    assert copies_of(api, session) == copies

    answer = api.call("POST", f"/sessions/{session.pk}/purge", copies=list(copies))

    assert answer.json() == {"sessions": 2, "copies_left": []}
    assert set(Session.objects.values_list("native_id", flat=True)) == {"another-run"}


def saved(session, admin, kind, folder):
    target = create_store(admin, kind, str(folder), "team")
    save_copy(session, target, "saved").run(admin)
    return target.sessions.get()


@pytest.mark.parametrize("kind", ["arc-llama", "vtcode"])
def test_a_saved_copy_is_offered_although_it_lacks_the_first_prompt(api, admin, store, tmp_path, kind):
    transcript = Transcript(store).prompt("A false start").reply("Rewound")
    transcript.last_uuid = None
    transcript.prompt("Pelican plans").reply("They fly south")
    session = import_store(store).sessions.get()
    session.steps.filter(id__lte=session.steps[1].pk).update(undone=True)
    copy = saved(session, admin, kind, tmp_path / "target")

    assert (copies_of(api, session), copies_of(api, copy)) == ({copy.pk}, {session.pk})


def test_a_fork_in_another_store_and_its_export_are_offered(api, store, tmp_path):
    original = said(store)
    session = import_store(store).sessions.get()
    fork = Transcript(tmp_path / "laptop", "fork")
    append(fork.path, original.path.read_text().replace('"s1"', '"fork"'))
    elsewhere = import_store(tmp_path / "laptop").sessions.get()
    append(tmp_path / "exported/s1.json", exported(api, session, "atif"))
    export = import_store(tmp_path / "exported").sessions.get()

    assert copies_of(api, session) == {elsewhere.pk, export.pk}


def test_a_saved_copy_of_a_subagent_is_offered_with_its_parent(api, admin, store, tmp_path):
    parent = said(store)
    child = Transcript(store)
    child.path = parent.path.with_suffix("") / "subagents/agent-a1.jsonl"
    child.line("system").prompt("Count the pelicans", isSidechain=True).reply("Seven", message_id="m")
    sessions = import_store(store).sessions
    copy = saved(sessions.get(is_subagent=True), admin, "arc-llama", tmp_path / "target")

    assert copies_of(api, sessions.get(is_subagent=False)) == {copy.pk}


def test_the_fork_of_a_fork_is_offered(api, sample, tmp_path, monkeypatch):
    root = sample("vtcode/with-logs")
    monkeypatch.setenv("VT_SESSION_DIR", str(tmp_path / "archive"))
    for name, original in (("a", None), ("b", "a"), ("c", "b")):
        metadata = {"workspace_path": str(root), "parent_session_id": original, "fork_mode": "summarized"}
        document = {"metadata": metadata, "messages": [{"role": "User", "content": f"After {original}"}]}
        append(tmp_path / f"archive/{name}.json", json.dumps(document))
    sessions = {each.native_id: each for each in import_store(root).sessions.all()}

    assert copies_of(api, sessions["a"]) == {sessions["b"].pk, sessions["c"].pk}


@pytest.mark.parametrize("kind", ["arc-llama", "vtcode"])
def test_a_session_that_only_begins_with_the_same_words_is_not_offered(api, admin, store, tmp_path, kind):
    tomorrow = START + timedelta(days=1)
    Transcript(store).prompt("hi").reply("Hello!").prompt("Pelican plans").reply("They fly south")
    Transcript(store, "other", start=tomorrow).prompt("hi").reply("Hello!").prompt("Lunch?").reply("Soup")
    Transcript(store, "unanswered", start=tomorrow).prompt("hi")
    sessions = import_store(store).sessions
    saved(sessions.get(native_id="other"), admin, kind, tmp_path / "target")

    assert copies_of(api, sessions.get(native_id="s1")) == set()


def test_a_hidden_copy_is_not_named_and_only_ones_own_copies_can_be_taken(store, tmp_path, reviewer, viewer):
    transcript = said(store)
    own = import_store(store, owner=reviewer).sessions.get()
    transcript.prompt("And a turn that only the copies have")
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
