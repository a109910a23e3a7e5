import json
import os

import pytest
import skills_ref

from apps.configfiles.draft import Draft
from apps.configfiles.reading import read_configs
from apps.configs.recording import record
from apps.configs.scan import as_entry, draft_of, sync_configs
from apps.sources.models import Source, Write
from apps.sources.writes import changes_of
from apps.stores.discovery import find_stores
from tests.support.api import Api

SKILL = "---\nname: shared\ndescription: One copy.\n---\nText.\n"


def test_a_sync_with_nothing_new_is_one_query(claude, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert not sync_configs(claude)


def test_an_outside_edit_takes_effect_at_its_files_time_and_a_vanished_entry_stays(desk, claude):
    path = claude.root / "CLAUDE.md"
    entry = desk.get("instructions", "CLAUDE.md")
    path.write_text("Be long.\n")
    sync_configs(claude)
    changed = claude.config_entries.get(pk=entry["id"])
    assert changed.changed_at.timestamp() == pytest.approx(path.stat().st_mtime, abs=1e-5)

    path.unlink()
    sync_configs(claude)
    assert desk.api.items("/instructions") == []
    assert desk.restore("instructions", entry, 1).json()["revision"] == 4
    assert path.read_text() == "Be brief.\n"


def test_a_missing_root_loses_no_entry(desk, claude):
    claude.root.rename(claude.root.with_name("away"))
    assert not sync_configs(claude)
    assert len(desk.api.items("/agents")) == 1


def test_only_the_servers_of_the_user_file_are_shown_or_kept(desk, claude):
    path = claude.root.parent / ".claude.json"
    path.write_text(json.dumps(json.loads(path.read_text())))
    before, server = path.read_text(), desk.get("mcp-servers", "files")

    body = {"revision": 1, "fields": {"command": "other"}}
    preview = desk.api.call("POST", f"/mcp-servers/{server['id']}/preview", body)
    desk.patch("mcp-servers", server, command="other")

    assert '"other' in preview.json()["files"][0]["hunks"]
    assert "runs on that machine" in preview.json()["cautions"][0]
    assert b"private@" not in preview.content
    assert b"hunter2" not in preview.content
    assert path.read_text() == before.replace("files-server", "other")
    assert changes_of(Write.objects.get()) == []


def test_the_stronger_scope_shadows_the_weaker(desk, claude):
    project = desk.add("project", "shop", {".mcp.json": {"mcpServers": {"files": {"command": "p"}}}})
    user_file = claude.root.parent / ".claude.json"
    user_file.write_text(user_file.read_text().replace('"/p"', json.dumps(project.path)))
    desk.create("mcp-servers", claude, "files", {"command": "l"}, f"../.claude.json|projects|{project.path}|mcpServers")

    user, shared, local = desk.api.items("/mcp-servers")
    assert [each["scope"] for each in (user, shared, local)] == ["user", "project", "local"]
    assert [each["shadowed_by"] for each in (user, shared, local)] == [[shared["id"], local["id"]], [local["id"]], []]


def test_renaming_a_skill_moves_its_folder_and_the_agents_that_load_it_follow(desk, claude):
    (claude.root / "skills/notes/run.sh").write_text("true")
    agent = (claude.root / "agents/team/rev.md").read_text()

    skill = desk.patch("skills", "notes", name="minutes", description="Takes minutes.").json()
    desk.patch("mcp-servers", "files", name="disk")

    assert sorted(path.name for path in (claude.root / "skills").rglob("*")) == ["SKILL.md", "minutes", "run.sh"]
    assert skills_ref.validate(claude.root / "skills/minutes") == []
    assert desk.history("skills", skill) == [("found", None), ("rename", "admin")]
    assert (claude.root / "agents/team/rev.md").read_text() == agent.replace("notes", "minutes").replace(
        "files", "disk"
    )


@pytest.mark.parametrize("description", ["Use when: asked", "a --- b ----- c", "007", 'Two\nlines "quoted" #x', "[é]"])
def test_new_skills_pass_the_reference_validator(desk, claude, description):
    fields = {
        "description": description,
        "allowed-tools": ["Read", "Bash(git:*)"],
        "metadata": {"v": "1.0"},
        "body": "Go.",
    }
    assert desk.create("skills", claude, "größe-2", fields).status_code == 201
    assert skills_ref.validate(claude.root / "skills/größe-2") == []
    assert skills_ref.read_properties(claude.root / "skills/größe-2").description == description


@pytest.mark.parametrize(
    ("name", "fields"),
    [("../out", {}), ("A", {}), ("a--b", {}), ("x" * 65, {}), ("ok", {"description": ""}), ("ok", {"model": "opus"})],
)
def test_a_new_skill_must_meet_the_standard(desk, claude, name, fields):
    before = desk.files()
    assert desk.create("skills", claude, name, {"description": "d"} | fields).status_code == 422
    assert desk.files() == before


def test_a_linked_skill_is_edited_in_its_shared_copy_and_deleted_as_a_link(desk, claude, tmp_path):
    shared = tmp_path / "library/shared"
    shared.mkdir(parents=True)
    (shared / "SKILL.md").write_bytes(b"\xef\xbb\xbf" + SKILL.replace("\n", "\r\n").encode())
    (claude.root / "skills/shared").symlink_to(shared)
    before = (shared / "SKILL.md").read_bytes()
    sync_configs(claude)

    desk.patch("skills", "shared", body="Text.\nMore.\n")
    assert (claude.root / "skills/shared").is_symlink()
    desk.delete("skills", "shared")

    assert not os.path.lexists(claude.root / "skills/shared")
    assert (shared / "SKILL.md").read_bytes() == before + b"More.\r\n"


def test_a_link_to_some_other_file_outside_is_not_read(desk, tmp_path):
    (tmp_path / "diary.txt").write_text("Dear diary")
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/CLAUDE.md").symlink_to(tmp_path / "diary.txt")
    desk.add("project", "shop")
    assert desk.api.items("/instructions") == []
    assert "link out of the store" in desk.api.items("/problems")[0]["message"]


def test_codex_is_not_given_a_file_that_it_would_refuse(desk):
    text = 'model = "m"  # mine\r\n\r\n[mcp_servers.files]\r\ncommand = "f"\r\nenv = { MODE = "read" }\r\n'
    codex = desk.add("codex", ".codex", {"config.toml": text})
    for fields in ({"url": "https://h"}, {"command": None}, {"bearer_token": "t"}, {"env": {"N": 1}}):
        assert desk.patch("mcp-servers", "files", **fields).status_code == 422

    desk.create("mcp-servers", codex, "@team/web", {"url": "https://h"})

    assert (
        codex.root / "config.toml"
    ).read_bytes().decode() == text + '\r\n[mcp_servers."@team/web"]\r\nurl = "https://h"\r\n'


def test_gemini_settings_keep_their_comments_and_variables(desk):
    text = '{\n  // Mine.\n  "mcpServers": {"a": {"command": "x", "env": {"T": "${T}"}}} /* end */\n}\n'
    gemini = desk.add("gemini-cli", ".gemini", {"settings.json": text})
    assert desk.patch("mcp-servers", "a", command="y").json()["fields"]["env"] == {"T": "${T}"}
    assert (gemini.root / "settings.json").read_text() == text.replace('"x"', '"y"')


def test_only_an_admin_writes_and_only_to_a_writable_source(desk, claude, reviewer):
    agent, before = desk.get("agents", "reviewer"), desk.files()
    route, body = f"/agents/{agent['id']}", {"revision": 1, "fields": {"model": "opus"}}
    desk.add("claude-code", claude.root, owner=reviewer)
    assert Api(reviewer).call("PATCH", route, body).status_code == 403
    assert "+model: opus" in Api(reviewer).call("POST", f"{route}/preview", body).json()["patch"]

    desk.add("claude-code", claude.root, writable=False)
    assert desk.api.call("PATCH", route, body).status_code == 403
    desk.add("claude-code", claude.root, visibility="totals")
    assert [desk.api.call("GET", path).status_code for path in (route, f"{route}/revisions")] == [404, 404]
    assert desk.api.items("/agents") == []
    assert desk.files() == before


def test_a_project_folder_is_a_store_but_a_home_or_a_stores_own_folder_is_not(claude, tmp_path):
    for path in ("work/shop/.claude/agents/a.md", "work/shop/CLAUDE.md", "home/.claude/skills/notes/AGENTS.md"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text("x")
    assert find_stores(tmp_path, "project") == [("project", tmp_path / "work/shop")]


def test_a_pushed_entry_has_history_and_a_diff_but_no_files_to_write(desk, admin, claude):
    found = next(
        each for each in read_configs(Draft(claude.format.configs, claude.root)).entries if each.name == "files"
    )
    pushed = Source.objects.create(kind="claude-code", path="/elsewhere", name="laptop", machine="laptop", owner=admin)

    assert record(pushed, [as_entry(draft_of(claude), found)], {})
    assert not sync_configs(pushed)

    server = desk.get("mcp-servers", "files", source_id=pushed.pk)
    body = {"revision": 1, "fields": {"command": "other"}}
    preview = desk.api.call("POST", f"/mcp-servers/{server['id']}/preview", body).json()
    assert '+  "command": "other"' in preview["files"][0]["hunks"]
    assert (preview["patch"], preview["no_patch"]) == ("", "laptop has not pushed the lines of ../.claude.json.")
    assert desk.patch("mcp-servers", server, command="other").status_code == 403
    assert desk.history("mcp-servers", server) == [("found", None)]


def test_every_kind_of_entry_can_be_created_in_a_project(desk):
    project = desk.add("project", "shop")
    fields = {
        "agent": {"description": "d"},
        "skill": {"description": "d", "metadata": {}},
        "mcp-server": {"command": "c"},
    }
    for place in desk.api.items(f"/sources/{project.pk}/config-places"):
        route = place["kind"].removesuffix("s") + "s"
        given = fields.get(place["kind"], {"body": "Text.\n"})
        if place["id"] == ".codex/agents":
            given = given | {"developer_instructions": "Help."}
        response = desk.create(route, project, "one", given, place["id"])
        assert (response.status_code, response.json()["faults"]) == (201, []), place
    assert len(desk.files()) == project.config_entries.count() == 16
    assert skills_ref.validate(project.root / ".agents/skills/one") == []
