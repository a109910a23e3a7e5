import pytest
from playwright.sync_api import expect

from apps.reviews.comments import start_thread
from apps.reviews.handover import assign
from tests.support.browser import assert_accessible

pytestmark = pytest.mark.browser


def choose(scope, menu, choice):
    scope.locator("summary", has_text=menu).click()
    scope.get_by_role("button", name=choice, exact=True).click()


def test_actions_on_ticked_rows_change_them_in_place(visit, admin, sessions):
    page = visit(admin, "/?sort=title")
    bar, row = page.locator("#bulk"), page.locator("tr", has_text="Fix rounding")
    row.get_by_role("checkbox").check()

    choose(bar, "Assign", "admin")
    expect(bar.get_by_role("status")).to_have_text("Assigned 1 session to admin.")
    expect(bar.locator("summary", has_text="Assign")).to_be_focused()
    expect(page.get_by_role("link", name="Review 1 waiting")).to_be_visible()
    bar.locator("summary", has_text="Tag").click()
    bar.get_by_label("Tags").fill("flaky")
    page.keyboard.press("Enter")

    expect(row.locator(".standing")).to_have_text("admin flaky")
    expect(row.get_by_role("checkbox")).to_be_checked()
    assert_accessible(page)


def test_the_inbox_is_cleared_by_keys_without_losing_the_place(visit, admin, reviewer, sessions):
    assign(sessions[:2], "reviewer", by=admin)
    page = visit(reviewer, "/review/")

    page.keyboard.press("j")
    page.keyboard.press("x")
    expect(page.get_by_role("link", name="Review 1 waiting")).to_be_visible()
    expect(page.locator("#inbox [data-row]")).to_be_focused()
    page.keyboard.press("x")

    expect(page.get_by_text("Nothing waits for you")).to_be_focused()
    expect(page.get_by_role("link", name="Review", exact=True)).to_be_visible()


def test_a_control_works_in_place_from_the_moment_it_arrives(visit, admin, reviewer, sessions):
    assign(sessions[:2], "reviewer", by=admin)
    page = visit(reviewer, "/review/")

    page.evaluate("""() => {
        const press = () => document.querySelector("#inbox [data-key=x]")?.click();
        window.watcher = new MutationObserver(press);
        watcher.observe(document.getElementById("inbox").parentElement, { childList: true });
        press();
    }""")

    expect(page.get_by_text("Nothing waits for you")).to_be_visible()
    assert page.evaluate("'watcher' in window"), "The page was loaded again."


def test_without_javascript_each_form_comes_back_to_where_it_was(visit, admin, reviewer, session):
    key = session.steps.last().key
    start_thread(session, "Is it?", step_key=key, by=reviewer)
    page = visit(admin, session.get_absolute_url(), java_script_enabled=False, reduced_motion="reduce")

    page.get_by_text("Reply", exact=True).click()
    page.get_by_label("Your reply").fill("It is.")
    page.get_by_role("button", name="Send reply").click()
    expect(page.locator(".lit .comment")).to_have_count(2)
    choose(page.locator(".thread"), "Assign thread", "reviewer")
    expect(page.locator(".lit .thread")).to_contain_text("Assigned to reviewer")
    page.get_by_role("button", name="Resolve").click()
    expect(page.locator(".lit .thread")).to_contain_text("Resolved by admin")

    page.get_by_role("link", name="Trace", exact=True).click()
    choose(page.locator("#handover"), "Assign", "reviewer")
    expect(page.locator("#standing")).to_have_text("Assigned to reviewer")
    assert page.url.endswith("/trace/")

    page.goto("/?sort=title")
    page.get_by_role("checkbox", name="Tick Fix rounding").check()
    choose(page.locator("#bulk"), "Verdict", "Good")
    expect(page.get_by_text("Marked 1 session as good.")).to_be_visible()
    assert page.url.endswith("/?sort=title")
