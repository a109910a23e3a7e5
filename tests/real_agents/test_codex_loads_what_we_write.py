import json
import re

import pytest

from apps.configfiles import toml
from apps.stores.formats.codex.config_schema import AGENT
from tests.configs.desk import Desk
from tests.support.agents import run_agent
from tests.support.stores import append

PROJECT_SERVERS = ".codex/config.toml|mcp_servers"
OFFERED = [
    ("db", {"url": "http://127.0.0.1:8589"}),
    ("none", {"enabled": False}),
    ("web", {"command": "true"}),
    ("a", {"command": "true", "oauth_resource": "r"}),
    ("a", {"command": "true", "scopes": "read"}),
    ("a", {"command": "true", "default_tools_approval_mode": "always"}),
    ("a", {"command": "true", "env_vars": ["A", {"name": "B", "source": "remote"}], "unknown": 1}),
    ("web", {"oauth": {"client_secret": "s"}}),
    ("db", {"enabled": False}),
]


@pytest.fixture
def desk(api, tmp_path):
    return Desk(api, tmp_path)


@pytest.fixture
def stores(desk, tmp_path):
    config = f'[projects."{tmp_path}/shop"]\ntrust_level = "trusted"\n'
    return desk.add("codex", ".codex", {"config.toml": config}), desk.add("project", "shop")


def test_a_projects_server_is_written_just_when_codex_starts_with_it(desk, stores, tmp_path):
    codex, project = stores
    desk.create("mcp-servers", codex, "db", {"command": "true"})
    desk.create("mcp-servers", codex, "web", {"url": "http://127.0.0.1:8589", "oauth": {"client_id": "i"}})
    file = project.root / ".codex/config.toml"
    file.parent.mkdir()

    for name, fields in OFFERED:
        file.unlink(missing_ok=True)
        is_written = desk.create("mcp-servers", project, name, fields, PROJECT_SERVERS).status_code == 201
        if not is_written:
            file.write_text(toml.render({"mcp_servers": {name: fields}}))
        # Unlike `mcp list`, this contacts no server.
        listed = run_agent("codex", "mcp", "get", "db", "--json", home=tmp_path, cwd=project.root)
        assert (listed.returncode == 0) == is_written, (name, fields, listed.stderr)

    merged = json.loads(listed.stdout)
    assert (merged["transport"]["command"], merged["enabled"]) == ("true", False)


def test_codex_gives_the_model_the_skills_and_instructions_that_we_call_loaded(desk, stores, tmp_path):
    codex, project = stores
    desk.create("skills", codex, "made-here", {"description": "Use when: asked", "body": "Go."}, "skills")
    desk.create("instructions", project, "", {"body": "From AGENTS.md"}, "AGENTS.md")
    desk.create("instructions", project, "", {"body": "From AGENTS.override.md"}, "AGENTS.override.md")
    files = {
        f"skills/pack/{name}/SKILL.md": f"---\nname: {name}\ndescription: d\n---\n" for name in ("deep-on", "deep-off")
    }
    files["config.toml"] = (codex.root / "config.toml").read_text()
    for name, place in (("own-off", ".codex/skills"), ("shared-off", ".agents/skills")):
        desk.create("skills", project, name, {"description": "d", "body": "Go."}, place)
    for name in ("deep-off", "own-off", "shared-off"):
        files["config.toml"] += f'[[skills.config]]\nname = "{name}"\nenabled = false\n'
    desk.add("codex", ".codex", files)

    prompt = run_agent("codex", "debug", "prompt-input", home=tmp_path, cwd=project.root).stdout

    skills = {each["name"]: not each["ignored"] for each in desk.api.items("/skills")}
    names = ("made-here", "deep-on", "deep-off", "own-off", "shared-off")
    assert skills == {name: f"- {name}:" in prompt for name in names}
    instructions = {each["name"]: not each["shadowed_by"] for each in desk.api.items("/instructions")}
    assert instructions == {name: f"From {name}" in prompt for name in ("AGENTS.md", "AGENTS.override.md")}


def test_codex_finds_no_fault_in_an_agent_that_we_wrote(desk, stores, tmp_path):
    codex, _ = stores
    fields = {"description": "Reviews.", "sandbox_mode": "read-only", "developer_instructions": 'One "\\\nTwo """\n'}
    assert desk.create("agents", codex, "reviewer", fields).status_code == 201
    (codex.root / "agents/faulty.toml").write_text('name = "faulty"\n')

    warnings = run_agent("codex", "--disable", "plugins", "app-server", home=tmp_path).stderr.splitlines()

    assert ["faulty.toml" in each for each in warnings if "agent role" in each] == [True]


def test_codex_skips_an_agent_for_just_the_values_that_we_refuse(tmp_path):
    folder = tmp_path / ".codex/agents"
    folder.mkdir(parents=True)
    tried = {}
    for key in AGENT.keys({}):
        for value in ("word", True, 7, ["word"], *key.choices):
            for step in reversed(key.path):
                value = {step: value}
            name = f"agent-{len(tried)}"
            tried[name] = {"name": name, "description": "d", "developer_instructions": "p"} | value
            (folder / f"{name}.toml").write_text(toml.render(tried[name]))

    warnings = run_agent("codex", "--disable", "plugins", "app-server", home=tmp_path).stderr

    skipped = set(re.findall(r"(agent-\d+)\.toml", warnings))
    assert [fields for name, fields in tried.items() if bool(AGENT.faults(name, fields)) != (name in skipped)] == []


def test_a_server_stays_if_codex_would_not_start_without_it_in_a_subfolder(desk, stores, tmp_path):
    codex, project = stores
    trust = (codex.root / "config.toml").read_text()
    desk.create("mcp-servers", codex, "db", {"command": "true"})
    append(project.root / ".git/HEAD", "ref: refs/heads/main\n")
    append(project.root / "api/.codex/config.toml", "[mcp_servers.db]\nenabled = false\n")

    assert desk.delete("mcp-servers", "db").status_code == 422

    (codex.root / "config.toml").write_text(trust)
    assert "invalid transport" in run_agent("codex", "mcp", "get", "db", home=tmp_path, cwd=project.root / "api").stderr


def test_codex_loads_toml_1_1_that_we_edited(desk, tmp_path):
    config = '[mcp_servers.db]\ncommand = "true"\nenv = {\n  REGION = "north",\n}\n'
    desk.add("codex", ".codex", {"config.toml": config})
    desk.patch("mcp-servers", "db", env={"ZONE": "b"})

    [server] = json.loads(run_agent("codex", "mcp", "list", "--json", home=tmp_path).stdout)

    assert server["transport"]["env"] == {"REGION": "north", "ZONE": "b"}
