from apps.sessions.models import Session
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def test_a_session_whose_subagent_made_every_edit_leads_to_them(signed_in, store):
    Transcript(store, "s1").prompt("Delegate it")
    child = Transcript(store, "s1")
    child.path = child.path.parent / "s1/subagents/agent-a1.jsonl"
    child.prompt("Write the notes", uuid="c1", isSidechain=True)
    child.call("Write", {"file_path": "/home/dev/shop/notes.md", "content": "Hello"}, isSidechain=True)
    import_store(store)
    parent, subagent = (session.get_absolute_url() for session in Session.objects.order_by("is_subagent"))

    assert f'href="{parent}changes/"' in signed_in.get(parent).text
    changes = signed_in.get(f"{parent}changes/?show=edits").text
    assert f'Its subagents made the changes</h2> <a href="{subagent}changes/">' in changes
    assert ">All<" not in changes
    assert ">+1<" in changes


def test_a_subagents_row_says_that_calls_failed_inside_it(signed_in, store):
    chat = Transcript(store).prompt("Delegate it").call("Task", {"prompt": "Build"}, None, call_id="task")
    chat.result("task", "Done", toolUseResult={"agentId": "a1"})
    chat.path = chat.path.parent / "s1/subagents/agent-a1.jsonl"
    chat.call("Bash", {"command": "make"}, "broke", failed=True, isSidechain=True)

    page = signed_in.get(import_store(store).sessions.get(native_id="s1").get_absolute_url()).text

    assert '1 step, <span class="bad">1 failed</span>' in page
