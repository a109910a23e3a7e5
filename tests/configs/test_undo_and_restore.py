import json
import shutil

import pytest

from apps.configs.models import Entry, RevisionCopy
from apps.configs.scan import sync_configs
from apps.lib.packing import unpack

TOKEN = "ghp_" + "hunter2a1B2c" * 3
TOML = """\
# Servers
[mcp_servers.db]
command='db-mcp'   # ours
# The lab's.
env = {A='hunter2-a',B="hunter2-b"}  # rotate monthly
cwd = "/srv"

[mcp_servers.web]
url = "https://h"
"""
JSON = """\
{"account": "private@example.com", "mcpServers": {
    "db": {"env": { "A":"hunter2-\\u0061", "B":"hunter2-b" },
           "command": "db-mcp"},
    "web": {"type": "http", "url": "https://h"}
}}
"""
SKILL = f"\ufeff---\r\nname:   'My Notes'  # shown in menus\r\ndescription: Notes.\r\n---\r\nUse {TOKEN} here.\r\n"
STORES = {"codex": (".codex", {"config.toml": TOML}), "claude-code": (".claude", {"../.claude.json": JSON})}


@pytest.fixture
def undo(editor):
    """Follow the link that a write offers, and write what it shows."""

    def follow(entry_id):
        entry = Entry.objects.get(pk=entry_id)
        form = editor(f"{entry.get_absolute_url()}?restore={entry.revision - 1}")
        assert "hunter2" not in form.text
        assert "Write to disk" in form.text
        assert form.post("write").status_code == 302

    return follow


@pytest.mark.parametrize("kind", STORES)
@pytest.mark.parametrize(
    "fields",
    [{"env": {"A": "new"}}, {"env": {"A": None}}, {"env": None}, {"name": "sql", "command": "other"}, None],
    ids=["replaced", "removed", "all removed", "renamed", "deleted"],
)
def test_undo_brings_back_the_very_bytes_of_a_server(desk, undo, kind, fields):
    desk.add(kind, *STORES[kind])
    before = desk.files()
    server = desk.get("mcp-servers", "db")
    answer = desk.patch("mcp-servers", server, **fields) if fields else desk.delete("mcp-servers", "db")
    assert answer.status_code < 300

    undo(server["id"])

    assert desk.files() == before


@pytest.mark.parametrize("kind", STORES)
def test_a_restore_after_outside_edits_leaves_the_other_entries_as_they_are_now(desk, kind):
    source = desk.add(kind, *STORES[kind])
    [(path, before)] = desk.files().items()
    path.write_bytes(before.replace(b"hunter2-b", b"rotated").replace(b"https://h", b"https://new"))
    sync_configs(source)
    desk.patch("mcp-servers", "db", env=None)

    answer = desk.restore("mcp-servers", desk.get("mcp-servers", "db"), 1)

    assert path.read_bytes() == before.replace(b"https://h", b"https://new")
    assert (answer.json()["notes"], "hunter2" in answer.text) == ([], False)


def test_undo_keeps_a_comment_that_was_added_without_a_revision(desk, undo):
    codex = desk.add("codex", *STORES["codex"])
    (codex.root / "config.toml").write_text(TOML.replace("cwd", "# Added later.\ncwd"))
    before = desk.files()

    undo(desk.patch("mcp-servers", "db", cwd=None).json()["id"])

    assert desk.files() == before


@pytest.mark.parametrize("fields", [{"body": "Plain.\n"}, {"name": "minutes"}, None])
def test_undo_brings_back_a_skill_with_a_secret_and_a_display_name(desk, undo, fields):
    agent = "---\nname: scout\ndescription: Looks.\nskills: maps,notes\n---\n"
    claude = desk.add("claude-code", ".claude", {"skills/notes/SKILL.md": SKILL, "agents/scout.md": agent})
    (claude.root / "skills/notes/SKILL.md").chmod(0o600)
    before = desk.files()
    skill = desk.get("skills", "My Notes")
    answer = desk.patch("skills", skill, **fields) if fields else desk.delete("skills", "My Notes")
    assert answer.status_code < 300

    undo(skill["id"])

    assert desk.files() == before
    assert (claude.root / "skills/notes/SKILL.md").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("store", ["crab", "newer_crab"])
def test_every_deleted_crabtalk_entry_returns_with_its_servers_and_references(request, desk, store):
    source = request.getfixturevalue(store)
    before = desk.files()
    listed = list(source.config_entries.present().order_by("pk"))
    for entry in listed:
        if entry.why_fixed or entry.kind == "settings" or any(fault.level == "error" for fault in entry.faults):
            continue
        route = f"{entry.kind}s"
        entry.refresh_from_db()
        assert desk.api.call("DELETE", f"/{route}/{entry.pk}", revision=entry.revision).status_code == 204

        answer = desk.restore(route, {"id": entry.pk}, entry.revision)

        assert (answer.status_code, answer.json().get("notes")) == (200, []), (entry, answer.text)
        assert desk.files() == before, entry
    assert list(source.config_entries.present().order_by("pk")) == listed


def test_a_reference_returns_to_a_list_that_has_changed_since_or_the_answer_says_why_not(desk, claude):
    (claude.root / "agents/b.md").write_text("---\nname: b\ndescription: B.\nskills: [notes]\n---\n")
    skill = desk.get("skills", "notes")
    desk.delete("skills", "notes")
    desk.patch("agents", "reviewer", skills="maps", model="opus")
    desk.delete("agents", "b")

    answer = desk.restore("skills", skill, 1).json()

    fields = desk.get("agents", "reviewer")["fields"]
    assert (fields["skills"], fields["model"]) == ("notes, maps", "opus")
    assert answer["notes"] == ["b named notes, and is no longer on disk."]


def test_a_server_whose_agent_is_gone_says_what_to_restore_first(desk, newer_crab):
    server = newer_crab.config_entries.filter(scope="agent").first()
    desk.delete("agents", server.holder)
    answer = desk.restore("mcp-servers", {"id": server.pk}, 1)
    assert (answer.status_code, "Restore that agent" in answer.text) == (409, True)


def test_a_linked_skill_returns_as_a_link(desk, tmp_path):
    claude = desk.add("claude-code", ".claude", {"../library/notes/SKILL.md": SKILL, "skills/.keep": ""})
    (claude.root / "skills/notes").symlink_to("../../library/notes")
    skill = desk.get("skills", "My Notes", source_id=desk.sync(claude).pk)
    desk.delete("skills", "My Notes")

    assert desk.restore("skills", skill, 1).json()["gone"] is False

    assert str((claude.root / "skills/notes").readlink()) == "../../library/notes"


def test_a_skill_whose_folder_was_removed_on_disk_says_that_only_its_text_returns(desk, claude):
    skill = desk.get("skills", "notes")
    shutil.rmtree(claude.root / "skills/notes")
    assert "Only SKILL.md is kept" in desk.restore("skills", skill, 1).json()["notes"][0]


def test_a_write_of_the_first_release_is_undone_from_the_bytes_that_it_kept(desk, undo):
    desk.add("codex", *STORES["codex"])
    before = desk.files()
    server = desk.patch("mcp-servers", "db", env={"A": None}).json()
    RevisionCopy.objects.all().delete()

    undo(server["id"])

    assert desk.files() == before


def test_a_revision_without_a_copy_says_that_its_secrets_stay_or_are_missing(desk):
    desk.add("claude-code", *STORES["claude-code"])
    server = desk.patch("mcp-servers", "db", command="other", env={"A": "new"}).json()
    RevisionCopy.objects.all().delete()
    assert "each keeps its present value" in desk.restore("mcp-servers", server, 1).json()["notes"][0]

    desk.patch("mcp-servers", "db", env={"A": None, "C": "unrelated"})
    answer = desk.restore("mcp-servers", server, 1)
    assert (answer.status_code, "Type the value itself" in answer.text) == (422, True)


def test_no_copy_holds_the_rest_of_the_users_file(desk):
    desk.add("claude-code", *STORES["claude-code"])
    copies = b"".join(unpack(copy.data) for copy in RevisionCopy.objects.all())
    assert (b"hunter2-b" in copies, b"private@" in copies) == (True, False)


def test_a_revision_can_be_changed_on_its_way_back(desk, editor):
    claude = desk.add("claude-code", *STORES["claude-code"])
    entry = Entry.objects.get(pk=desk.patch("mcp-servers", "db", env=None).json()["id"])

    editor(f"{entry.get_absolute_url()}?restore=1").write(command="other")

    server = json.loads((claude.root.parent / ".claude.json").read_text())["mcpServers"]["db"]
    assert server == {"command": "other", "env": {"A": "hunter2-a", "B": "hunter2-b"}}


def test_an_agent_without_a_copy_names_the_servers_that_do_not_return(desk):
    settings = '[agents.aide]\nid = "01ARZ3NDEKTSV4RRFFQ69G5FAV"\nmodel = "m"\nmcps = [{name = "db", command = "c"}]\n'
    files = {"local/settings.toml": settings, "agents/01ARZ3NDEKTSV4RRFFQ69G5FAV/prompt.md": "Help."}
    crab = desk.add("crabtalk", "crab", files)
    agent = desk.get("agents", "aide")
    (crab.root / "local/settings.toml").write_text("")
    sync_configs(crab)
    RevisionCopy.objects.all().delete()

    assert "without its servers db" in desk.restore("agents", agent, 1).json()["notes"][0]
