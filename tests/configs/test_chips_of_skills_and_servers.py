import pytest
from playwright.sync_api import expect

from apps.configs.models import Entry
from apps.configs.scan import sync_configs
from tests.support.browser import assert_accessible
from tests.support.stores import append

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


@pytest.fixture
def agent(crab):
    for name in (f"topic-{number}" for number in range(9)):
        append(crab.root / f"local/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Some.\n---\n")
    sync_configs(crab)
    return Entry.objects.get(name="reviewer")


def write(page, agent):
    page.get_by_role("button", name="Review changes").click()
    page.get_by_role("button", name="Write to disk").click()
    page.get_by_text("Written to disk").wait_for()
    agent.refresh_from_db()


def test_they_are_added_and_removed_by_keyboard(visit, admin, agent):
    before = agent.fields["skills"]
    page = visit(admin, agent.get_absolute_url())
    skills = page.get_by_role("group", name="Skills", exact=True)
    page.get_by_label("Add to Skills").press("Enter")
    expect(page.get_by_label("Find in Skills")).to_be_focused()
    assert_accessible(page)
    page.keyboard.type("ic-7")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Find in Skills")).to_be_focused()
    for key in ("ArrowUp", "Space"):
        page.keyboard.press(key)
    skills.get_by_label(before[0]).press("Delete")

    expect(skills.locator(".chosen label")).to_have_text([*before[1:], "topic-7", "topic-8"])
    expect(skills.locator(".chosen input").first).to_be_focused()
    write(page, agent)
    assert agent.fields["skills"] == [*before[1:], "topic-7", "topic-8"]


def test_they_are_added_and_removed_without_javascript(visit, admin, agent):
    before = agent.fields["skills"]
    page = visit(admin, agent.get_absolute_url(), java_script_enabled=False)
    page.get_by_label(before[0]).uncheck()
    page.get_by_label("Add to Skills").click()
    page.get_by_label("topic-3").check()

    write(page, agent)

    assert agent.fields["skills"] == [*before[1:], "topic-3"]


def test_on_a_phone_review_changes_is_in_reach_from_the_top_of_the_form(visit, admin, agent):
    page = visit(admin, agent.get_absolute_url(), viewport={"width": 390, "height": 600})
    expect(page.get_by_role("button", name="Review changes")).to_be_in_viewport()

    page.get_by_label("Max iterations").fill("40")
    page.get_by_role("button", name="Review changes").click()

    expect(page.locator(".diff .added")).to_be_in_viewport()
