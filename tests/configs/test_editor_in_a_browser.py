import pytest
from playwright.sync_api import expect

from apps.configs.scan import sync_configs
from tests.support.browser import assert_accessible

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_an_admin_edits_an_agent_resolves_a_conflict_and_restores_an_older_revision(visit, admin, crab):
    settings = crab.root / "local/settings.toml"
    original = settings.read_text()
    page = visit(admin, "/configs/")
    assert_accessible(page)
    page.get_by_role("link", name="reviewer", exact=True).click()

    page.get_by_label("Max iterations").fill("40")
    press(page, "Review changes")
    expect(page.get_by_role("heading", name="Review changes: 1 file, 1 line")).to_be_visible()
    expect(page.locator(".diff .added")).to_contain_text("max_iterations = 40  # big migrations")
    outside = original.replace("= 24", "= 25").replace("Reviews pull requests", "Reviews patches")
    settings.write_text(outside)
    page.get_by_label("Reason").fill("Long refactors ran out")
    press(page, "Write to disk")

    expect(page.get_by_role("row", name="max_iterations").locator("td")).to_have_text(["24", "25", "40"])
    expect(page.locator(".config-head")).to_contain_text("revision 2")
    assert settings.read_text() == outside
    assert_accessible(page)
    press(page, "Reapply my edit")
    expect(page.get_by_label("Reason")).to_have_value("Long refactors ran out")
    press(page, "Write to disk")
    expect(page.get_by_role("status")).to_contain_text("crabtalkd reload")
    assert settings.read_text() == outside.replace("= 25", "= 40")

    page.get_by_role("link", name="History").click()
    expect(page.locator(".revisions li")).to_contain_text(["Long refactors ran out", "Changed on disk", "First seen"])
    page.get_by_role("link", name="Restore revision 1").click()
    press(page, "Write to disk")
    expect(page.locator(".config-head")).to_contain_text("revision 4")
    assert settings.read_text() == original


def test_a_secret_is_replaced_without_being_seen_and_a_skill_previews_as_it_is_typed(visit, admin, desk, crab):
    settings = crab.root / "local/settings.toml"
    original = settings.read_text()
    page = visit(admin, f"/mcp-servers/{desk.get('mcp-servers', 'postgres')['id']}/")
    expect(page.get_by_label("URL", exact=True)).to_be_hidden()
    page.get_by_role("button", name="Replace").nth(1).click()
    page.keyboard.type("new-password")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".diff .added")).to_contain_text('PGPASSWORD = "[masked, new value]"')
    assert "not-real" not in page.content()
    assert_accessible(page)
    page.get_by_label("Reason").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Written to disk")
    assert settings.read_text() == original.replace("example-password-not-real-3", "new-password")

    page.goto(f"/skills/{desk.get('skills', 'sql-review')['id']}/")
    page.get_by_label("Instructions").fill("Some **bold** words")
    expect(page.locator("#markdown strong")).to_have_text("bold")


def test_the_prompt_starts_in_the_upper_half_of_a_laptops_screen(visit, admin, claude):
    page = visit(admin, "/agents/", viewport={"width": 1440, "height": 960})
    page.get_by_role("link", name="reviewer", exact=True).click()

    assert page.get_by_label("Prompt").bounding_box()["y"] < 480


def test_the_history_is_walked_by_key_and_leads_to_a_revisions_effect(visit, admin, desk, crab):
    settings = crab.root / "local/settings.toml"
    for old, new in (("= 24", "= 25"), ("= 25", "= 260")):
        settings.write_text(settings.read_text().replace(old, new))
        sync_configs(crab)
    page = visit(admin, f"/agents/{desk.get('agents', 'reviewer')['id']}/history/")

    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)

    expect(page.locator(".diff .added")).to_contain_text("max_iterations = 25")
    expect(page.locator(".revisions [aria-current]")).to_be_focused()
    assert len(page.request.get(page.get_by_role("link", name="API").get_attribute("href")).json()["items"]) == 3
    page.get_by_role("link", name="See its effect").click()
    expect(page.get_by_label("Revision")).to_have_value("2")
