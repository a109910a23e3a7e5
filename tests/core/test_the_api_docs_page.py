import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_it_follows_the_theme_and_leads_back(visit, admin):
    page = visit(admin, "/api/v1/docs", color_scheme="dark")

    expect(page.locator(".opblock-summary-path").first).to_have_css("color", "rgb(236, 234, 229)")
    expect(page.locator(".opblock-summary").first).to_have_css("display", "flex")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 20, 19)")
    assert page.locator("body").get_attribute("data-csrf-token")
    page.get_by_role("link", name="Back to Tracedesk").click()
    expect(page.get_by_role("heading", name="Sessions", exact=True)).to_be_visible()
