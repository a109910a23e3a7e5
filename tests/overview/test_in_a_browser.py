import os
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from apps.overview.weekly_post import wording
from apps.sync.run import sync_source
from tests.overview.conftest import MONDAY, force_pushes, spends
from tests.support.browser import assert_accessible


def write_instructions(path, text, at):
    path.write_text(text)
    os.utime(path, (at.timestamp(), at.timestamp()))


@pytest.mark.browser
def test_a_lead_goes_from_the_week_to_the_step_behind_a_reason(visit, team, admin, api):
    team.session("Earlier", -3).reply("Done.")
    team.session("Elsewhere", project="manual").reply("Done.")
    spends(force_pushes(team.session("Release <b>4</b>", 2)), 1_000)
    write_instructions(team.folder / "ana" / "CLAUDE.md", "Be brief.", MONDAY - timedelta(days=9))
    source = team.sync()
    write_instructions(team.folder / "ana" / "CLAUDE.md", "Never force a push.", MONDAY + timedelta(days=1))
    sync_source(source)
    effect = "Too few to tell: 2 sessions before revision 2 and 1 after, and it takes 10 a side."

    page = visit(admin, "/")
    page.get_by_role("navigation", name="Sections").get_by_role("link").first.click()
    page.get_by_role("link", name="Show those days").click()
    expect(page.get_by_text("3 Sep to 9 Sep 2026")).to_be_visible()
    expect(page.get_by_text(effect)).to_be_visible()
    assert_accessible(page)

    page.get_by_text("All projects").first.click()
    page.get_by_role("link", name="shop", exact=True).click()
    expect(page.get_by_text("Only 2 sessions in these days")).to_be_visible()
    page.get_by_role("link", name="Later").click()
    expect(page.get_by_text("No sessions in these days")).to_be_visible()
    page.get_by_role("link", name="Earlier").click()
    pick = page.get_by_role("listitem").filter(has_text="Release <b>4</b>")
    pick.get_by_role("link").last.click()
    expect(page.get_by_text("git push --force origin main").first).to_be_visible()

    assert effect in wording(MONDAY.date())
    assert api.get("/overview", to="2026-09-09", effects=True)["config_changes"][0]["effect"] == effect
