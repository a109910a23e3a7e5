import html
import re

from django.utils.html import strip_tags

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

MARKUP = '"><i>x</i>'


def badges(page):
    """By position, for the steps that have one."""
    steps = re.split(r'data-position="(\d+)"', page)[1:]
    found = (re.findall(r'<span class="badge"[^>]*>([^<]+)', step) for step in steps[1::2])
    return {int(position): marks for position, marks in zip(steps[::2], found, strict=True) if marks}


def test_rewound_steps_fold_and_say_so_when_shown_alone(chat, imported, signed_in):
    fork = chat.prompt("Go").reply("Ready").last_uuid
    chat.prompt("Wrong turn").call("Bash", {"command": "rm"}, call_id="c")
    chat.last_uuid = fork
    chat.prompt("Right turn").reply("Done")
    url = imported().get_absolute_url()
    page = signed_in.get(url).text
    assert "Rewound here · 2 steps abandoned" in page
    assert (page.count(' apart"'), badges(page)) == (2, {})
    assert '<span class="badge">Rewound</span>' in signed_in.get(f"{url}step/?step=c").text


def test_steps_copied_into_a_fork_are_marked_inherited_there_only(chat, imported, signed_in, tmp_path):
    chat.prompt("Go").call("Bash", {"command": "ls"}).reply("Done")
    original = imported()
    fork = Transcript(tmp_path, "s2", start=chat.now)
    fork.path.write_text(chat.path.read_text())
    fork.last_uuid = chat.last_uuid
    fork.prompt("Go on")
    copy = import_store(tmp_path).sessions.get(native_id="s2")
    assert badges(signed_in.get(copy.get_absolute_url()).text) == {at: ["Inherited"] for at in (1, 2, 3)}
    assert badges(signed_in.get(original.get_absolute_url()).text) == {}


def test_steps_that_the_store_dropped_are_kept_and_marked(chat, imported, signed_in):
    kept = chat.prompt("Go").path.read_text()
    chat.call("Bash", {"command": "ls"}).reply("Forgotten")
    imported()
    chat.path.write_text(kept)
    page = signed_in.get(imported().get_absolute_url()).text
    assert "Forgotten" in page
    assert badges(page) == {2: ["No longer in the store"], 3: ["No longer in the store"]}


def test_command_given_as_a_list_reads_as_it_was_typed(chat, imported, signed_in):
    chat.prompt("Go").call("shell", {"command": ["bash", "-lc", "cd shop\nmake test"]}, call_id="wrapped")
    chat.call("shell", {"command": ["grep", "two words", "f" * 60]}, call_id="bare")
    url = f"{imported().get_absolute_url()}step/body/"
    for key, typed in (("wrapped", "cd shop\nmake test"), ("bare", "grep 'two words' fff")):
        body = signed_in.get(url, {"step": key}, headers={"HX-Request": "true"}).text
        command = body.partition("<dt>command</dt>")[2]
        assert html.unescape(strip_tags(command)).lstrip().startswith(typed)


def test_opened_call_shows_its_subagents_prompt_once(chat, imported, signed_in):
    task = "Count the invoices"
    chat.prompt("Go").call("Agent", {"description": "Count", "prompt": task}, None, call_id="c")
    chat.result("c", "Seven", toolUseResult={"agentId": "a1"})
    child = Transcript(chat.path.parents[2])
    child.path = chat.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    child.prompt(task, isSidechain=True, agentId="a1").reply("There are seven", isSidechain=True, agentId="a1")
    call = signed_in.get(f"{imported().get_absolute_url()}step/?step=c").text
    nested = signed_in.get(html.unescape(re.search(r'hx-get="([^"]*nested[^"]*)"', call)[1])).text
    assert (call + nested).count(task) == 1
    assert "There are seven" in nested


def test_markup_in_a_session_stays_text(imported, signed_in, tmp_path):
    chat = Transcript(tmp_path, cwd='/home/"><i>')
    chat.prompt(MARKUP, gitBranch=MARKUP).call(MARKUP, {MARKUP: MARKUP}, MARKUP, failed=True).reply(MARKUP)
    url = imported().get_absolute_url()
    for each in ("/?menus=all", url, f"{url}?q=x", f"{url}trace/"):
        page = signed_in.get(each).text
        assert "&lt;i&gt;" in page
        assert "<i>" not in page


def test_api_lists_steps_after_a_position(chat, imported, api):
    chat.prompt("Go").reply("One").reply("Two").reply("Three")
    route = f"/sessions/{imported().pk}/steps"
    assert [step["text"] for step in api.items(route, after=2, limit=1)] == ["Two", "Three"]
    assert api.items(route, after=4) == []
    assert api.call("GET", route, after=-1).status_code == 422
