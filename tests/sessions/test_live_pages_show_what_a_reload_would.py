import pytest
from playwright.sync_api import expect

from apps.sessions.models import Session
from tests.formats.claude_code.writer import Transcript
from tests.support.browser import assert_accessible
from tests.support.desk import eventually
from tests.support.subagents import Subagent

pytestmark = pytest.mark.browser

EDIT = {"file_path": "/home/dev/shop/tax.py", "old_string": "a", "new_string": "b"}
# Each block of the transcript as its rows read, with what surrounds it. Bodies differ by what the reader has opened.
TRANSCRIPT = """() => {
  const row = (each) => (each.querySelector("summary") ?? each.querySelector(".step-body")).textContent;
  const blocks = [...document.querySelectorAll("#transcript > :is(.step, .fold), #transcript > .fold > .step")];
  const parts = [...document.querySelectorAll("[data-live-part], #outline")];
  return [document.title, ...blocks.map((each) => `${each.parentElement.className} ${each.className} ${row(each)}`),
    ...parts.map((each) => each.textContent)].map((text) => text.replace(/\\s+/g, " ").trim());
}"""
WHOLE_TAB = """() => [...document.querySelectorAll("[data-live-part]")]
  .map((each) => each.textContent.replace(/\\s+/g, " "))"""


def assert_as_reloaded(page, read=TRANSCRIPT):
    reloaded = page.context.new_page()
    reloaded.goto(page.url)
    right = reloaded.evaluate(read)
    reloaded.close()
    try:
        eventually(lambda: page.evaluate(read) == right, timeout_s=20)
    except AssertionError:
        assert page.evaluate(read) == right


def uses(*calls):
    return [{"type": "tool_use", "id": key, "name": name, "input": arguments} for key, name, arguments in calls]


def test_a_running_subagent_s_steps_arrive_inside_its_call_and_stay_when_it_ends(visit, admin, chat, imported):
    chat.prompt("Go").call("Task", {"description": "Builder", "prompt": "Build"}, None, call_id="task")
    page = visit(admin, imported().get_absolute_url())
    page.locator(".call-step summary").click()
    child = Subagent(chat).prompt("Build").reply("Starting")
    imported()
    inside = page.locator(".subagent-steps > .step")
    expect(inside).to_contain_text(["Starting"])

    child.call("Bash", {"command": "make"}, "made").call("Edit", EDIT).call("Bash", {"command": "x"}, failed=True)
    imported()
    expect(inside).to_have_count(4)
    assert_as_reloaded(page)

    inside.nth(1).locator("summary").click()
    chat.result("task", "All built", toolUseResult={"agentId": "a1"})
    imported()
    expect(page.locator("#transcript > .call-step")).to_contain_text("All built")
    expect(inside).to_have_count(4)
    expect(inside.nth(1).get_by_text("made", exact=True)).to_be_visible()
    assert_as_reloaded(page)


def test_failures_takes_in_a_parallel_call_that_fails_late_and_those_of_subagents(visit, admin, chat, imported):
    chat.prompt("Go").reply(uses(*((key, "Bash", {"command": key}) for key in "abcd")))
    page = visit(admin, f"{imported().get_absolute_url()}?show=failures")
    Subagent(chat).prompt("Build it").call("Bash", {"command": "make"}, failed=True)
    imported()
    expect(page.locator("#no-steps")).to_contain_text("No failures of its own")
    assert_accessible(page)

    for count, key in enumerate("bdac", 1):
        chat.result(key, "It broke", failed=True)
        imported()
        expect(page.locator("#transcript > .step")).to_have_count(count)
    assert_as_reloaded(page)


def test_folds_form_and_grow_far_from_the_end_and_the_frame_follows(visit, admin, chat, imported):
    chat.prompt("Go").reply(uses(*((key, "Read", {"file_path": key}) for key in "abcd")))
    for number in range(15):
        chat.reply(f"Note {number}")
    page = visit(admin, imported().get_absolute_url())
    for key in "cadb":
        chat.result(key, "contents").call("Bash", {"command": "make"}, "broke", failed=True)
        imported()
        expect(page.locator("#session-details")).to_contain_text(f"Steps {Session.objects.get().step_count}")
    chat.line("custom-title", customTitle="A better title").prompt("More").call("Edit", EDIT)
    imported()

    assert_as_reloaded(page)
    expect(page.locator(".fold > summary .verb")).to_have_text(["Read 4 files", "Same command, failed 4 times"])
    expect(page.get_by_role("link", name="Changes", exact=True)).to_be_visible()


def test_the_trace_and_changes_follow_and_keep_what_is_open(visit, admin, chat, imported):
    chat.prompt("Go")
    url = imported().get_absolute_url()
    trace = visit(admin, f"{url}trace/")
    changes = visit(admin, f"{url}changes/")
    chat.call("Edit", EDIT).call("Task", {"prompt": "Build"}, None, call_id="task")
    child = Subagent(chat).prompt("Build").call("Bash", {"command": "make"}, None, call_id="make")
    imported()
    assert_as_reloaded(trace, WHOLE_TAB)
    trace.locator(".launch > summary").click()
    trace.locator(".subagent-spans a.span-call").click()
    expect(trace.locator("#trace-panel")).to_contain_text("no result")

    child.result("make", "It broke", failed=True).call("Edit", EDIT)
    imported()

    expect(trace.locator(".subagent-spans a.span-call")).to_have_count(2)
    expect(trace.locator("#trace-panel")).to_contain_text("It broke")
    expect(trace.locator(".waterfall [aria-current]")).to_contain_text("make")
    assert_as_reloaded(changes, WHOLE_TAB)
    expect(changes.locator(".outline")).to_contain_text("Changed by subagents")


def test_the_list_s_rows_change_in_place_and_a_new_order_waits(visit, admin, chat, imported, tmp_path):
    chat.prompt("Older")
    Transcript(tmp_path, "s2", start=chat.now).prompt("Newer")
    imported()
    page = visit(admin)
    row = page.locator("tr[data-row]", has_text="Older")
    row.get_by_role("checkbox").check()

    chat.call("Task", {"prompt": "Build"}, "broke", failed=True, call_id="task", seconds=60)
    Subagent(chat).prompt("Build").reply("Built")
    imported()

    expect(row).to_contain_text("1 subagent")
    expect(row).to_contain_text("1/1")
    expect(row.get_by_role("checkbox")).to_be_checked()
    expect(page.locator("tr[data-row] th > a")).to_have_text(["Newer", "Older"])
    page.get_by_role("link", name="Update the list").click()
    expect(page.locator("tr[data-row] th > a")).to_have_text(["Older", "Newer"])


def test_a_server_that_does_not_answer_is_mentioned_until_it_is_back(visit, admin, chat, imported):
    chat.prompt("Go")
    url = imported().get_absolute_url()
    pages = [visit(admin, path) for path in ("/", url, f"{url}trace/")]
    for page in pages:
        page.route("**/sessions/**", lambda route: route.fulfill(status=502))
    for page in pages:
        expect(page.locator("#not-live")).to_contain_text("The server is not answering", timeout=20_000)
    for page in pages:
        page.unroute("**/sessions/**")
    for page in pages:
        expect(page.locator("#not-live")).to_have_count(0)


def test_raw_follows_new_steps_results_and_other_lines(visit, admin, chat, imported):
    chat.prompt("Go").call("Bash", {"command": "make"}, None, call_id="make")
    url = f"{imported().get_absolute_url()}raw/"
    pages = [visit(admin, url + query) for query in ("", "?step=make", "?show=other")]

    chat.result("make", "It was made").reply("Done")
    imported()
    for page in pages[:2]:
        expect(page.locator("#live-tab")).to_contain_text("It was made", timeout=20_000)
    chat.line("file-history-snapshot", note="Only bookkeeping")
    imported()
    expect(pages[2].locator("#live-tab")).to_contain_text("Only bookkeeping", timeout=20_000)
    for page in pages:
        assert_as_reloaded(page, WHOLE_TAB)
