import re

import pytest
from playwright.sync_api import expect

from apps.reviews.comments import start_thread
from apps.reviews.queues import create_queue

pytestmark = pytest.mark.browser


def test_reload_and_back_return_to_a_step_far_beyond_the_first_window(visit, admin, chat, imported):
    for number in range(90):
        chat.prompt(f"Prompt {number}").reply("Fine")
    page = visit(admin, imported().get_absolute_url())
    step = page.locator('[data-position="81"]')
    page.locator('[data-position="50"]').scroll_into_view_if_needed()
    step.evaluate("step => step.scrollIntoView()")
    page.wait_for_url(re.compile(r"after=(79|80)"))
    top = step.bounding_box()["y"]

    page.reload()
    expect(page.locator('[data-position="60"]')).to_be_attached()
    assert step.bounding_box()["y"] == pytest.approx(top, abs=2)

    page.get_by_role("link", name="Trace", exact=True).click()
    page.locator("a.span-row").nth(1).click()
    expect(page.locator("#trace-panel")).to_be_visible()
    page.reload()
    expect(page.locator("#trace-panel")).to_contain_text("Fine")
    expect(page.locator("#trace-panel").get_by_text("Comment")).to_have_attribute("href", re.compile("comments/.step="))
    page.go_back()
    expect(step).to_be_in_viewport()


def test_threads_in_the_margin_part_no_steps_and_cover_no_thread(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}).call("Bash", {"command": "make test"})
    session = imported()
    for step in session.steps[1:]:
        start_thread(session, "A long thought. " * 20, by=admin, step_key=step.key)
    page = visit(admin, session.get_absolute_url(), viewport={"width": 1440, "height": 900})

    page.wait_for_function(
        "() => { const [a, b] = [...document.querySelectorAll('.thread')].map(each => each.getBoundingClientRect());"
        " return b.top > a.bottom }"
    )
    first, second = (each.bounding_box() for each in page.locator(".call-step").all())
    assert second["y"] - first["y"] == 28


def test_a_phone_shows_the_transcript_first_and_the_whole_trace(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}, "broke", failed=True).reply("Done")
    item = create_queue("Weekly", [imported()], by=admin).items.get()
    page = visit(admin, item.get_absolute_url(), viewport={"width": 390, "height": 700})

    expect(page.locator(".call-step").get_by_text("failed")).to_be_in_viewport()
    expect(page.get_by_text("Task done?")).to_be_hidden()
    page.get_by_text("Rubric", exact=True).click()
    expect(page.get_by_text("Task done?")).to_be_in_viewport()
    page.get_by_role("link", name="Trace", exact=True).click()
    expect(page.locator(".span-row rect").last).to_be_in_viewport(ratio=0.9)
