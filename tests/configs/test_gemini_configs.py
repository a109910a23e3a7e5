import pytest

from apps.configs.models import Entry, Scan
from apps.configs.scan import sync_configs


def agent(name, more=""):
    return f"---\nname: {name}\ndescription: Helps.\n{more}---\nHelp.\n"


@pytest.fixture
def gemini(desk):
    servers = {"mcpServers": {"db": {"command": "db-mcp", "timeout": "5000"}}}
    files = {
        "agents/scout.md": agent("scout", "tools:\n  - mcp_db_query\n  - mcp_dbx_query\n"),
        "settings.json": servers,
    }
    return desk.add("gemini-cli", ".gemini", files)


@pytest.mark.parametrize(
    "fields",
    [
        {"color": "red"},
        {"tools": ["Read"]},
        {"tools": ["mcp__db__query"]},
        {"tools": "read_file, glob"},
        {"max_turns": 0},
        {"agent_card_url": "https://h"},
        {"mcp_servers": {"a": {"command": "c", "type": "stdio"}}},
        {"name": "_parked"},
        {"kind": "remote", "tools": None, "agent_card_url": "https://h", "auth": {"type": "http", "scheme": "Bearer"}},
    ],
)
def test_an_agent_that_gemini_would_skip_is_not_written(desk, gemini, fields):
    before = desk.files()
    assert desk.patch("agents", "scout", **fields).status_code == 422
    assert desk.files() == before


def test_what_gemini_accepts_is_accepted(desk, gemini):
    remote = {"agent_card_url": "https://h", "auth": {"type": "apiKey", "key": "$KEY"}}
    assert desk.create("agents", gemini, "far_away", remote).json()["faults"] == []
    assert desk.patch("mcp-servers", "db", trust="false").status_code == 200
    assert desk.patch("mcp-servers", "db", disabled=True).status_code == 422


def test_an_agents_own_server_or_credential_command_gets_the_caution(desk, gemini):
    remote = {"tools": None, "agent_card_url": "https://h", "auth": {"type": "apiKey", "key": "!pass show key"}}
    for fields in ({"mcp_servers": {"a": {"command": "c"}}}, remote):
        assert "runs on that machine" in desk.preview("agents", "scout", fields=fields).json()["cautions"][0]


def test_renaming_a_server_renames_its_tools_in_an_agent(desk, gemini):
    desk.patch("mcp-servers", "db", name="sql")
    assert desk.get("agents", "scout")["fields"]["tools"] == ["mcp_sql_query", "mcp_dbx_query"]


def test_only_the_agents_that_gemini_reads_are_listed(desk):
    listing = "---\n- name: one\n  agent_card_url: https://h/1\n- name: two\n  agent_card_url: https://h/2\n---\n"
    files = {
        "agents/a.md": agent("a"),
        "agents/_b.md": agent("b"),
        "agents/team/c.md": agent("c"),
        "agents/l.md": listing,
    }
    desk.add("gemini-cli", ".gemini", files)

    assert [(each["name"], each["faults"]) for each in desk.api.items("/agents")] == [
        ("a", []),
        ("one", []),
        ("two", []),
    ]
    assert desk.patch("agents", "one", description="d").status_code == 403


def test_an_agent_that_the_first_release_listed_in_vain_is_not_said_to_be_removed(desk, gemini, signed_in):
    (gemini.root / "agents/scout.md").rename(gemini.root / "agents/_scout.md")
    Entry.objects.filter(name="scout").update(path="agents/_scout.md", address="agents/_scout.md")
    Scan.objects.all().delete()

    sync_configs(gemini)

    scout = desk.get("agents", "scout", gone=True)
    assert desk.history("agents", scout)[-1] == ("not-read", None)
    assert "Its agent does not read it" in signed_in.get(f"/agents/{scout['id']}/").text


def test_what_gemini_does_not_load_says_why(desk):
    settings = {
        "mcpServers": {name: {"command": "c"} for name in ("on", "excluded", "off")},
        "mcp": {"excluded": ["excluded"]},
        "skills": {"disabled": ["Notes"]},
    }
    files = {
        "settings.json": settings,
        "mcp-server-enablement.json": {"off": {"enabled": False}},
        "skills/folder/SKILL.md": agent("notes"),
        "agents/colon.md": agent("colon").replace("Helps.", "Use when: asked"),
    }
    desk.add("gemini-cli", ".gemini", files)
    assert [each["name"] for each in desk.api.items("/configs") if not each["ignored"]] == ["on"]


def test_a_skill_is_known_by_its_name_and_the_shared_folder_wins(desk):
    files = {"skills/a/SKILL.md": agent("notes"), "../.agents/skills/b/SKILL.md": agent("notes")}
    desk.add("gemini-cli", "home/.gemini", files)
    desk.add(
        "project", "shop", {".gemini/skills/c/SKILL.md": agent("notes"), ".agents/skills/d/SKILL.md": agent("notes")}
    )

    skills = {each["path"].split("/")[-2]: each for each in desk.api.items("/skills")}

    assert {folder: len(each["shadowed_by"]) for folder, each in skills.items()} == {"a": 3, "b": 2, "c": 1, "d": 0}


def test_a_skill_without_a_name_is_invalid_until_an_edit_gives_it_one(desk):
    desk.add("gemini-cli", ".gemini", {"skills/notes/SKILL.md": "---\ndescription: Notes.\n---\n"})
    assert [each["name"] for each in desk.api.items("/skills", flag="invalid")] == ["notes"]
    assert desk.patch("skills", "notes", body="Steps.\n").json()["faults"] == []
