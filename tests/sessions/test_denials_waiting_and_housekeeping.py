import re

import pytest

from tests.support.exports import exported
from tests.support.pages import body_of, rows_in, steps_in, words_of

REFUSAL = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\nOnly the unit tests"
)


@pytest.fixture
def refused(chat, imported):
    chat.prompt("Fix carts").call("Bash", {"command": "make all"}, REFUSAL, failed=True, seconds=120)
    chat.call("Bash", {"command": "ls"}, "<tool_use_error>Sibling tool call errored</tool_use_error>", failed=True)
    chat.prompt("Commit it")
    return imported()


def test_denied_and_cancelled_calls_have_no_mark_of_failure(refused, signed_in):
    page = signed_in.get(refused.get_absolute_url()).text

    assert rows_in(page)[0] == "Shell make all denied waited 2m 00s"
    assert rows_in(page)[1].startswith("Shell ls cancelled")
    assert not re.search(r'class="([^"]* )?(failed|bad|failure)\b', page)
    assert re.search(r"working, 2m 00s waiting .* 2 calls 1 denied", words_of(page))
    assert "No failures" in signed_in.get(refused.get_absolute_url(), {"show": "failures"}).text


def test_a_correction_is_in_the_outline_and_names_what_was_refused(refused, signed_in):
    url = refused.get_absolute_url()
    outline = words_of(signed_in.get(f"{url}outline/").text)
    assert outline == "Prompts 1 Fix carts 2 Correction: Only the unit tests 3 Commit it"
    for show in ("conversation", "denials"):
        steps = words_of(steps_in(signed_in.get(url, {"show": show}).text))
        assert "Correction to Shell make all Only the unit tests" in steps


def test_exports_say_the_same(refused, api):
    markdown = exported(api, refused, "markdown")
    for words in ("**Waiting:** 2m 00s", "2, 1 denied", "Bash · denied · waited 2m 00s", "Prompt · correction"):
        assert words in markdown
    assert "Correction to Shell make all" in words_of(exported(api, refused, "html"))


def test_a_read_that_waited_hours_has_no_time_of_its_own_and_neither_has_its_fold(chat, imported, signed_in):
    chat.prompt("Go").call("Read", {"file_path": "a"}).call("Read", {"file_path": "b"}, seconds=7200)
    rows = rows_in(signed_in.get(imported().get_absolute_url()).text)
    assert rows == ["Read 2 files a, b waited 2h 00m –", "Read a ~1.0s", "Read b waited 2h 00m –"]


def test_a_failure_leads_with_its_cause_although_the_preview_leaves_it_out(chat, imported, signed_in):
    noise = "compiling a part\n" * 100
    chat.prompt("Go").call("Bash", {"command": "make"}, f"{noise}cart.c:4:2: unknown type\n{noise}", failed=True)
    chat.call("Bash", {"command": "pytest"}, "sh: pytest: command not found", failed=True)
    page = signed_in.get(imported().get_absolute_url()).text

    assert re.findall(r'class="cause">(.*?)<', page) == ["cart.c:4:2: unknown type"]
    assert page.count("command not found") == 1


def test_housekeeping_is_one_line_and_no_prompt(chat, imported, signed_in):
    chat.prompt("<local-command-caveat>Ignore this.</local-command-caveat>", isMeta=True)
    chat.prompt("<command-name>/model</command-name>")
    chat.prompt("<local-command-stdout>Set model to Large</local-command-stdout>", uuid="said")
    chat.prompt("<command-name>/review</command-name><command-args>12</command-args>").reply("Fine")
    session = imported()
    url = session.get_absolute_url()
    page = signed_in.get(url).text

    assert rows_in(page)[0] == "/model Set model to Large"
    assert page.count('class="said"') == 1
    assert words_of(signed_in.get(f"{url}outline/").text) == "Prompts 1 /review 12"
    assert rows_in(signed_in.get(url, {"show": "conversation"}).text) == ["/model"]
    linked = signed_in.get(url, {"step": "said", "q": "Large"}).text
    assert re.search(r'class="fold housekeeping"[^>]* open', linked)
    assert "<mark>Large</mark>" in linked


def test_a_hook_says_its_words_in_its_row(chat, imported, signed_in):
    said = {"blockingError": "Run the linter first\nIt found 3 faults", "command": "check.sh"}
    attachment = {"type": "hook_blocking_error", "hookEvent": "PostToolUse", "blockingError": said}
    chat.prompt("Go").line("attachment", attachment=attachment)
    session = imported()

    assert rows_in(signed_in.get(session.get_absolute_url()).text) == [
        "Hook: PostToolUse Run the linter first objected"
    ]
    assert "It found 3 faults" in body_of(signed_in, session, session.steps.last().key)


def test_a_call_that_a_hook_refused_is_open_with_what_the_hook_said(chat, imported, signed_in):
    edit = {"file_path": "a.py", "old_string": "a", "new_string": "b"}
    chat.prompt("Go").call("Edit", edit, "PreToolUse:Edit hook error: generated file", failed=True)
    page = signed_in.get(imported().get_absolute_url()).text

    assert rows_in(page)[0].startswith("Edit a.py denied by a hook")
    assert "generated file" in page
