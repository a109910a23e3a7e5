import tomllib

import pytest

from apps.configs.models import Entry

USER = '[mcp_servers.db]\ncommand = "db-mcp"\n'
WEB = '[mcp_servers.web]\nurl = "https://h"\nauth = "oauth"\noauth_resource = "r"\noauth = { client_id = "i" }\n'
OVERRIDE = "[mcp_servers.db]\nenabled = false\n"
PROJECT_SERVERS = ".codex/config.toml|mcp_servers"
AGENT = '''\
name = "reviewer"
description = "Reviews."
developer_instructions = """
Find "bugs".
Be brief.
"""
'''.replace("\n", "\r\n")


def skill(name):
    return f"---\nname: {name}\ndescription: Helps.\n---\nSteps.\n"


@pytest.fixture
def codex(desk):
    return desk.add("codex", "home/.codex", {"config.toml": USER + WEB})


def test_toml_1_1_is_read_and_edited_in_place(desk):
    text = '[mcp_servers.db]\ncommand = "db"\nenv = {\n  # Which one.\n  REGION = "hunter2",\n}\n'
    codex = desk.add("codex", "home/.codex", {"config.toml": text})
    assert desk.get("mcp-servers", "db")["fields"] == {"command": "db", "env": {"REGION": "[masked]"}}

    desk.patch("mcp-servers", "db", env={"ZONE": "b"})

    assert (codex.root / "config.toml").read_text() == text.replace("}", '  ZONE = "b",\n}')


def test_a_projects_server_adds_to_the_users_and_does_not_shadow_it(desk, codex):
    project = desk.add("project", "shop")
    assert desk.create("mcp-servers", project, "db", {"enabled": False}, PROJECT_SERVERS).status_code == 201
    assert [(each["faults"], each["shadowed_by"]) for each in desk.api.items("/mcp-servers", name="db")] == [
        ([], [])
    ] * 2


@pytest.mark.parametrize(
    ("name", "fields"),
    [("db", {"url": "https://h"}), ("web", {"command": "c"}), ("web", {"args": ["-v"]}), ("none", {"enabled": False})],
)
def test_a_projects_server_that_does_not_fit_the_users_is_refused(desk, codex, name, fields):
    project = desk.add("project", "shop")
    answer = desk.create("mcp-servers", project, name, fields, PROJECT_SERVERS)
    assert (answer.status_code, "Codex would refuse its whole config" in answer.text) == (422, True)
    assert not list(project.root.iterdir())


@pytest.mark.parametrize("is_a_source", [True, False])
def test_a_users_server_that_a_project_builds_on_stays_as_that_project_needs_it(desk, signed_in, tmp_path, is_a_source):
    trust = "".join(f'[projects."{tmp_path}/{name}"]\ntrust_level = "trusted"\n' for name in ("shop", "home"))
    files = {"config.toml": USER + trust, "../../shop/.codex/config.toml": OVERRIDE + 'args = ["-v"]\n'}
    server = desk.get("mcp-servers", "db", source_id=desk.add("codex", "home/.codex", files).pk)
    if is_a_source:
        desk.add("project", "shop")
    before = desk.files()

    answers = [
        desk.api.call("DELETE", f"/mcp-servers/{server['id']}", revision=1),
        desk.patch("mcp-servers", server, name="sql"),
        desk.patch("mcp-servers", server, command=None, url="https://h"),
    ]

    assert [(answer.status_code, "shop" in answer.text) for answer in answers] == [(422, True)] * 3
    assert desk.files() == before
    assert "only adds to db" in signed_in.get(Entry.objects.get(pk=server["id"]).url("delete")).text
    assert desk.patch("mcp-servers", server, command="other").status_code == 200


@pytest.mark.parametrize("owner", ["user", "project"])
def test_a_server_that_a_projects_subfolder_builds_on_is_not_deleted(desk, tmp_path, owner):
    files = {".git/HEAD": "", "services/api/.codex/config.toml": OVERRIDE}
    if owner == "project":
        desk.add("codex", "home/.codex", {"config.toml": WEB})
        desk.add("project", "shop", files | {".codex/config.toml": USER})
    else:
        trust = f'[projects."{tmp_path}/shop"]\ntrust_level = "trusted"\n'
        files = {f"../../shop/{path}": text for path, text in files.items()}
        desk.add("codex", "home/.codex", files | {"config.toml": USER + trust})

    answer = desk.delete("mcp-servers", "db")

    assert (answer.status_code, "services/api/.codex/config.toml only adds to db" in answer.text) == (422, True)
    (tmp_path / "shop/services/api/.codex/config.toml").unlink()
    assert desk.delete("mcp-servers", "db").status_code == 204


def test_a_project_within_a_project_is_merged_with_it(desk):
    desk.add("project", "shop", {".codex/config.toml": USER})
    inner = desk.add("project", "shop/api")
    assert desk.create("mcp-servers", inner, "db", {"url": "https://h"}, PROJECT_SERVERS).status_code == 422
    assert desk.create("mcp-servers", inner, "db", {"enabled": False}, PROJECT_SERVERS).status_code == 201


def test_a_projects_own_folder_is_not_taken_for_the_users(desk, codex):
    project = desk.add("project", "shop", {".codex/config.toml": OVERRIDE})
    desk.add("codex", "shop/.codex")
    assert desk.get("mcp-servers", "db", source_id=project.pk)["faults"] == []


def test_an_override_is_judged_once_the_users_config_is_known(desk):
    desk.add("project", "shop", {".codex/config.toml": OVERRIDE})
    assert [fault["level"] for fault in desk.get("mcp-servers", "db")["faults"]] == ["rule"]
    assert desk.patch("mcp-servers", "db", enabled=True).status_code == 200

    desk.add("codex", "home/.codex", {"config.toml": WEB})
    assert [each["name"] for each in desk.api.items("/mcp-servers", flag="invalid")] == ["db"]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("web", {"url": None, "command": "c"}),
        ("db", {"oauth_resource": "r"}),
        ("db", {"auth": "oauth"}),
        ("db", {"default_tools_approval_mode": "always"}),
        ("db", {"tools": {"query": {"approval_mode": "always"}}}),
        ("db", {"scopes": "read"}),
        ("db", {"startup_timeout_ms": "5"}),
        ("db", {"env_vars": [{"name": "A", "source": "elsewhere"}]}),
        ("web", {"oauth": {"client_id": None, "client_secret": "s"}}),
        ("web", {"oauth": {"callback_port": 70_000}}),
    ],
)
def test_what_codex_would_refuse_is_not_written(desk, codex, name, fields):
    before = desk.files()
    assert desk.patch("mcp-servers", name, **fields).status_code == 422
    assert desk.files() == before


def test_switching_to_a_command_in_the_form_drops_oauth(editor, codex):
    editor("web").write(transport="stdio", command="web-mcp")
    assert tomllib.loads((codex.root / "config.toml").read_text())["mcp_servers"]["web"] == {"command": "web-mcp"}


def test_tables_among_the_variables_are_valid_and_survive_the_form(desk, editor):
    text = USER + 'env_vars = ["SITE", { name = "REGION", source = "remote" }]\n'
    codex = desk.add("codex", ".codex", {"config.toml": text})
    editor("db").write(startup_timeout_sec="30")
    assert (codex.root / "config.toml").read_text() == text + "startup_timeout_sec = 30\n"


def test_skills_are_found_below_the_folder_and_renamed_where_they_are(desk):
    files = {"skills/pack/writing/cite/SKILL.md": skill("cite"), "skills/.system/own/SKILL.md": skill("own")}
    codex = desk.add("codex", ".codex", files)
    (codex.root / "skills/pack/loop").symlink_to(codex.root / "skills")
    desk.add("project", "shop", {".agents/skills/a/SKILL.md": skill("a"), ".agents/skills/b/c/SKILL.md": skill("c")})

    assert desk.patch("skills", "cite", name="quote").json()["path"] == "skills/pack/writing/quote/SKILL.md"
    readers = {entry.name: entry.dialect.read_by for entry in Entry.objects.all()}
    assert readers == {"quote": ("codex",), "a": ("codex", "gemini-cli"), "c": ("codex",)}


@pytest.mark.parametrize(
    "selector", ['name = "cite"', 'path = "skills/folder/SKILL.md"', 'path = "~/.codex/skills/folder/SKILL.md"']
)
def test_a_skill_that_is_switched_off_says_so(desk, selector):
    config = f"[[skills.config]]\n{selector}\nenabled = false\n"
    files = {"config.toml": config, "skills/folder/SKILL.md": skill("cite"), "skills/on/SKILL.md": skill("on")}
    desk.add("codex", ".codex", files)

    assert [each["name"] for each in desk.api.items("/skills") if each["ignored"]] == ["cite"]
    assert "loaded under the new one" in desk.preview("skills", "cite", fields={"name": "quote"}).json()["cautions"][0]


@pytest.mark.parametrize("folder", [".codex", ".agents"])
@pytest.mark.parametrize("selector", ['name = "cite"', 'path = "~/shop/FOLDER/skills/cite/SKILL.md"'])
def test_a_projects_skill_is_switched_off_by_the_users_config_alone(desk, folder, selector):
    rule = f"[[skills.config]]\n{selector.replace('FOLDER', folder)}\nenabled = false\n"
    desk.add("codex", ".codex", {"config.toml": USER})
    desk.add("project", "shop", {f"{folder}/skills/cite/SKILL.md": skill("cite"), ".codex/config.toml": rule})
    assert desk.get("skills", "cite")["ignored"] is None

    desk.add("codex", ".codex", {"config.toml": rule})

    assert "switched off" in desk.get("skills", "cite")["ignored"]


@pytest.mark.parametrize(
    ("kind", "text", "shadows"), [("codex", "Mine.", True), ("codex", "\n", False), ("project", "\n", True)]
)
def test_the_override_file_takes_the_place_of_agents_md(desk, kind, text, shadows):
    desk.add(kind, "folder", {"AGENTS.md": "Ours.", "AGENTS.override.md": text})
    override = desk.get("instructions", "AGENTS.override.md")
    assert desk.get("instructions", "AGENTS.md")["shadowed_by"] == [override["id"]] * shadows
    assert override["shadowed_by"] == []


def test_an_agents_prompt_is_edited_as_its_lines(desk, editor):
    codex = desk.add("codex", ".codex", {"agents/team/rev.toml": AGENT})

    editor("reviewer").write(developer_instructions='Find "bugs".\r\nQuote C:\\ as """x"""\r\n')

    written = (codex.root / "agents/team/rev.toml").read_bytes().decode()
    assert written == AGENT.replace("Be brief.", 'Quote C:\\\\ as \\"""x\\"""')
    assert desk.get("agents", "reviewer")["fields"]["developer_instructions"] == 'Find "bugs".\nQuote C:\\ as """x"""\n'


@pytest.mark.parametrize(
    "fields",
    [
        {"developer_instructions": None},
        {"colour": "red"},
        {"sandbox_mode": "none"},
        {"web_search": "on"},
        {"web_search": True},
        {"personality": "terse"},
        {"shell_environment_policy": {"inherit": "some"}},
        {"model_context_window": "large"},
        {"mcp_servers": {"a": {"enabled": False}}},
    ],
)
def test_an_agent_that_codex_would_skip_is_not_written(desk, fields):
    desk.add("codex", ".codex", {"agents/rev.toml": AGENT})
    assert desk.patch("agents", "reviewer", **fields).status_code == 422


def test_an_agent_that_the_config_declares_needs_no_name_and_is_not_deleted_from_under_it(desk):
    config = '[agents.scout]\ndescription = "Looks."\nconfig_file = "agents/a.toml"\n'
    desk.add("codex", ".codex", {"config.toml": config, "agents/a.toml": 'model = "m"\n'})
    assert desk.patch("agents", "scout", model="n").json()["faults"] == []
    assert desk.delete("agents", "scout").status_code == 409
