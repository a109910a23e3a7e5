import re

import pytest

from apps.configfiles.merging import three_way
from apps.configs.models import Entry
from apps.stores.formats.claude_code import configs

NAMING_AGENT = "---\nname: late\ndescription: Came later.\nskills: [notes, maps]\n---\n"


@pytest.mark.parametrize(
    ("loaded", "on_disk", "yours", "merged"),
    [
        ("a\nb\nc\nd", "A\nB\nC\nd", "a\nmine\nc\nd", "A\nmine\nC\nd"),
        ("one\ntwo\nthree", "new\none!\ntwo!\nthree!", "one\nmine\nthree", "new\none!\nmine\nthree!"),
        ("a\nb\nc\n", "a\n", "a\nb\nmine\n", "a\nmine\n"),
        ("a\n", "a\ntheirs\n", "a\nmine\n", "a\ntheirs\nmine\n"),
        ("a\nb", "a\nx\nb", "a\nx\nb\nc", "a\nx\nb\nc"),
        (
            ["-y", "tool@1", "--root", "."],
            ["-y", "tool@2", "--root", "."],
            ["tool@1", "--root", "/"],
            ["tool@2", "--root", "/"],
        ),
        (["run"], ["run", "-e", "A"], ["run", "-e", "B"], ["run", "-e", "A", "-e", "B"]),
        ({"A": "1", "B": "1"}, {"A": "2", "B": "1", "C": "1"}, {"A": "1"}, {"A": "2", "C": "1"}),
    ],
)
def test_a_merge_keeps_what_the_person_never_touched(loaded, on_disk, yours, merged):
    sides = ({"args": side} for side in (loaded, on_disk, yours))
    assert three_way(configs.SERVER, *sides) == {"args": merged}


def test_reapplying_keeps_the_names_that_were_added_on_disk(editor, desk, claude):
    path = claude.root / "agents/team/rev.md"
    form = editor("reviewer")
    path.write_text(path.read_text().replace("Read,", "Read, Bash,").replace("skills: notes", "skills: notes, maps"))

    form.post(tools="Read, Grep", skills=[]).post("reapply").post("write")

    fields = desk.get("agents", "reviewer")["fields"]
    assert (set(fields["tools"].split(", ")), fields["skills"]) == ({"Read", "Bash", "Grep"}, "maps")


def test_reapplying_keeps_an_argument_and_a_secret_that_changed_on_disk(editor, claude):
    path = claude.root.parent / ".claude.json"
    form = editor("files")
    path.write_text(path.read_text().replace('"hunter2-arg"', '"rotated", "--fast"'))

    form.post(args="-v\r\n--token\r\n[masked]").post("reapply").post("write")

    assert '"-v","--token","rotated","--fast"' in "".join(path.read_text().split())


def test_reapplying_to_an_entry_that_was_removed_brings_it_back_with_the_edit(editor, desk, claude):
    form = editor("files")
    desk.delete("mcp-servers", "files")

    form.post(command="other").post("reapply").post("write")

    text = (claude.root.parent / ".claude.json").read_text()
    assert ('"other"' in text, "hunter2-env" in text) == (True, True)


def test_a_delete_that_would_now_change_another_agent_is_shown_again(signed_in, desk, claude):
    url = Entry.objects.get(name="notes").url("delete")

    def confirm(page):
        return signed_in.post(url, {"revision": 1, "shown": re.search(r'name="shown" value="(\w+)"', page.text)[1]})

    opened = signed_in.get(url)
    (claude.root / "agents/late.md").write_text(NAMING_AGENT)
    before = desk.files()

    again = confirm(opened)
    assert (again.status_code, "agents/late.md" in again.text, desk.files()) == (409, True, before)
    assert confirm(again).status_code == 302
    assert desk.get("agents", "late")["fields"]["skills"] == ["maps"]
    assert "nothing to delete" in signed_in.get(url, follow=True).text


def test_a_rename_that_would_now_change_another_agent_is_reviewed_again(editor, desk, claude):
    reviewed = editor("notes").post(name="minutes")
    (claude.root / "agents/late.md").write_text(NAMING_AGENT)
    before = desk.files()

    again = reviewed.post("write")

    assert (again.response.status_code, "agents/late.md" in again.text, desk.files()) == (409, True, before)
    assert again.post("write").status_code == 302


def test_a_change_to_another_entry_of_the_file_needs_no_second_review(editor, desk, claude):
    reviewed = editor("files").post(command="other")
    desk.create("mcp-servers", claude, "second", {"command": "c"})
    assert reviewed.post("write").status_code == 302


def test_a_file_that_was_made_in_the_meantime_is_not_overwritten_and_the_text_is_kept(editor, desk):
    project = desk.add("project", "shop")
    reviewed = editor(f"/configs/instructions/new/?in={project.pk}|CLAUDE.md").post(body="Mine.")
    (project.root / "CLAUDE.md").write_text("Theirs.")

    refused = reviewed.post("write")

    assert ("CLAUDE.md exists already." in refused.text, refused.data["key.body"]) == (True, ["Mine."])
    assert (project.root / "CLAUDE.md").read_text() == "Theirs."
