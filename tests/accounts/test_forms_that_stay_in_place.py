import pytest
from playwright.sync_api import expect

from apps.accounts.people import add_user
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.browser import assert_accessible
from tests.support.stores import import_store

pytestmark = pytest.mark.browser


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_change_far_down_a_page_keeps_the_scroll_the_focus_and_what_is_typed_elsewhere(visit, admin):
    people = [add_user(f"person{number:02}", "reviewer") for number in range(30)]
    page = visit(admin, "/people/", viewport={"width": 1200, "height": 500})
    page.get_by_label("Name").fill("half-typed")
    page.get_by_label("Role of person25", exact=True).select_option("viewer")
    button = page.get_by_role("button", name="Change role of person25")
    button.focus()
    scrolled = page.evaluate("scrollY")

    page.keyboard.press("Enter")

    expect(page.get_by_text("person25 is now a viewer.")).to_be_in_viewport()
    expect(button).to_be_focused()
    expect(page.get_by_label("Name")).to_have_value("half-typed")
    assert page.evaluate("scrollY") == scrolled > 0
    assert_accessible(page)

    row = page.locator(f"#person-{people[25].pk}")
    row.get_by_text("Deactivate", exact=True).click()
    press(page, "Deactivate person25")
    expect(row).to_contain_text("deactivated")
    expect(row).to_be_focused()


def test_a_refusal_takes_the_focus_and_a_failure_can_be_retried(visit, admin):
    page = visit(admin, "/people/")
    page.get_by_label("Name").fill("two words")
    press(page, "Make an invitation link")
    expect(page.locator("[aria-invalid=true]")).to_be_focused()

    page.route("**/people/", lambda route: route.fulfill(status=502), times=1)
    page.get_by_label("Name").fill("guest")
    press(page, "Make an invitation link")
    press(page, "Retry")
    expect(page.get_by_role("button", name="Copy")).to_be_focused()
    expect(page.get_by_role("rowheader", name="guest")).to_be_visible()


def test_a_redirect_elsewhere_becomes_the_address(visit, admin):
    add_user("second", "admin")
    page = visit(admin, "/people/")
    page.get_by_label("Role of admin", exact=True).select_option("viewer")
    press(page, "Change role of admin")

    expect(page).to_have_title("Account · Tracedesk")
    assert page.url.endswith("/account/")


def test_a_filter_is_in_the_address_and_back_takes_it_off(visit, admin, reviewer):
    page = visit(admin, "/audit/")
    rows, menu = page.locator("tbody tr"), page.get_by_label("Person")
    everything = rows.count()
    menu.focus()
    menu.select_option("reviewer")

    expect(rows).to_have_count(0)
    expect(menu).to_be_focused()
    assert "actor=reviewer" in page.url
    page.go_back()
    expect(rows).to_have_count(everything)
    expect(menu).to_have_value("")


def test_a_sources_settings_open_over_the_list(visit, admin, store):
    Transcript(store).prompt("Go")
    import_store(store)
    page = visit(admin, "/sources/")
    link, dialog = page.locator("main").get_by_role("link", name="Settings"), page.get_by_role("dialog")
    link.click()
    dialog.get_by_role("link", name="Cancel").click()
    expect(link).to_be_focused()

    link.click()
    dialog.get_by_label("Name").fill(" ")
    press(page, "Save settings")
    expect(dialog.locator("[aria-invalid=true]")).to_be_focused()
    assert_accessible(page)
    dialog.get_by_label("Name").fill("Laptop")
    press(page, "Save settings")

    expect(page.get_by_role("heading", name="Laptop")).to_be_visible()
    expect(link).to_be_focused()
    press(page, "Sync now")
    expect(page.get_by_text("Laptop is in step with its files")).to_be_visible()
    expect(page.get_by_role("button", name="Sync now")).to_be_focused()
    assert (page.url.endswith("/sources/"), Source.objects.get().name) == (True, "Laptop")


def test_a_dialog_that_is_closed_while_it_saves_still_ends_in_the_list(visit, admin, store):
    Transcript(store).prompt("Go")
    source = import_store(store)
    page = visit(admin, "/sources/")
    page.locator("main").get_by_role("link", name="Settings").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Laptop")
    held = []
    page.route(f"**/sources/{source.pk}/", lambda route: held.append(route))
    with page.expect_request(f"**/sources/{source.pk}/"):
        press(page, "Save settings")

    page.keyboard.press("Escape")
    expect(page.locator("#dialog form")).to_have_count(0)
    held[0].continue_()

    expect(page.get_by_role("heading", name="Laptop")).to_be_visible()
    expect(page.locator(".rail")).to_have_count(1)


def test_every_tab_of_settings_keeps_the_tabs(visit, admin):
    page = visit(admin, "/account/")
    tabs = page.get_by_role("navigation", name="Settings")

    for name in tabs.get_by_role("link").all_inner_texts():
        tabs.get_by_role("link", name=name).click()
        expect(tabs.locator("[aria-current]")).to_have_text(name)


def test_a_price_and_the_webhook_are_set_in_place(visit, admin, store):
    Transcript(store, model="home-made").prompt("Go").reply("Done")
    import_store(store)
    page = visit(admin, "/usage/prices/")
    page.get_by_label("Set price of home-made").click()
    expect(page.get_by_label("Model")).to_have_value("home-made")
    for name in ("Input", "Output"):
        page.get_by_label(name).fill("2")
    press(page, "Set price and reprice history")
    expect(page.get_by_text("Set by an admin")).to_be_visible()
    expect(page.locator("#save-price")).to_be_focused()
    page.get_by_label("Remove price of home-made").click()
    expect(page.get_by_text("Unpriced")).to_be_visible()

    page.get_by_role("link", name="Webhook").click()
    page.get_by_label("Address").fill("ftp://127.0.0.1/")
    press(page, "Set webhook")
    expect(page.locator("[aria-invalid=true]")).to_be_focused()


def test_a_browser_whose_cookies_were_cleared_is_offered_to_sign_in(visit, admin):
    page = visit(admin, "/people/")
    page.get_by_label("Name").fill("guest")
    page.context.clear_cookies()

    press(page, "Make an invitation link")

    expect(page.get_by_role("alert").get_by_role("link", name="Sign in")).to_be_visible()
    expect(page.get_by_label("Name")).to_have_value("guest")
