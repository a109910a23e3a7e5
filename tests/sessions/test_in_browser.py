import pytest
from playwright.sync_api import expect

from apps.sessions.models import Session
from tests.support.browser import assert_accessible
from tests.support.samples import CASES
from tests.support.stores import import_store

pytestmark = pytest.mark.browser


def test_session_of_each_kind_opens_with_its_calls_and_trace(visit, admin, sample):
    for case in {case.partition("/")[0]: case for case in CASES}.values():
        import_store(sample(case), case.partition("/")[0])
    page = visit(admin)
    assert_accessible(page)
    busiest = {each.source.kind: each for each in Session.objects.top_level().order_by("tool_calls", "step_count")}
    for kind, session in busiest.items():
        page.goto(f"/?kind={kind}")
        page.locator(f'a[href="{session.get_absolute_url()}"]').click()
        expect(page.locator(".step").first).to_be_visible()
        if not session.tool_calls:
            continue
        for fold in page.locator(".fold > summary").all():
            fold.click()
        call = page.locator(".call-step details").first
        if call.get_attribute("open") is None:
            call.locator("summary").first.click()
        expect(call.locator("> .step-body:not([hx-get])")).to_be_visible()
        page.get_by_role("link", name="Trace", exact=True).click()
        page.locator("a.span-call").first.click()
        expect(page.locator("#trace-panel .call-step").first).to_be_visible()
    assert_accessible(page)


def test_scripts_and_remote_images_stay_text(visit, admin, chat, imported, live_server):
    image = f"{live_server.url}/pixel.png"
    hostile = f'<script>document.title = "ran"</script> <img src="{image}"> ![x]({image})'
    chat.prompt(hostile).reply(hostile).call("Bash", {"command": hostile}, hostile, failed=True)
    page = visit(admin, imported().get_absolute_url() + "?q=script")
    expect(page.locator(".reply-step")).to_contain_text('<script>document.title = "ran"</script>')
    assert page.locator("main script, main img").count() == 0
    assert_accessible(page)


def test_keys_reach_steps_beyond_the_window_and_scrolling_loads_the_rest(visit, admin, chat, imported):
    for number in range(70):
        chat.prompt(f"Prompt {number}").reply("Fine")
    chat.call("Bash", {"command": "make"}, "\n".join(f"line {number}." for number in range(200)), failed=True)
    page = visit(admin, imported().get_absolute_url())
    for key in "JJj":
        page.keyboard.press(key)
    expect(page.locator('[data-position="4"]')).to_be_focused()
    page.keyboard.press("e")
    expect(page.locator(".lit")).to_contain_text("180 more lines")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".lit")).to_contain_text("line 100.")
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator('[data-position="100"]')).to_be_attached()
    expect(page.locator('[data-position="131"]')).to_be_in_viewport()


def test_open_transcript_grows_and_scrolls_only_on_follow(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}, None, call_id="c")
    page = visit(admin, imported().get_absolute_url())
    expect(page.locator(".call-step")).to_contain_text("no result")
    chat.result("c", "it broke", failed=True).reply("line\n\n" * 80)
    imported()
    expect(page.locator(".call-step")).to_contain_text("it broke")
    expect(page.locator("#session-figures")).to_contain_text("1 of 1 call failed")
    assert page.evaluate("scrollY") == 0
    page.get_by_role("button", name="Follow").click()
    chat.reply("line\n\n" * 80).prompt("The newest")
    imported()
    expect(page.locator(".prompt-step").nth(1)).to_be_in_viewport()
    assert page.locator(".step").count() == 5


def test_ticking_a_row_raises_the_bar(visit, admin, chat, imported):
    chat.prompt("Go")
    imported()
    page = visit(admin)
    expect(page.locator("#bulk")).to_be_hidden()
    for key in "jx":
        page.keyboard.press(key)
    expect(page.locator("#bulk")).to_contain_text("1 ticked")
    expect(page.locator("#bulk")).to_be_visible()


def test_more_menus_hold_the_further_filters_and_purge(visit, admin, chat, imported):
    chat.prompt("Go", gitBranch="refunds").reply("Done")
    session = imported()
    page = visit(admin)
    page.locator("[data-filters] summary", has_text="More").click()
    page.locator("select[name=branch]").select_option("refunds")
    assert_accessible(page)
    page.get_by_role("button", name="Apply filters").click()
    expect(page.locator(".list-chips")).to_have_text("Branch: refunds")
    page.goto(session.get_absolute_url())
    page.set_viewport_size({"width": 390, "height": 600})
    page.locator(".page-head summary").last.click()
    expect(page.get_by_role("link", name="Purge…")).to_be_in_viewport(ratio=1)
