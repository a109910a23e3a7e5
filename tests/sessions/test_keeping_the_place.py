import re

import pytest
from playwright.sync_api import expect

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
    page.locator("a.prompt-row").nth(1).click()
    page.locator("a.span-row").first.click()
    expect(page.locator("#trace-panel")).to_be_visible()
    page.reload()
    expect(page.locator("#trace-panel")).to_contain_text("Fine")
    expect(page.locator("#trace-panel").get_by_text("Comment")).to_have_attribute("href", re.compile("comments/.step="))
    page.go_back()
    page.go_back()
    expect(step).to_be_in_viewport()


def test_rows_that_were_opened_or_shut_stay_so_after_a_reload(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}, "broke", failed=True)
    chat.call("Bash", {"command": "ls"}, "\n".join(f"file {number}" for number in range(18))).reply("Done\n\n" * 30)
    page = visit(admin, imported().get_absolute_url(), viewport={"width": 1200, "height": 400})
    for row in page.locator(".call-step summary").all():
        row.click()
    line = page.get_by_text("file 17")
    line.evaluate("output => output.scrollIntoView({block: 'end'})")
    page.wait_for_function("() => history.state.position")
    page.evaluate("() => dispatchEvent(new Event('scrollend'))")
    top = line.bounding_box()["y"]

    page.reload()

    expect(line).to_be_in_viewport()
    expect(page.get_by_text("broke")).to_be_hidden()
    is_back = "([line, top]) => Math.abs(line.getBoundingClientRect().top - top) < 2"
    page.wait_for_function(is_back, arg=[line.element_handle(), top])
