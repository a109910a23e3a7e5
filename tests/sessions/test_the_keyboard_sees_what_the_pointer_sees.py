import pytest

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

pytestmark = pytest.mark.browser

EXACT = "time => getComputedStyle(time, '::after').content"


def test_a_focused_row_gives_its_exact_time(visit, admin, store):
    Transcript(store).prompt("Go")
    session = import_store(store).sessions.get()
    for path in ("/", session.get_absolute_url()):
        page = visit(admin, path)
        time = page.locator("[data-row] time")
        assert time.evaluate(EXACT) == "none"
        page.keyboard.press("j")
        assert "1 Sep 2026, 09:00:01 UTC" in time.evaluate(EXACT)


def test_a_key_on_an_open_subagent_is_for_its_call_and_not_its_first_step(visit, admin, store):
    chat = Transcript(store).prompt("Delegate it").call("Task", {"prompt": "Look"}, None, call_id="task")
    chat.result("task", "Seen", toolUseResult={"agentId": "a1"})
    chat.path = chat.path.parent / "s1/subagents/agent-a1.jsonl"
    chat.reply("Nothing is here.", isSidechain=True)
    page = visit(admin, f"{import_store(store).sessions.get(native_id='s1').get_absolute_url()}?step=task")
    page.get_by_text("Nothing is here.").wait_for()

    page.keyboard.press("c")

    assert page.locator(".new-thread [name=step_key]").input_value() == "task"
