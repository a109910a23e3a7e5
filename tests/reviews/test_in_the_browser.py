import pytest
from django.contrib.sessions.models import Session as BrowserSession
from playwright.sync_api import expect

from apps.accounts.credentials import create_sign_in_link
from apps.reviews.comments import reply, resolve_thread, start_thread
from apps.reviews.handover import assign
from apps.reviews.models import Comment, Review
from apps.reviews.queues import create_queue
from tests.support.browser import assert_accessible

pytestmark = pytest.mark.browser
expect.set_options(timeout=20_000)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, control):
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            return
        press(page, "Tab")
    raise AssertionError(f"Tab never reaches {control}")


def leave(page, *keys):
    with page.expect_navigation():
        press(page, *keys)


def write(page, label, text):
    expect(page.get_by_label(label)).to_be_focused()
    page.keyboard.type(text)


def test_two_people_comment_hand_over_and_score_by_keyboard_alone(visit, admin, reviewer, sessions):
    first, second = visit(admin, sessions[0].get_absolute_url()), visit(reviewer)

    press(first, "j", "c")
    write(first, "Comment on this step", "Half-even or half-up, @rev")
    press(first, "Tab", "Control+Enter")
    expect(first.locator(".thread .mention")).to_have_text("@reviewer")
    expect(first.get_by_role("link", name="Comments 1")).to_be_visible()
    press(first, "a")
    expect(first.locator("#handover").get_by_role("button", name="admin")).to_be_focused()
    press(first, "ArrowDown", "Enter")
    expect(first.locator("#standing")).to_have_text("Assigned to reviewer")
    assert_accessible(first)

    leave(second, "g", "r")
    expect(second.get_by_role("link", name="Review 2 waiting")).to_be_visible()
    assert_accessible(second)
    leave(second, "j", "j", "Enter")
    tab_to(second, second.get_by_text("Reply", exact=True))
    press(second, "Enter")
    write(second, "Your reply", "Half-even.")
    press(second, "Control+Enter")
    expect(second.locator(".comment")).to_have_count(2)
    tab_to(second, second.get_by_role("button", name="Resolve"))
    press(second, "Enter")
    expect(second.get_by_text("Resolved by reviewer")).to_be_visible()

    leave(first, "g", "s")
    press(first, "j", "x", "j", "x")
    tab_to(first, first.get_by_text("Add to queue"))
    press(first, "Enter")
    expect(first.get_by_role("button", name="New queue")).to_be_focused()
    leave(first, "Enter")
    write(first, "Name", "Weekly")
    tab_to(first, first.get_by_role("checkbox", name="reviewer"))
    press(first, "Space", "Tab", "2")
    leave(first, "Enter")
    expect(first.get_by_role("button", name="Review the next session")).to_be_focused()
    leave(first, "Enter")
    press(first, "1", "1", "j", "+", "n")
    write(first, "Note", "Clean fix")
    expect(first.locator("#draft")).to_have_text("Draft saved")
    leave(first, "Control+Enter")
    leave(first, "3", "2", "Control+Enter")

    leave(second, "g", "r")
    leave(second, "j", "j", "Enter")
    expect(second.get_by_label("Rubric")).not_to_contain_text("Clean fix")
    assert_accessible(second)
    leave(second, "1", "1", "Control+Enter")
    leave(second, "2", "2", "Control+Enter")

    expect(second.locator(".lead")).to_have_text("2 of 2 reviewed. Reviewers disagree on 1 answer.")
    expect(second.get_by_text("Clean fix")).to_be_visible()
    expect(second.get_by_role("link", name="step 1")).to_be_visible()
    assert_accessible(second)


def test_an_expired_sign_in_keeps_what_was_typed(visit, admin, session):
    page = visit(admin, f"/sessions/{session.pk}/comments/")
    page.get_by_label("Comment on the whole session").fill("A long thought")
    page.reload()
    BrowserSession.objects.all().delete()

    page.get_by_role("button", name="Comment", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    page.request.get(create_sign_in_link(admin, ""), max_redirects=0)
    page.get_by_role("button", name="Retry").click()

    expect(page.locator(".comment")).to_contain_text("A long thought")
    page.reload()
    expect(page.get_by_label("Comment on the whole session")).to_have_value("")
    assert Comment.objects.count() == 1


def test_a_draft_outlives_the_page_and_a_skip_frees_the_session(visit, admin, sessions):
    item = create_queue("Weekly", sessions, by=admin).items.earliest("pk")
    page = visit(admin, item.get_absolute_url())
    with page.expect_response(lambda response: "Partly" in (response.request.post_data or "")):
        press(page, "2")
    page.goto(item.get_absolute_url())
    expect(page.get_by_role("radio", name="Partly")).to_be_checked()

    leave(page, "s")

    expect(page.get_by_role("heading", level=1)).to_have_text(sessions[1].title)
    assert Review.objects.get(item=item).state == "skipped"


def test_a_retried_assignment_is_told_of_the_one_made_meanwhile(visit, admin, reviewer, session):
    page = visit(admin, session.get_absolute_url())
    page.route("**/review/", lambda route: route.fulfill(status=503), times=1)
    press(page, "a")
    page.locator("#handover").get_by_role("button", name="admin").click()
    expect(page.get_by_role("alert")).to_contain_text("503")
    assign([session], "reviewer", by=reviewer)

    page.get_by_role("button", name="Retry").click()

    expect(page.locator("#standing")).to_contain_text("Meanwhile this was assigned to reviewer")


def test_merely_opening_a_queued_session_reserves_nothing(visit, admin, sessions):
    item = create_queue("Weekly", sessions, by=admin).items.earliest("pk")
    page = visit(admin, item.get_absolute_url())
    page.wait_for_load_state("networkidle")
    assert not Review.objects.exists()

    for key in "21":
        with page.expect_response(f"**/sessions/{item.session_id}/"):
            press(page, key)
        expect(page.locator("#draft")).to_have_text("Draft saved")
    assert sorted(Review.objects.get().answers.values()) == ["Partly", "Yes"]


@pytest.mark.parametrize("is_on_a_step", [True, False])
def test_a_reply_in_the_inbox_opens_on_its_thread_unfolded(visit, admin, reviewer, session, is_on_a_step):
    thread = start_thread(session, "Why?", by=admin, step_key=session.steps[1].key if is_on_a_step else "").thread
    reply(thread, "It was flaky.", by=reviewer)
    resolve_thread(thread, True, by=reviewer)
    page = visit(admin, "/review/")

    page.get_by_role("link", name="It was flaky.").click()

    expect(page.locator(".thread").get_by_text("It was flaky.")).to_be_in_viewport()


@pytest.mark.parametrize("name", ["Weekly", "Before and after revision 12 of a config with a long name"])
def test_a_queues_export_menu_is_on_a_narrow_screen(visit, admin, sessions, name):
    page = visit(
        admin, create_queue(name, sessions, by=admin).get_absolute_url(), viewport={"width": 390, "height": 800}
    )

    page.locator("summary", has_text="Export").click()

    expect(page.get_by_role("link", name="JSON")).to_be_in_viewport(ratio=1)


def test_ticked_rows_can_be_assigned_once_the_change_made_meanwhile_is_shown(visit, admin, reviewer, session):
    page = visit(admin, "/")
    page.get_by_role("checkbox", name="Tick Fix rounding").check()
    assign([session], "reviewer", by=reviewer)

    for said in ("Meanwhile this was assigned to reviewer", "Assigned 1 session to admin."):
        page.locator("#bulk summary", has_text="Assign").click()
        page.locator("#bulk").get_by_role("button", name="admin").click()
        expect(page.locator("#bulk-outcome")).to_contain_text(said)
