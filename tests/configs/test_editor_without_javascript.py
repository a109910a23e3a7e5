import re

import pytest

from apps.configs.models import Entry
from apps.configs.scan import sync_configs
from apps.sources.models import Source


def test_an_untouched_form_changes_nothing_and_no_page_shows_a_secret(signed_in, editor, crab, newer_crab, claude):
    for entry in Entry.objects.all():
        form = editor(entry.get_absolute_url())
        reviewed = form.post("source").post("form").post()
        assert "Nothing differs" in reviewed.text, entry
        pages = [signed_in.get(entry.url(page)).content.decode() for page in ("history", "sessions", "delete")]
        assert not any(secret in text for text in [form.text, *pages] for secret in ("not-real", "hunter2", "private@"))


def test_errors_sit_beside_their_fields_and_keep_the_input(editor, desk, crab):
    before = desk.files()
    form = editor("reviewer").post(max_iterations="lots", model="", description="Kept <b>")
    assert form.response.status_code == 422
    assert dict(form.response.context["editor"].form.errors).keys() == {"key.max_iterations", "key.model"}
    assert (form.data["key.max_iterations"], form.data["key.description"]) == (["lots"], ["Kept <b>"])
    assert desk.files() == before


def test_a_write_offers_the_way_to_undo_it(signed_in, editor, desk, claude):
    before = desk.files()
    page = signed_in.get(editor("reviewer").write(prompt="Be harsh.").url).text
    assert desk.files() != before

    editor(re.search(r'href="([^"]+)">Undo this edit…', page)[1]).post("write")

    assert desk.files() == before


def test_an_admin_allows_writing_without_losing_the_edit(editor, desk, claude):
    Source.objects.update(writable=False)
    before = desk.files()

    page = editor("reviewer").post("allow_writing", prompt="Be harsh.")

    assert (desk.files(), Source.objects.get().writable) == (before, True)
    assert "is read-only" not in page.text
    page.post("write")
    assert Entry.objects.get(name="reviewer").fields["prompt"].strip() == "Be harsh."


@pytest.mark.parametrize("page", ["entry", "delete"])
def test_nobody_else_allows_writing_from_a_config(client, reviewer, claude, page):
    Source.objects.update(writable=False, owner=reviewer)
    client.force_login(reviewer)

    answer = client.post(Entry.objects.get(name="reviewer").url(page), {"intent": "allow_writing", "revision": 1})

    assert (answer.status_code, Source.objects.get().writable) == (403, False)


def test_allowing_writing_on_the_way_to_a_delete_deletes_nothing(signed_in, desk, claude):
    Source.objects.update(writable=False)
    before, url = desk.files(), Entry.objects.get(name="reviewer").url("delete")

    answer = signed_in.post(url, {"intent": "allow_writing", "revision": 1}, follow=True)

    assert "Delete from disk" in answer.text
    assert desk.files() == before


def test_the_fold_names_what_is_set_in_it_and_hides_no_skill(editor, desk):
    agent = "---\nname: scout\ndescription: Looks.\nskills: [maps]\ncolor: red\nbackground: false\n---\nLook.\n"
    desk.add("claude-code", "scouting", {"agents/scout.md": agent})

    above, fold = editor("scout").text.split("More settings")

    assert "maps (not found)" in above
    assert "set: Colour<" in fold


def test_a_crabtalk_store_is_started_from_its_form(signed_in, tmp_path):
    refused = signed_in.post("/agents/scaffold/", {"folder": "relative", "model": "large-1"})
    assert (refused.status_code, list(refused.context["form"].errors)) == (422, ["folder"])

    made = signed_in.post("/agents/scaffold/", {"folder": tmp_path / "crab", "model": "large-1"})
    assert made.url == Entry.objects.get(name="crab").get_absolute_url()


def test_what_was_changed_after_the_review_is_reviewed_again(editor, desk, crab):
    before = desk.files()
    form = editor("reviewer").post(max_iterations="30").post("write", max_iterations="31")
    assert "<ins>31</ins>" in form.text
    assert desk.files() == before


def test_a_new_agent_is_written_as_the_diff_showed_it(editor, crab):
    form = editor("/agents/new/").post(
        name="aide", model="unheard-of", prompt="Help.\r\nKindly.", skills=["sql-review"]
    )
    prompt = next(file.path for file in form.response.context["editor"].preview.files if file.action == "new")
    assert "No provider in config.toml offers this model." in form.text
    assert form.post("write").status_code == 302
    assert (crab.root / prompt).read_bytes() == b"Help.\nKindly."


def test_emptying_a_list_that_then_means_all_is_pointed_out(editor, crab, claude):
    assert "With no skills listed, this agent gets all of them." in editor("release-bot").post(skills=[]).text
    reviewer = claude.config_entries.get(name="reviewer").get_absolute_url()
    assert "With no tools listed, this agent gets all of them." in editor(reviewer).post(tools="").text


def test_switching_the_transport_drops_the_other_ones_keys(editor, claude):
    editor("files").write(transport="remote", url="https://files.example.com/mcp")
    assert Entry.objects.get(name="files").fields == {"url": "https://files.example.com/mcp", "type": "http"}


def test_source_mode_edits_keys_that_the_form_lacks(editor, crab):
    before = (crab.root / "local/settings.toml").read_text()
    form = editor("reviewer").post("source")
    assert "line 1: not valid TOML" in form.post(source_text="= 1").text
    form.post("form", source_text=form.data["source_text"][0].replace("data-team", "platform")).write()
    assert (crab.root / "local/settings.toml").read_text() == before.replace("data-team", "platform")


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("files", '{"command": "a // b",\n"args": [] // Why\n}'),
        ("files", '{"command": "a /* b */",\n/* Why */ "args": []}'),
        ("notes", "description: 'a # b'\n# Why\n"),
        ("release-bot", 'description = "a # b"\nmodel = "m"# Why\n'),
    ],
)
def test_a_comment_typed_in_source_mode_is_pointed_out_and_not_dropped(editor, crab, claude, name, typed):
    form = editor(name).post("source").post(source_text=typed)
    assert "line 2: a comment cannot be saved from here" in form.text
    assert "Why" in form.data["source_text"][0]


def test_reapplying_keeps_both_sides_edits_to_different_lines(editor, claude):
    path = claude.root / "CLAUDE.md"
    path.write_text("One.\nTwo.\nThree.\n")
    form = editor("CLAUDE.md")
    path.write_text("First.\nTwo.\nThree.\n")

    conflict = form.post(body="One.\r\nTwo.\r\nThird.\r\n")
    conflict.post("reapply").post("write")

    assert conflict.response.status_code == 409
    assert conflict.text.count('<tr class="added">') == 2  # Each side is shown as its diff from what was loaded.
    assert path.read_text() == "First.\nTwo.\nThird.\n"


def test_a_read_only_source_says_why_and_offers_the_patch(editor, desk, crab):
    desk.add("crabtalk", crab.root, writable=False)
    before = desk.files()
    form = editor("reviewer").post(max_iterations="30")
    assert "is read-only" in form.text
    assert "--- a/local/settings.toml\n+++ b/local/settings.toml\n@@" in form.text
    assert "Write to disk" not in form.text
    form.data["reviewed"] = [form.response.context["editor"].token]
    assert form.post("write").response.status_code == 422
    assert desk.files() == before


def test_a_delete_lists_what_refers_to_it_and_can_be_restored(signed_in, editor, crab):
    skill = Entry.objects.get(name="sql-review")
    assert "an empty list would mean all" in signed_in.get(skill.url("delete")).content.decode()
    signed_in.post(skill.url("delete"), {"revision": 1})
    assert [path.name for path in (crab.root / "local/skills/sql-review").iterdir()] == ["checklist.md"]

    editor(f"{skill.get_absolute_url()}?restore=1").post("write")
    sync_configs(crab)

    restored = Entry.objects.get(pk=skill.pk)
    assert (restored.fields, restored.revision, restored.gone) == (skill.fields, 3, False)


def test_the_django_admin_saves_through_the_same_editor(signed_in, editor, desk, crab):
    agent = desk.get("agents", "reviewer")
    for section in ("agents/agent", "skills/skill", "mcp/mcpserver", "configs/settingsfile"):
        assert signed_in.get(f"/admin/{section}/").status_code == 200
    editor(f"/admin/agents/agent/{agent['id']}/change/").write(max_iterations="7")
    editor("/admin/skills/skill/add/").write(name="fresh", description="New.")
    assert "max_iterations = 7  # big" in (crab.root / "local/settings.toml").read_text()
    assert desk.history("agents", agent)[-1] == ("edit", "admin")
    assert (crab.root / "local/skills/fresh/SKILL.md").read_text() == "---\nname: fresh\ndescription: New.\n---\n\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [(["KEY", "[masked]", "KEY ", "other"], "KEY is listed 2 times"), (["KEY", "[masked]", "", "other"], "no name")],
)
def test_a_repeated_or_nameless_row_is_an_error_beside_its_field(editor, claude, rows, message):
    form = editor("files").post(env=rows)
    assert message in form.response.context["editor"].form.errors["key.env"][0]
    assert form.data["key.env"] == [*rows, "", ""]


def test_each_config_links_an_admin_and_nobody_else_to_the_django_admin(client, admin, reviewer, crab, claude):
    for entry in {entry.kind: entry for entry in Entry.objects.all()}.values():
        client.force_login(admin)
        link = re.search(r'href="([^"]+)">Django admin', client.get(entry.get_absolute_url()).text)[1]
        assert f"/{entry.pk}/change/" in client.get(link).text
        client.force_login(reviewer)
        assert "Django admin" not in client.get(entry.get_absolute_url()).text


def test_a_store_that_is_started_among_colleagues_is_private(signed_in, reviewer, tmp_path):
    signed_in.post("/agents/scaffold/", {"folder": tmp_path / "crab", "model": "large-1"})
    assert Source.objects.get().visibility == "private"
