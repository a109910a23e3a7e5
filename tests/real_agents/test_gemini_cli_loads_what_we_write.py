import re

import pytest

from tests.configs.desk import Desk
from tests.support.agents import run_agent


@pytest.fixture
def desk(api, tmp_path):
    return Desk(api, tmp_path)


def document(name, more=""):
    return f"---\nname: {name}\ndescription: Helps.\n{more}---\nHelp.\n"


def test_gemini_loads_what_we_wrote_and_skips_what_we_call_faulty(desk, tmp_path):
    files = {
        "agents/unknown-key.md": document("unknown-key", "color: red\n"),
        "agents/claude-tool.md": document("claude-tool", "tools: [Read]\n"),
        "agents/colon.md": document("colon").replace("Helps.", "Use when: asked"),
        "agents/_parked.md": document("parked", "color: red\n"),
        "skills/own/SKILL.md": document("twice"),
        "../.agents/skills/shared/SKILL.md": document("twice"),
    }
    gemini = desk.add("gemini-cli", ".gemini", files)
    agent = {"description": "1.5e3", "tools": ["read_file", "mcp_db_*"], "max_turns": 5, "prompt": "Help."}
    answers = [
        desk.create("agents", gemini, "made_here", agent),
        desk.create("skills", gemini, "made-here", {"description": "Use when: asked"}, "skills"),
        desk.create("mcp-servers", gemini, "db", {"command": "true", "timeout": "5000", "env": {"A": "b"}}),
    ]
    assert [answer.status_code for answer in answers] == [201] * 3
    (tmp_path / "shop").mkdir()

    done = run_agent("gemini", "skills", "list", home=tmp_path, cwd=tmp_path / "shop")

    output = done.stdout + done.stderr
    assert "Invalid configuration" not in output
    skipped = {path.name for path in (gemini.root / "agents").iterdir() if f"load agent from {path}" in output}
    assert skipped == {each["path"].removeprefix("agents/") for each in desk.api.items("/agents") if each["faults"]}
    assert len(skipped) == 3
    locations = {line.split()[-1] for line in output.splitlines() if line.strip().startswith("Location:")}
    winners = [each for each in desk.api.items("/skills") if not each["shadowed_by"]]
    assert locations == {str((gemini.root / each["path"]).resolve()) for each in winners}


def test_the_users_settings_switch_off_a_projects_skills_and_servers(desk, tmp_path):
    settings = {"security": {"folderTrust": {"enabled": False}}, "skills": {"disabled": ["off"]}}
    settings["mcp"] = {"excluded": ["barred"]}
    files = {"settings.json": settings, "mcp-server-enablement.json": {"off": {"enabled": False}}}
    desk.add("gemini-cli", ".gemini", files)
    files = {f".gemini/skills/{name}/SKILL.md": document(name) for name in ("on", "off")}
    files[".gemini/settings.json"] = {"mcpServers": {name: {"command": "true"} for name in ("on", "off", "barred")}}
    project = desk.add("project", "shop", files)

    for route, command, tells in (("skills", "skills", ["Disabled"]), ("mcp-servers", "mcp", ["Disabled", "Blocked"])):
        done = run_agent("gemini", command, "list", home=tmp_path, cwd=project.root)
        lines = [line for line in (done.stdout + done.stderr).splitlines() if any(tell in line for tell in tells)]
        ignored = {each["name"] for each in desk.api.items(f"/{route}") if each["ignored"]}
        assert ignored == set(re.findall(r"\b(?:on|off|barred)\b", "\n".join(lines))) != set()
