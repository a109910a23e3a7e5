import pytest
from playwright.sync_api import expect

from apps.accounts.people import add_user
from tests.formats.claude_code.writer import Transcript
from tests.support.forms import form_with
from tests.support.stores import import_store

PAGES = ["/", "/usage/", "/usage/sessions/", "/tools/", "/tools/calls/", "/files/", "/files/edits/", "/files/mentions/"]
REVERSED = {"from": "2026-09-02", "to": "2026-09-01"}


@pytest.mark.parametrize("path", PAGES)
@pytest.mark.parametrize(
    ("dates", "field", "message"),
    [(REVERSED, "from", "From is after To."), ({"from": "2026-09-01", "to": "0026-09-02"}, "to", "Give a date")],
)
def test_bad_dates_are_told_by_their_field_on_the_page(chat, imported, signed_in, path, dates, field, message):
    chat.prompt("Go").call("Write", {"file_path": "a.py", "content": "x"})
    imported()

    response = signed_in.get(path, {**dates, "path": "a.py", "kind": "claude-code"})

    assert f'id="{field}-error" class="errorlist date-error" role="alert">{message}' in response.text
    assert form_with("from", response).items() >= {**dates, "kind": "claude-code"}.items()
    assert "<table" not in response.text
    assert 'class="empty"' not in response.text


@pytest.mark.parametrize("dates", [REVERSED, {"from": "soon"}, {"from": "0001-01-01"}])
def test_the_api_and_a_csv_refuse_bad_dates(api, signed_in, dates):
    assert api.call("GET", "/usage", **dates).status_code == 422
    assert signed_in.get("/usage/", {**dates, "format": "csv"}).status_code == 422


def test_search_tells_of_dates_that_leave_no_time(signed_in):
    def says_so(query):
        return "is not earlier than" in signed_in.get("/search/", {"q": query}).text

    assert says_so("tax after:2026-09-02 before:2026-09-01")
    assert says_so("after:1d before:7d")
    assert not says_so("after:2026-09-01 before:2026-09-02")
    assert not says_so("-after:2026-09-02 before:2026-09-01")


def test_titles_and_people_sort_regardless_of_case(api, tmp_path):
    titles = ["apple", "Banana", "cherry", "Date", "яблоко 1", "Яблоко 2", "яблоко 3"]
    for number, title in enumerate(reversed(titles)):
        Transcript(tmp_path / "a", f"s{number}").prompt(title)
    import_store(tmp_path / "a", owner=add_user("Zoe", "viewer"), visibility="team")

    assert [each["title"] for each in api.items("/sessions", sort="title", limit=2)] == titles
    assert [each["title"] for each in api.items("/sessions", sort="-title", limit=2)] == titles[::-1]

    Transcript(tmp_path / "b").prompt("Ben's")
    import_store(tmp_path / "b", owner=add_user("ben", "viewer"), visibility="team")
    assert api.items("/sessions", sort="person")[0]["title"] == "Ben's"


@pytest.mark.browser
def test_after_back_the_controls_show_the_filter_that_is_applied(visit, admin, chat, imported):
    chat.prompt("Write the module").call("Write", {"file_path": "a.py", "content": "x"})
    imported()
    page = visit(admin)
    with page.expect_navigation():
        page.locator("select[name=project]").select_option("shop")
    page.go_back()
    expect(page.locator("select[name=project]")).to_have_value("")

    page.goto("/files/?q=a")
    page.get_by_role("searchbox").fill("nothing")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a")

    page.goto("/search/")
    page.get_by_role("searchbox").fill("a.py")
    page.locator(".results h2 a").click()
    page.wait_for_url("**/sessions/**")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("a.py")
    expect(page.locator(".results h2")).to_have_text("Write the module")
