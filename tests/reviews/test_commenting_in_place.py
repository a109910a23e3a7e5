import pytest
from playwright.sync_api import expect

from apps.reviews.models import Thread
from tests.formats.claude_code.writer import Transcript
from tests.support.browser import assert_accessible
from tests.support.stores import import_store

pytestmark = pytest.mark.browser


@pytest.fixture
def parent(transactional_db, store):
    chat = Transcript(store, "s1").prompt("Delegate it")
    chat.call("Task", {"description": "Look around", "prompt": "Look"}, None, call_id="task")
    chat.result("task", "Seen", toolUseResult={"agentId": "a1"})
    child = Transcript(store, "s1")
    child.path = child.path.parent / "s1/subagents/agent-a1.jsonl"
    child.prompt("Look", uuid="c1", isSidechain=True).reply("Nothing is here.", uuid="c2", isSidechain=True)
    return import_store(store).sessions.get(native_id="s1")


def comment_on(page, step, text):
    step.hover()
    step.get_by_role("link", name="Comment").click()
    page.get_by_label("Comment on this step").fill(text)
    page.keyboard.press("Control+Enter")
    expect(step.locator(".thread")).to_be_focused()


def test_a_subagent_opened_in_place_takes_comments_as_its_own(visit, admin, parent):
    page = visit(admin, f"{parent.get_absolute_url()}?step=task")
    step = page.locator(".subagent-steps .reply-step")

    comment_on(page, step, "Did it look in src?")

    thread = Thread.objects.get()
    assert (thread.session.parent, thread.step_key) == (parent, "c2")
    expect(page.locator("#comments-tab")).to_have_text("Comments 1")
    page.reload()
    expect(step.locator(".thread")).to_contain_text("Did it look in src?")
    assert_accessible(page)

    page.locator("#comments-tab").click()
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("Resolved by admin")).to_be_visible()
    assert_accessible(page)


def test_the_comments_tab_comes_with_the_first_comment_and_goes_with_the_last(visit, admin, parent):
    page = visit(admin, parent.get_absolute_url())
    tab = page.locator("#comments-tab")
    expect(tab).to_be_hidden()

    comment_on(page, page.locator(".prompt-step"), "Vague")
    expect(tab).to_have_text("Comments 1")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Edit", exact=True).click()
    page.get_by_role("button", name="Delete comment").click()
    expect(tab).to_be_hidden()
