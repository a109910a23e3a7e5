import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from apps.chats import editing, whole_store
from apps.sources.models import Source
from tests.support.browser import assert_accessible
from tests.support.stores import import_store
from tests.support.writable import files_of


@pytest.fixture
def source(typical):
    return typical("arc-llama")


def titles(client, **query):
    return [chat.title for chat in client.get("/chats/", query).context["page"]]


def upload(client, source, data, **more):
    return client.post("/chats/import/", {"source_id": source.pk, "file": SimpleUploadedFile("c.json", data), **more})


def test_a_chat_is_made_and_edited_through_forms(signed_in, source):
    form = {"source_id": source.pk, "title": "Plan", "content": "One\r\nTwo"}
    assert signed_in.post("/chats/new/", form).status_code == 302
    chat = source.sessions.get(title="Plan")

    signed_in.post(f"/chats/{chat.pk}/rename/", {"title": "<b>Plan</b>"})
    signed_in.post(f"/chats/{chat.pk}/move/", {"folder": "ops"})
    signed_in.post(f"/chats/{chat.pk}/add-message/", {"role": "assistant", "content": "Three"})

    stored = json.loads(files_of(source)[f"chats/ops/{chat.native_id}.json"])
    assert [message["content"] for message in stored["messages"]] == ["One\nTwo", "Three"]
    assert titles(signed_in)[0] == "<b>Plan</b>"
    assert titles(signed_in, folder="ops") == titles(signed_in, q="one\ntwo") == ["<b>Plan</b>"]
    assert signed_in.post(f"/chats/{chat.pk}/move/", {"folder": ".."}).context["form"].errors.keys() == {"folder"}


def test_an_empty_chat_offers_add_message_outside_any_menu(signed_in, source):
    page = signed_in.post("/chats/new/", {"source_id": source.pk, "title": "Empty"}, follow=True).text

    assert "Add message</a>" in page.partition("Nothing has been said")[2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_upload_is_read_as_people_save_it(signed_in, source, encoding):
    text = json.dumps([{"id": "é", "title": "Café"}, {"title": "No id"}], indent=1, ensure_ascii=False)

    page = upload(signed_in, source, text.replace("\n", "\r\n").encode(encoding))

    assert [line.outcome for line, _ in page.context["lines"]] == ["imported", "error"]
    assert "Café" in titles(signed_in)


def test_a_damaged_upload_is_explained(signed_in, source):
    page = upload(signed_in, source, b'[\n{"id": }]')

    assert page.status_code == 422
    assert "cannot be read" in page.context["form"].errors["file"][0]


def test_an_overwrite_is_shown_before_it_is_made(signed_in, source):
    before, entry = files_of(source), {"id": source.sessions.first().native_id, "title": "Replacement"}

    shown = upload(signed_in, source, json.dumps([entry]).encode(), overwrite="on").context
    assert files_of(source) == before

    form = {"source_id": source.pk, "overwrite": "on", "carried": shown["carried"], "basis": shown["outcome"].basis}
    assert "Replaced" in signed_in.post("/chats/import/", form).text
    assert "Replacement" in titles(signed_in)


def test_a_wipe_needs_the_name_and_takes_only_what_was_shown(signed_in, source, admin):
    url = f"/chats/stores/{source.pk}/wipe/"
    basis = signed_in.get(url).context["preview"].basis
    assert signed_in.post(url, {"confirm": "yes", "basis": basis}).status_code == 422
    editing.create(source, "late", "Late", [], "").run(admin)

    again = signed_in.post(url, {"confirm": source.name, "basis": basis})
    assert (again.status_code, len(titles(signed_in))) == (409, 4)

    signed_in.post(url, {"confirm": source.name, "basis": again.context["preview"].basis})
    assert (titles(signed_in), files_of(source), source.sessions.filter(archived=True).count()) == ([], {}, 4)
    assert [path.name for path in source.root.rglob("*")] == ["chats"]


def test_someone_who_cannot_write_gets_no_controls(client, source, viewer, admin):
    client.force_login(viewer)
    chat = source.sessions.first()

    pages = client.get("/chats/").text + client.get(chat.get_absolute_url()).text
    assert [
        word for word in ("New chat", "Add message", "Rename", "Wipe", "Exact backup", "Save a copy") if word in pages
    ] == []
    assert {client.get(url).status_code for url in ("/chats/new/", f"/chats/{chat.pk}/rename/")} == {403}

    Source.objects.update(owner=admin, visibility="private")
    assert {client.get(url).status_code for url in (f"/chats/?source={source.pk}", f"/chats/{chat.pk}/move/")} == {404}
    assert titles(client) == []


def test_the_list_makes_no_query_per_chat(signed_in, source, admin, same_query_count):
    more = [{"id": f"c{number}", "folder": f"f{number}"} for number in range(5)]

    same_query_count(
        lambda: signed_in.get("/chats/"), lambda: whole_store.import_chats(source, more, overwrite=False).run(admin)
    )


@pytest.mark.browser
def test_a_chat_is_created_exported_deleted_and_imported_again(visit, source, admin):
    page = visit(admin, "/chats/")
    assert_accessible(page)
    page.get_by_role("link", name="New chat").click()
    page.get_by_label("Title").fill("Trip notes")
    page.get_by_label("First message").fill("Pack light.\nBring a map.")
    page.get_by_role("button", name="Create chat").click()
    page.get_by_text("Bring a map.").first.wait_for()
    written = files_of(source)

    page.goto("/chats/")
    page.locator("summary", has_text="Export").click()
    with page.expect_download() as export:
        page.get_by_role("link", name="All chats").click()
    page.get_by_role("link", name="Trip notes").click()
    page.locator(".page-head summary", has_text="More").click()
    page.get_by_role("link", name="Delete…").click()
    assert_accessible(page)
    page.get_by_role("button", name="Delete chat").click()
    page.get_by_role("link", name="Undo…").wait_for()
    assert page.get_by_role("link", name="Trip notes").count() == 0
    assert len(files_of(source)) == len(written) - 1

    page.get_by_role("link", name="Import").click()
    page.get_by_label("File").set_input_files(export.value.path())
    page.get_by_role("button", name="Import").click()
    page.get_by_text("1 imported, 3 skipped, 0 errors.").wait_for()
    page.get_by_role("link", name="Back to chats").click()
    page.get_by_role("link", name="Trip notes").wait_for()
    assert files_of(source) == written


def test_the_list_of_all_stores_offers_the_export_of_each(signed_in, source, sample):
    second = import_store(sample("arc-llama/edges"), "arc-llama")
    page = signed_in.get("/chats/").text
    assert all(f'/chats/export?source_id={each.pk}"' in page for each in (source, second))


def test_a_chat_lights_chats_in_the_rail_until_it_leaves_its_store(signed_in, source):
    def lit():
        rail = signed_in.get(source.sessions.first().get_absolute_url()).text.partition("</header>")[0]
        return re.findall(r'href="([^"]+)" aria-current="page"', rail)

    assert lit() == ["/chats/"]
    source.sessions.update(archived=True)
    assert lit() == ["/"]


def test_an_edit_begun_in_the_list_returns_to_it_and_never_to_another_site(signed_in, source):
    path = f"/chats/{source.sessions.first().pk}/rename/"
    assert signed_in.post(f"{path}?next=/chats/%3Fq%3Da", {"title": "One"}).url == "/chats/?q=a"
    assert signed_in.post(f"{path}?next=//elsewhere.test/", {"title": "Two"}).url.startswith("/sessions/")


@pytest.mark.browser
def test_a_chat_is_renamed_over_the_list(visit, source, admin):
    page = visit(admin, f"/chats/?source={source.pk}")
    address = page.url
    page.locator("tbody summary").last.click()
    page.get_by_role("link", name="Rename…").click()
    page.get_by_role("dialog").get_by_label("Title").fill("Trip notes")
    page.keyboard.press("Enter")

    expect(page.get_by_label("Edit Trip notes")).to_be_focused()
    expect(page.get_by_role("link", name="Undo…")).to_be_visible()
    assert page.url == address


def test_folders_are_in_order_whatever_their_case(signed_in, admin, typical):
    source = typical("arc-llama")
    for folder in ("Zb", "za", "zc"):
        editing.create(source, None, "Chat", [], folder).run(admin)

    [(_, _, folders)] = signed_in.get("/chats/").context["stores"]

    assert [name for name, _ in folders][-3:] == ["za", "Zb", "zc"]
    assert signed_in.get("/chats/new/").context["folders"][-3:] == ["za", "Zb", "zc"]
