import json

import pytest
from playwright.sync_api import expect

from apps.sessions.models import Session
from tests.formats.claude_code.writer import Transcript
from tests.support.browser import assert_accessible


@pytest.fixture
def session(chat, imported, tmp_path):
    """The second prompt launches a subagent, which works on in the background; the third resumes it."""
    chat.prompt("Look").reply("Seen").prompt("Delegate")
    chat.call("Task", {"description": "Build it", "prompt": "Build"}, None, call_id="task")
    child = Transcript(tmp_path, start=chat.now)
    child.path = child.path.parent / "s1/subagents/agent-a1.jsonl"
    child.prompt("Build", uuid="c1", isSidechain=True)
    child.call("Bash", {"command": "make all"}, seconds=100, call_id="make", message_id="m", isSidechain=True)
    child.path.with_suffix(".meta.json").write_text(json.dumps({"toolUseId": "task"}))
    chat.result("task", "Started", toolUseResult={"agentId": "a1"})
    chat.prompt("Again", seconds=3600).call("Task", {"description": "Once more"}, None, call_id="again")
    chat.result("again", "Done", toolUseResult={"agentId": "a1"})
    return imported()


@pytest.mark.parametrize("unknown", [{}, {"launched_by": ""}, {"launched_by": "", "started_at": None}])
def test_prompts_add_up_to_the_session(session, api, unknown):
    session.children.update(**unknown)
    costs = [prompt["cost_microdollars"] for prompt in api.items(f"/sessions/{session.pk}/trace/prompts")]
    assert costs == [costs[0], costs[0] + session.children.get().total_cost_microdollars, costs[0]]
    assert sum(costs) == session.total_cost_microdollars


def test_a_subagent_known_only_from_its_parents_reports_counts_in_its_prompt(chat, imported, api, signed_in):
    reply = {"id": "msg_01", "model": chat.model, "content": [], "usage": {"input_tokens": 9000, "output_tokens": 70}}
    chat.prompt("Look").reply("Seen").prompt("Delegate").call("Task", {"prompt": "Build"}, None, call_id="task")
    chat.line("progress", parentToolUseID="task", data={"type": "agent_progress", "message": {"message": reply}})
    chat.result("task", "Built").prompt("Thanks").reply("Welcome")
    session = imported()

    prompts = api.items(f"/sessions/{session.pk}/trace/prompts")
    assert [prompt["tokens"]["output"] for prompt in prompts] == [5, 75, 5]
    assert sum(prompt["cost_microdollars"] for prompt in prompts) == session.total_cost_microdollars
    assert "include 1 request by subagents" in signed_in.get(f"/sessions/{session.pk}/trace/").text


def test_a_subagent_of_no_prompt_is_stated(session, signed_in):
    Session.objects.filter(parent=session).update(launched_by="", started_at=None, native_id="other")
    assert "belongs to no prompt" in signed_in.get(f"/sessions/{session.pk}/trace/").text


def test_the_api_names_the_subagent_of_a_call(session, api):
    named = {span["step_key"]: span["subagent_id"] for span in api.items(f"/sessions/{session.pk}/trace")}
    assert {key: pk for key, pk in named.items() if pk} == dict.fromkeys(("task", "again"), session.children.get().pk)


def test_a_zoom_leaves_out_the_subagents_rows_that_are_not_in_it(session, signed_in):
    address = f"/sessions/{session.pk}/trace/{session.children.get().pk}/?prompt=2"
    assert "make" in signed_in.get(f"{address}&zoom=50000-60000").text
    assert "model request or tool call in this stretch" in signed_in.get(f"{address}&zoom=0-500").text


@pytest.mark.browser
def test_it_unfolds_on_its_parents_axis_and_is_a_link_without_javascript(visit, admin, session):
    address, child = f"/sessions/{session.pk}/trace/", session.children.get()
    page = visit(admin, address)
    expect(page.locator(".span-call", has_text="make all")).to_have_count(0)
    page.get_by_text("Build it").click()
    row = page.locator(".subagent-spans .span-call")
    bar, launch = row.locator("rect").bounding_box(), page.locator(".launch > summary rect[rx]").first.bounding_box()
    worked = page.locator(".launch > summary rect").first.bounding_box()
    assert worked["x"] + worked["width"] == pytest.approx(bar["x"] + bar["width"], abs=2)
    scale = page.locator("#prompt-2 .backdrop").bounding_box()
    assert launch["x"] < bar["x"] < bar["x"] + bar["width"] <= scale["x"] + scale["width"]
    assert bar["width"] > 50 * launch["width"]
    row.click()
    expect(page.locator("#trace-step")).to_contain_text("make all")
    assert f"{child.get_absolute_url()}?step=make" in page.get_by_text("Open in the transcript").get_attribute("href")
    comment = page.locator("#trace-panel > .row").get_by_text("Comment")
    assert f"{child.get_absolute_url()}comments/?step=make" in comment.get_attribute("href")
    assert_accessible(page)

    page = visit(admin, address, java_script_enabled=False)
    page.get_by_text("Build it").click()
    page.get_by_role("link", name="Open its own trace").click()
    expect(page.locator(".span-call", has_text="make all")).to_be_visible()
