import pytest
from playwright.sync_api import expect

from apps.reviews.comments import start_thread
from apps.reviews.queues import create_queue

pytestmark = pytest.mark.browser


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


def test_a_title_keeps_its_room_in_the_list_at_every_width(visit, admin, chat, imported):
    chat.prompt("Fix the rounding").call("Bash", {"command": "make"}, "broke", failed=True)
    imported(owner=admin)
    page = visit(admin)

    for width in (390, 800, 1000, 1180, 1360):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.get_by_role("link", name="Fix the rounding").bounding_box()["width"] > 200
        assert page.evaluate("document.documentElement.scrollWidth") == width
        expect(page.get_by_role("link", name="Cost", exact=True)).to_be_visible()
        expect(page.locator("tr[data-row]")).to_have_css("display", "grid" if width < 800 else "table-row")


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


def test_a_badge_leaves_a_call_its_target_on_a_phone(visit, admin, chat, imported):
    kept = chat.prompt("Go").path.read_text()
    chat.call("Bash", {"command": "make test-everything"}, "broke", failed=True)
    imported()
    chat.path.write_text(kept)
    page = visit(admin, imported().get_absolute_url(), viewport={"width": 390, "height": 700})

    expect(page.get_by_text("No longer in the store")).to_be_in_viewport(ratio=1)
    assert page.locator(".call-step .object").bounding_box()["width"] > 150


def test_a_tablet_gives_its_width_to_the_tables(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}).reply("Done")
    imported()
    page = visit(admin, "/usage/prices/")

    for width in (800, 1000):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.get_by_role("rowheader").bounding_box()["width"] >= 176
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_without_javascript_the_outline_is_open_only_beside_the_transcript(visit, admin, chat, imported):
    chat.prompt("Go").reply("Done")
    page = visit(
        admin, imported().get_absolute_url(), java_script_enabled=False, viewport={"width": 1440, "height": 700}
    )
    details = page.locator(".session-details")

    expect(details).to_be_visible()
    page.set_viewport_size({"width": 1100, "height": 700})
    expect(details).to_be_hidden()
    page.get_by_text("Outline and details").click()
    expect(details).to_be_visible()


def test_every_list_has_api_in_the_corner_of_its_head(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"})
    imported()
    page = visit(admin)

    for path in ("/", "/usage/", "/tools/", "/files/", "/sources/", "/configs/", "/people/", "/search/?q=make"):
        page.goto(path)
        for width in (390, 1440):
            page.set_viewport_size({"width": width, "height": 700})
            head = page.locator(".page-head").bounding_box()
            link = page.get_by_role("link", name="API", exact=True).bounding_box()
            assert (link["y"], link["x"] + link["width"]) == pytest.approx((head["y"], head["x"] + head["width"])), path
    page.get_by_role("searchbox").fill("go")
    expect(page.get_by_role("link", name="API", exact=True)).to_have_attribute("href", "/api/v1/search?q=go")
