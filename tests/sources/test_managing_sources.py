import csv

import pytest
from playwright.sync_api import expect

from apps.sources.models import Source
from apps.sync.run import import_source
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.browser import assert_accessible
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db


def csv_rows(response):
    return list(csv.DictReader(b"".join(response).decode("utf-8-sig").splitlines()))


def test_a_preview_shows_what_was_found_and_imports_nothing(store, api):
    Transcript(store).prompt("Fix the cart")

    [preview] = api.call("POST", "/source-previews", {"folder": str(store.parent)}).json()

    assert (preview["kind"], preview["files"], preview["newest_titles"]) == ("claude-code", 1, ["Fix the cart"])
    assert not Source.objects.exists()


def test_only_an_admin_adds_a_folder_and_only_once(store, api, reviewer):
    Transcript(store).prompt("Fix the cart")
    body = {"folder": str(store), "owner": "reviewer", "visibility": "team"}

    statuses = [person.call("POST", "/sources", body).status_code for person in (Api(reviewer), api, api)]

    assert statuses == [403, 201, 409]
    assert [(item["title"], item["person"]) for item in api.items("/sessions")] == [("Fix the cart", "reviewer")]


@pytest.mark.parametrize("folder", ["", "a\0b", "/no/such/folder"])
def test_a_bad_folder_is_a_422_that_names_the_field(api, folder):
    answer = api.call("POST", "/sources", {"folder": folder})

    assert (answer.status_code, answer.json()["detail"][0]["loc"][-1]) == (422, "folder")


def test_the_owner_chooses_visibility_and_an_admin_switches_writing_on(store, api, reviewer):
    Transcript(store).prompt("Hello")
    route, owner = f"/sources/{import_store(store, owner=reviewer).pk}", Api(reviewer)

    assert owner.call("PATCH", route, {"writable": True}).status_code == 403
    assert api.call("PATCH", route, {"writable": True}).json()["writable"] is True
    assert api.call("PATCH", route, {"visibility": "private"}).status_code == 403
    assert owner.call("PATCH", route, {"visibility": "private"}).json()["visibility"] == "private"
    assert api.call("PATCH", route, {"owner": "admin"}).status_code == 404
    assert api.items("/sources") == api.items("/sessions") == []


def test_a_totals_only_source_is_listed_without_its_name_or_path(store, signed_in, reviewer):
    Transcript(store).prompt("Hello")
    source = import_store(store, owner=reviewer, visibility="totals")

    for path in ("/sources/", f"/sources/{source.pk}/"):
        page = signed_in.get(path).text
        assert "reviewer’s Claude Code" in page
        assert store.parent.name[-12:] not in page


def test_the_sources_page_costs_the_same_for_any_number_of_sources(sample, tmp_path, signed_in, same_query_count):
    import_store(sample("claude-code/traps"))

    def add_more():
        for number in range(3):
            Transcript(tmp_path / f"store-{number}").prompt("Hello")
            import_store(tmp_path / f"store-{number}")

    same_query_count(lambda: signed_in.get("/sources/"), add_more)


def test_the_csv_of_sources_holds_what_the_page_shows(store, sample, signed_in, reviewer):
    Transcript(store).prompt("Hello")
    own, _ = import_store(sample("claude-code/traps")), import_store(store, owner=reviewer, visibility="totals")

    rows = csv_rows(signed_in.get("/sources/?format=csv"))

    seen = [(row["sessions"], row["owner"], row["path"], row["problems"]) for row in rows]
    assert seen == [("9", "", own.path, "2"), ("1", "reviewer", "", "")]
    assert [row["line"] for row in csv_rows(signed_in.get(f"/sources/{own.pk}/problems/?format=csv"))] == ["4", "5"]


def test_retry_stands_beside_each_problem_and_says_whether_it_helped(store, signed_in, client, viewer):
    transcript = Transcript(store).prompt("Hello")
    append(transcript.path, "damaged\n")
    route = f"/sources/{import_store(store).pk}/sync/"

    page = signed_in.post(route, follow=True).text
    assert ("still has 1 problem" in page, page.count(">Retry</button></span>")) == (True, 1)
    client.force_login(viewer)
    assert ">Retry</button></span>" not in client.get("/sources/").text


@pytest.mark.parametrize("target", ["https://elsewhere.test/", "//elsewhere.test/", "/a\nb"])
def test_saved_settings_lead_only_to_this_site(store, signed_in, target):
    Transcript(store).prompt("Hello")
    route, form = f"/sources/{import_store(store).pk}/", {"name": "Laptop", "visibility": "team"}

    assert signed_in.post(route, form, query_params={"next": target}).url == "/sources/"


def test_the_list_of_problems_makes_no_query_per_problem(store, signed_in, same_query_count):
    def damage():
        append(transcript.path, "damaged\n" * 3)
        return import_store(store)

    transcript = Transcript(store).prompt("Hello")
    route = f"/sources/{damage().pk}/problems/"

    same_query_count(lambda: signed_in.get(route), damage)


@pytest.mark.browser
def test_an_admin_adds_a_folder_and_looks_at_a_problem(visit, admin, sample):
    page = visit(admin, "/")
    page.get_by_role("link", name="Add source").click()
    page.get_by_label("Folder on this server").fill(str(sample("claude-code/traps")))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Found 1 store")).to_be_visible()
    assert_accessible(page)

    page.get_by_role("button", name="Import the ticked stores").click()
    expect(page.get_by_text("More are being imported")).to_be_visible()
    import_source.drain()
    expect(page.get_by_role("link", name="9 sessions")).to_be_visible(timeout=30_000)
    assert_accessible(page)
    page.get_by_role("link", name="View").last.click()
    expect(page.get_by_role("heading", name="Not valid JSON")).to_be_visible()
    expect(page.locator("pre")).to_contain_text("{")


def test_the_poll_of_an_import_also_updates_the_dot_in_the_rail(signed_in):
    polled = signed_in.get("/sources/", headers={"HX-Request": "true", "HX-Target": "sources"})

    assert 'id="health" hx-swap-oob' in polled.text
    assert signed_in.get("/sources/").text.count('id="health"') == 1
