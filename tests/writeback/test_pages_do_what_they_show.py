import json
import time

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.purge.removal import purge_session
from apps.sources.models import Source, Write
from tests.formats.claude_code.writer import Transcript
from tests.formats.tinyagents.writer import line, write_lines
from tests.support.forms import form_with
from tests.support.stores import import_store
from tests.support.writable import answer, files_of

DAY_S = 86_400


def change(source, **settings):
    Source.objects.filter(pk=source.pk).update(**settings)


@pytest.fixture
def thread(tmp_path, db):
    """Five runs of one checkpoint each."""
    write_lines(tmp_path / "threads/t.jsonl", *(line(f"c{n}", {"count": n}, run=f"run-{n}") for n in range(5)))
    return import_store(tmp_path / "threads", writable=True).sessions.get()


def checkpoints_in_store(thread):
    return len((thread.source.root / "t.jsonl").read_text().splitlines())


@pytest.mark.parametrize(("typed", "left"), [("50", 5), ("3", 3)])
def test_prune_never_uses_a_number_other_than_the_one_typed(signed_in, thread, typed, left):
    url = f"/sessions/{thread.pk}/thread/prune/"
    opened = signed_in.get(url)
    assert "4 checkpoints will go" in opened.text

    asked_again = signed_in.post(url, form_with("basis", opened) | {"keep_last": typed})
    assert (asked_again.status_code, checkpoints_in_store(thread)) == (409, 5)
    assert form_with("basis", asked_again)["keep_last"] == typed

    done = signed_in.post(url, form_with("basis", asked_again), follow=True)
    assert checkpoints_in_store(thread) == left
    assert ("Deleted 2 checkpoints" if left == 3 else "Nothing needed to change") in done.text


def test_show_what_goes_removes_nothing(signed_in, thread):
    url = f"/sessions/{thread.pk}/thread/prune/"

    shown = signed_in.post(url, form_with("basis", signed_in.get(url)) | {"show": ""})

    assert (shown.status_code, checkpoints_in_store(thread)) == (200, 5)


def test_a_confirmation_holds_only_for_the_checkpoints_that_it_listed(signed_in, thread):
    url = f"/sessions/{thread.pk}/thread/delete-checkpoints/"
    confirmed = form_with("basis", signed_in.get(f"{url}?run=run-1"))

    assert signed_in.post(f"{url}?run=run-2", confirmed).status_code == 409
    assert checkpoints_in_store(thread) == 5


def test_threads_counts_only_the_checkpoints_in_the_store(signed_in, api, thread):
    answer(api.call("POST", f"/sessions/{thread.pk}/thread/prune", {"keep_last": 2}), 200)

    assert 'data-label="Checkpoints">2<' in signed_in.get(f"/sources/{thread.source_id}/threads/").text


def test_what_was_deleted_stays_readable_even_if_it_was_not_synced_yet(api, thread):
    write_lines(thread.source.root / "t.jsonl", line("late", {"count": 9}))

    answer(api.call("DELETE", f"/sessions/{thread.pk}/thread"), 200)

    assert thread.checkpoints.filter(checkpoint_id="late").exists()


def test_an_open_title_and_topic_form_changes_only_what_was_changed_in_it(signed_in, api, typical):
    source = typical("crabtalk")
    session = source.sessions.exclude(native_id__endswith=".jsonl").first()
    url, route = f"/sessions/{session.pk}/meta/", f"/sources/{source.pk}/sessions/{session.native_id}"
    opened = form_with("title", signed_in.get(url))
    answer(api.call("PATCH", route, {"topic": "Theirs"}), 200)

    done = signed_in.post(url, opened | {"title": "Mine"}, follow=True)

    assert [api.get(route)["meta"][name] for name in ("title", "topic")] == ["Mine", "Theirs"]
    assert "Saved the title." in done.text


@pytest.mark.parametrize(("page", "field"), [("rename", "title"), ("move", "folder")])
def test_an_open_chat_form_does_not_undo_someone_elses_change(signed_in, api, typical, page, field):
    chat = typical("arc-llama").sessions.first()
    url = f"/chats/{chat.pk}/{page}/"
    opened = form_with(field, signed_in.get(url))
    answer(api.call("PATCH", f"/chats/{chat.pk}", {field: "Theirs"}), 200)

    signed_in.post(url, opened)
    warned = signed_in.post(url, opened | {field: "Mine"})
    assert "Someone has changed this to “Theirs”" in warned.text
    assert api.get(f"/chats/{chat.pk}")[field] == "Theirs"

    signed_in.post(url, form_with(field, warned))
    assert api.get(f"/chats/{chat.pk}")[field] == "Mine"


def test_a_copy_is_not_saved_in_a_store_that_was_shared_after_the_form_was_opened(signed_in, admin, typical, store):
    target = typical("arc-llama")
    change(target, owner=admin, visibility="private")
    Transcript(store).prompt("Private")
    session = import_store(store, owner=admin, visibility="private").sessions.get()
    url, before = f"/sessions/{session.pk}/save-as/", files_of(target)
    opened = form_with("native_id", signed_in.get(url))
    change(target, visibility="team")

    asked_again = signed_in.post(url, opened)

    assert "The whole team will be able to read its copy" in asked_again.text
    assert files_of(target) == before
    assert signed_in.post(url, form_with("native_id", asked_again)).status_code == 302


def test_wipe_neither_names_nor_keeps_a_purged_chat(signed_in, api, admin, typical):
    source = typical("arc-llama")
    total, purged = source.sessions.count(), source.sessions.first()
    purge_session(purged, by=admin)
    url = f"/chats/stores/{source.pk}/wipe/"

    page = signed_in.get(url)
    assert purged.title not in page.text
    assert purged.native_id not in page.text
    for words in (f"{total} chats will go", f"{total - 1} chats that will stay", "1 purged chat will go for good"):
        assert words in page.text

    signed_in.post(url, form_with("confirm", page) | {"confirm": source.name})
    assert api.items("/chats") == []
    restored = answer(api.call("POST", f"/changes/{Write.objects.get().pk}/undo"), 200)
    assert len(restored["files"]) == total - 1


def test_an_import_refuses_the_chats_that_retention_would_remove_at_once(signed_in, api, tmp_path):
    made = answer(api.call("POST", "/stores", {"kind": "arc-llama", "path": str(tmp_path / "chats")}), 201)
    source = Source.objects.get(pk=made["id"])
    change(source, retention_days=30)
    chats = [{"id": f"of-{age}", "updated_at": time.time() - age * DAY_S} for age in (400, 31, 1)]
    upload = SimpleUploadedFile("chats.json", json.dumps(chats).encode())

    page = signed_in.post("/chats/import/", {"source_id": source.pk, "file": upload})

    assert "1 imported, 0 skipped, 2 errors" in page.text
    assert "older than the 30 days" in page.text
    assert list(files_of(source)) == ["chats/of-1.json"]
    answer(api.call("POST", f"/changes/{page.context['outcome'].change_id}/undo"), 200)


def test_nor_is_an_old_copy_or_turn_written_there(api, typical, store):
    target = typical("tinycortex")
    change(target, retention_days=1)
    Transcript(store).prompt("Long ago")
    session, before = import_store(store).sessions.get(), files_of(target)
    turn = {"native_id": "new", "role": "user", "content": "Hi", "timestamp_ms": 1_600_000_000_000}

    answer(api.call("POST", f"/sessions/{session.pk}/save-as", {"source_id": target.pk, "native_id": "new"}), 409)
    answer(api.call("POST", f"/sources/{target.pk}/turns", turn), 409)

    assert files_of(target) == before


def test_a_sample_store_is_never_preselected_for_real_work(signed_in, api, typical, store, tmp_path):
    sample = typical("arc-llama")
    change(sample, sample=True, name="A sample")
    Transcript(store).prompt("Real work")
    save_as = f"/sessions/{import_store(store).sessions.get().pk}/save-as/"
    pages = {"/chats/new/": "source_id", f"/chats/import/?source={sample.pk}": "source_id", save_as: "source"}

    def preselected():
        return {form_with(field, signed_in.get(url))[field] for url, field in pages.items()}

    assert preselected() == {""}
    assert "Choose a store." in signed_in.post(save_as, form_with("source", signed_in.get(save_as))).text

    real = answer(api.call("POST", "/stores", {"kind": "arc-llama", "path": str(tmp_path / "real")}), 201)
    assert preselected() == {str(real["id"])}


def test_changes_lists_a_config_write_and_leads_to_its_history(signed_in, api, store):
    Transcript(store).prompt("Hello")
    (store / "agents").mkdir()
    (store / "agents/helper.md").write_text("---\nname: helper\ndescription: Old\n---\nHelp.\n")
    source = import_store(store, writable=True)
    [agent] = api.items("/agents")
    body = {"revision": agent["revision"], "fields": {"description": "New"}}
    answer(api.call("PATCH", f"/agents/{agent['id']}", body), 200)
    url = f"/sources/{source.pk}/changes/"

    page = signed_in.get(url)

    assert url in signed_in.get("/sources/").text
    assert "Edited the config “helper”" in page.text
    [(_, _, address)] = page.context["rows"]
    assert f"/{agent['id']}/history/" in address
    assert signed_in.get(address).status_code == 200
    assert api.items(f"/sources/{source.pk}/changes") == []
    assert len(api.items(f"/sources/{source.pk}/changes", include_configs=True)) == 1
