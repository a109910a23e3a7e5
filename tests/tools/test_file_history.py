from datetime import timedelta

import pytest

from tests.formats.claude_code.writer import START, Transcript
from tests.support.stores import import_store


def edit(session, old, new, **options):
    arguments = {"file_path": f"{session.cwd}/src/tax.py", "old_string": old, "new_string": new}
    return session.call("Edit", arguments, **options)


@pytest.fixture
def checkouts(tmp_path, admin, reviewer):
    first = Transcript(tmp_path / "a", cwd="/home/a/shop").prompt("Look around").prompt("Fix <b>rounding</b>")
    edit(first, "round(x)", "x").prompt("Thanks")
    for command in ("cat ./src/tax.py", "cd .\nruff check /home/a/shop/src/tax.py", "rm old/src/tax.py src/tax.pyc"):
        first.call("Bash", {"command": command})
    second = Transcript(tmp_path / "b", cwd="/srv/b/shop", start=START + timedelta(days=1)).prompt("Add VAT")
    edit(edit(second, "missing", "never", failed=True), "x", "x * vat")
    edit(Transcript(tmp_path / "b", "s2", cwd="/srv/b/blog").prompt("Other project"), "a", "b")
    import_store(tmp_path / "a", owner=admin)
    import_store(tmp_path / "b", owner=reviewer)


def test_one_path_joins_checkouts_and_failed_edits_are_not_counted(api, checkouts):
    shop, blog = api.items("/files", limit=1)

    assert (shop["project"], shop["path"], blog["project"]) == ("shop", "src/tax.py", "blog")
    assert (shop["edits"], shop["failed_edits"], shop["sessions"], shop["lines_added"]) == (2, 1, 2, 2)
    assert [len(api.items("/files", q=q)) for q in ("TAX", "%")] == [2, 0]


def test_each_edit_has_its_person_prompt_and_diff(api, signed_in, checkouts):
    edits = api.items("/files/edits", project="shop", path="src/tax.py", limit=2)

    assert [(each["person"], each["prompt"], each["counted"]) for each in edits] == [
        ("reviewer", "Add VAT", True),
        ("reviewer", "Add VAT", False),
        ("admin", "Fix <b>rounding</b>", True),
    ]
    assert edits[2]["diff"] == "@@\n-round(x)\n+x"
    page = signed_in.get("/files/edits/?project=shop&path=src/tax.py").text
    assert "by admin, reviewer" in page
    assert "1 failed edit is not counted" in page
    assert "<b>rounding" not in page


def test_commands_that_name_the_path_on_any_line_are_mentions(api, checkouts):
    found = api.items("/files/mentions", project="shop", path="src/tax.py")

    assert [each["command"] for each in found] == ["cd .\nruff check /home/a/shop/src/tax.py", "cat ./src/tax.py"]
    assert api.items("/files/mentions", project="blog", path="src/tax.py") == []


def test_an_edit_whose_lines_are_not_recorded_shows_no_count_of_them(signed_in, store):
    Transcript(store, cwd="/home/a/shop").prompt("Go").call("Edit", {"file_path": "/home/a/shop/tax.py"})
    url = import_store(store).sessions.get().get_absolute_url()

    for path in ("/files/?from=&to=", "/files/edits/?project=shop&path=tax.py", url, f"{url}changes/"):
        page = signed_in.get(path).text
        assert "tax.py" in page
        assert ">+0<" not in page
    assert "<span>1 file</span>" in signed_in.get("/").text


def test_a_subagents_edit_leads_to_the_session_that_started_it(signed_in, store):
    Transcript(store).prompt("Tidy the taxes").call("Agent", {"prompt": "Round once"})
    child = Transcript(store)
    child.path = child.path.parent / "s1/subagents/agent-a1.jsonl"
    child.native_id, marks = "a1", {"sessionId": "s1", "isSidechain": True}
    edit(child.prompt("Round once", **marks), "round(x)", "x", **marks)
    parent = import_store(store).sessions.get(parent=None)

    for page in ("/files/edits/?project=shop&path=src/tax.py", "/tools/calls/?tool=Edit"):
        assert f'href="{parent.get_absolute_url()}">Tidy the taxes</a>' in signed_in.get(page).text
