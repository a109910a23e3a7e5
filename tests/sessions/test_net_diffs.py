import difflib
import html
import re

import pytest
from playwright.sync_api import expect

from apps.sessions.file_diffs import ALONE, AMONG_OTHERS
from apps.sessions.views.changes import FILES_PER_PAGE
from tests.formats.codex.writer import Rollout
from tests.support.browser import assert_accessible
from tests.support.pages import words_of
from tests.support.stores import import_store
from tests.support.subagents import Subagent

PATH = "/home/dev/shop/tax.py"
LINES = "".join(f"line_{number} = {number}\n" for number in range(1, 41))
CHANGED = "the file had changed in some other way"
UNCLEAR = "the store does not say enough"


def edit(chat, before, old, new):
    """Record an edit as Claude Code does, with a patch whose tabs are spaces, and return the file after it."""
    after = before.replace(old, new)
    sides = [text.replace("\t", "  ").splitlines() for text in (before, after)]
    hunks = []
    for line in list(difflib.unified_diff(*sides, lineterm=""))[2:]:
        if numbers := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            starts = {"oldStart": int(numbers[1]), "newStart": int(numbers[2])}
            hunks.append({**starts, "oldLines": 1, "newLines": 1, "lines": []})
        else:
            hunks[-1]["lines"].append(line)
    call_id = f"call-{chat.last_uuid}"
    chat.call("Edit", {"file_path": PATH, "old_string": old, "new_string": new}, None, call_id=call_id)
    chat.result(call_id, "Updated", toolUseResult={"filePath": PATH, "structuredPatch": hunks})
    return after


def create(chat, content, path=PATH):
    chat.call("Write", {"file_path": path, "content": content}, f"File created successfully at: {path}")
    return content


def replace(chat, old, new, **more):
    chat.call("Edit", {"file_path": PATH, "old_string": old, "new_string": new, **more})


def changed_rows(page):
    rows = re.findall(r'<tr class="(?:added|removed)">(.*?)</tr>', page, re.DOTALL)
    return [" ".join(html.unescape(re.sub("<[^>]*>", "", row.replace("<td", " <td"))).split()) for row in rows]


@pytest.fixture
def changes(imported, signed_in):
    return lambda **query: signed_in.get(f"{imported().get_absolute_url()}changes/", query).text


@pytest.fixture
def patched(store, signed_in):
    def page_after(*patches, **query):
        rollout = Rollout(store).turn("t", "Go")
        for number, patch in enumerate(patches):
            text = f"*** Begin Patch\n{patch}\n*** End Patch\n"
            rollout.item("custom_tool_call", call_id=f"c{number}", name="apply_patch", input=text)
            rollout.item("custom_tool_call_output", call_id=f"c{number}", output="Success.")
        return signed_in.get(f"{import_store(store).sessions.get().get_absolute_url()}changes/", query).text

    return page_after


def test_edits_become_one_diff_with_the_numbers_of_the_first_and_last_state(chat, changes):
    text = edit(chat.prompt("Go"), LINES, "line_30 = 30", "line_30 = 'draft'")
    text = edit(chat, text, "line_2 = 2\n", "line_2 = 2\nextra = 0\n")
    chat.call("Edit", {"file_path": PATH, "old_string": "x", "new_string": "never"}, failed=True)
    edit(chat, text, "'draft'", "'final'")

    assert changed_rows(changes()) == ["3 + extra = 0", "30 − line_30 = 30", "31 + line_30 = 'final'"]
    assert "draft" in changes(show="edits")


def test_edits_that_undo_each_other_leave_no_diff(chat, changes):
    edit(chat, edit(chat.prompt("Go"), LINES, "= 20", "= 0"), "= 0", "= 20")
    page = changes()
    assert "The edits undo each other." in page
    assert changed_rows(page) == []


def test_a_new_file_takes_in_edits_whose_patches_spell_its_tabs_as_spaces(chat, changes):
    edit(chat, create(chat.prompt("Go"), "if a:\n\tb = 1\n"), "b = 1", "b = 2")
    page = changes()
    assert changed_rows(page) == ["1 + if a:", "2 + b = 2"]
    assert "New file." in page


def test_a_write_is_not_called_a_new_file_unless_the_store_says_so(chat, changes):
    chat.prompt("Go").call("Write", {"file_path": PATH, "content": "a = 1\n"})
    assert "does not say what it held before" in changes()


@pytest.mark.parametrize(
    ("by_hand", "reason"),
    [(lambda text: text.replace(" = ", "="), CHANGED), (lambda text: "# added\n" * 15 + text, UNCLEAR)],
    ids=["formatted", "moved"],
)
def test_a_file_that_changed_between_edits_is_shown_in_parts(chat, changes, by_hand, reason):
    text = edit(chat.prompt("Go"), LINES, "line_10", "draft")
    text = edit(chat, text, "line_11", "other")
    edit(chat, by_hand(text), "draft", "final")

    words = words_of(changes())

    assert "In 2 parts" in words
    assert "Edits 1–2" in words
    assert f"Edit 3 : {reason}" in words


def test_replacing_everywhere_composes_in_a_file_that_is_known_whole(chat, changes):
    create(chat.prompt("Go"), "a = 1\nb = a\n")
    replace(chat, "a", "total", replace_all=True)
    assert changed_rows(changes()) == ["1 + total = 1", "2 + b = total"]


@pytest.mark.parametrize("later", [{"old": "rate", "replace_all": True}, {"old": "rate = 2\ntax = 3"}])
def test_a_replacement_that_may_reach_into_unknown_lines_stands_apart(chat, changes, later):
    replace(chat.prompt("Go"), "rate = 1", "rate = 2")
    replace(chat, later["old"], "gone", replace_all="replace_all" in later)
    page = changes()
    assert UNCLEAR in page
    assert changed_rows(page)[:2] == ["− rate = 1", "+ rate = 2"]


def test_a_change_to_a_masked_secret_is_not_lost(chat, changes):
    first, second = (f"ghp_{letters * 9}" for letters in ("aB3x", "Zq7k"))
    edit(chat.prompt("Go"), f"token = '{first}'\n", first, second)
    assert changed_rows(changes()) == ["1 − token = '[masked]'", "1 + token = '[masked]'"]


def test_a_subagents_edits_are_composed_in_their_turn(chat, changes):
    text = edit(chat.prompt("Go"), LINES, "= 20", "= 'one'")
    chat.call("Task", {"prompt": "Build"}, None, call_id="task")
    child = Subagent(chat).prompt("Build")
    text = edit(child, text, "one", "two")
    chat.now = child.now
    edit(chat, text, "two", "three")

    page = changes()

    assert changed_rows(page) == ["20 − line_20 = 20", "20 + line_20 = 'three'"]
    assert "1 edit by the subagent “Build”" in words_of(page)


@pytest.mark.parametrize("query", [{}, {"file": "old.py"}, {"file": "new.py"}])
def test_a_renamed_file_is_one_file(patched, query):
    page = patched(
        "*** Add File: old.py\n+a = 1\n+b = 2",
        "*** Update File: old.py\n*** Move to: new.py\n@@\n-a = 1\n+a = 3",
        "*** Update File: new.py\n@@\n-b = 2\n+b = 4",
        **query,
    )
    assert changed_rows(page) == ["1 + a = 3", "2 + b = 4"]
    assert "Renamed from old.py" in page


def test_deleted_files_say_so(patched):
    page = patched("*** Add File: try.py\n+a = 1", "*** Delete File: try.py\n*** Delete File: old.py")
    assert re.findall(r"Deleted\.|Created, then deleted\.", page) == ["Deleted.", "Created, then deleted."]
    assert changed_rows(page) == []


def test_a_patchs_hunk_is_not_applied_to_what_its_other_hunk_adds(patched):
    line = "return the_total_of_all_lines"
    page = patched(f"*** Update File: a.py\n@@\n first\n+{line}\n@@\n-{line}\n+pass")
    assert changed_rows(page) == [f"+ {line}", f"− {line}", "+ pass"]


def test_colours_and_changed_words_show_together_and_text_stays_text(chat, changes):
    edit(chat.prompt("Go"), "return '<b>old one</b>'\n", "old", "new")
    page = changes()
    assert '<span class="t-k">return</span>' in page
    assert '<ins><span class="t-s1">new</span></ins>' in page
    assert changed_rows(page)[1] == "1 + return '<b>new one</b>'"


def test_a_long_diff_is_cut_and_many_files_are_paged(chat, changes):
    create(chat.prompt("Go"), "x\n" * (ALONE.lines + 1), "/home/dev/shop/a.txt")
    create(chat, "y" * 1_000_000, "/home/dev/shop/b.txt")
    for number in range(FILES_PER_PAGE):
        create(chat, "", f"/home/dev/shop/c{number}.txt")

    page = changes()
    alone = changes(file="a.txt")

    assert len(changed_rows(page)) == AMONG_OTHERS.lines + 1
    assert len(page) < 150_000
    assert page.count("Show the whole diff") == 2
    assert f"of {FILES_PER_PAGE + 2} files" in words_of(page)
    assert len(changed_rows(alone)) == ALONE.lines
    assert "The rest is too long to show here." in alone


def test_more_edits_take_no_more_queries(chat, imported, signed_in, same_query_count):
    create(chat.prompt("Go"), "a = 0\n")
    url = f"{imported().get_absolute_url()}changes/"

    def edit_more():
        for number in range(20):
            replace(chat, f"a = {number}\n", f"a = {number + 1}\n")
        imported()

    same_query_count(lambda: signed_in.get(url), edit_more)


@pytest.mark.browser
def test_the_single_edits_are_one_click_away(visit, admin, chat, imported):
    edit(chat, edit(chat.prompt("Go"), LINES, "= 20", "= 'draft'"), "draft", "final")
    page = visit(admin, f"{imported().get_absolute_url()}changes/")
    expect(page.locator(".diff")).to_have_count(1)
    assert_accessible(page)

    page.get_by_role("link", name="2 edits").click()

    expect(page.locator(".diff")).to_have_count(2)
    expect(page.get_by_role("link", name="Single edits")).to_have_attribute("aria-current", "true")
