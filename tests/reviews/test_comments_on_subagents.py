import pytest

from apps.reviews.comments import start_thread
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


@pytest.fixture
def family(db, store):
    """A session, its subagent, and that one's own."""
    chat = Transcript(store, "s1").prompt("Delegate it")
    for agent in ("a1", "a2"):
        chat.call("Task", {"prompt": "Look"}, None, call_id=f"to-{agent}")
        chat.result(f"to-{agent}", "Seen", toolUseResult={"agentId": agent})
        chat = Transcript(store, "s1")
        chat.path = chat.path.parent / f"s1/subagents/agent-{agent}.jsonl"
        chat.prompt(f"Task of {agent}", uuid=f"{agent}-task", isSidechain=True)
    sessions = import_store(store).sessions
    # Claude Code files all subagents under the top session, but other agents nest them.
    sessions.filter(native_id="agent-a2").update(parent=sessions.get(native_id="agent-a1"))
    sessions.filter(native_id="agent-a1").update(subagent_count=1)
    return [sessions.get(native_id=name) for name in ("s1", "agent-a1", "agent-a2")]


def test_they_show_on_the_list_the_row_and_the_tab_of_the_parent(family, admin, signed_in, api):
    top, middle, lowest = family
    assert "in this subagent" not in signed_in.get(top.get_absolute_url()).text

    start_thread(middle, "Too vague", step_key="a1-task", by=admin)
    start_thread(lowest, "Never finished", step_key="a2-task", by=admin)

    assert 'aria-label="2 comments"' in signed_in.get("/").text
    assert ">2 comments in this subagent<" in signed_in.get(top.get_absolute_url()).text
    tab = signed_in.get(f"{top.get_absolute_url()}comments/").text
    assert f'href="{lowest.get_absolute_url()}?step=a2-task"' in tab
    assert ("Too vague" in tab, "Never finished" in tab, "Detached" in tab) == (True, True, False)
    standings = [api.get(f"/sessions/{each.pk}/review") for each in family]
    assert [(each["comments"], each["subagent_comments"]) for each in standings] == [(0, 2), (1, 1), (1, 0)]
