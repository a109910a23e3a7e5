import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from apps.accounts.models import AuditEntry
from apps.configfiles.draft import Draft
from apps.configs.scan import sync_configs
from apps.lib import writing
from apps.lib.errors import Invalid
from apps.stores.formats.crabtalk import config_operations
from apps.stores.registry import FORMATS

REVIEWER = "01KPZ8KQZD4CX9E6FQ9TKG5K9Q"


def settings_of(source):
    return source.root / "local/settings.toml"


def agents_of(source):
    return tomllib.loads(settings_of(source).read_text())["agents"]


def test_an_edit_changes_one_value_and_keeps_the_files_mode(desk, crab):
    settings_of(crab).chmod(0o640)
    before = settings_of(crab).read_text()

    saved = desk.patch("agents", "reviewer", max_iterations=30).json()

    assert settings_of(crab).read_text() == before.replace("max_iterations = 24", "max_iterations = 30")
    assert settings_of(crab).stat().st_mode & 0o777 == 0o640
    assert (saved["revision"], saved["fields"]["owner"]) == (2, "data-team")
    assert "crabtalkd reload" in saved["reload"]
    assert desk.history("agents", saved) == [("found", None), ("edit", "admin")]
    assert AuditEntry.objects.get(action="config.edit").target == "agent reviewer"


def test_sending_every_field_back_writes_nothing(desk, crab, newer_crab, claude):
    before = desk.files()
    for route in ("agents", "skills", "mcp-servers", "instructions", "daemon-settings"):
        for entry in desk.api.items(f"/{route}"):
            assert desk.patch(route, entry, **entry["fields"]).json()["revision"] == 1
    assert desk.files() == before


def test_an_outside_edit_conflicts_only_with_its_own_entry(desk, crab):
    reviewer, bot = desk.get("agents", "reviewer"), desk.get("agents", "release-bot")
    settings_of(crab).write_text(settings_of(crab).read_text().replace("= 24", "= 25"))
    before = desk.files()

    assert desk.patch("agents", reviewer, thinking=False).status_code == 409
    assert desk.files() == before
    assert desk.patch("agents", bot, thinking=True).status_code == 200
    assert agents_of(crab)["reviewer"]["max_iterations"] == 25
    assert desk.history("agents", reviewer) == [("found", None), ("changed-on-disk", None)]


@pytest.mark.parametrize(
    "fields",
    [
        {"max_iterations": "many"},
        {"max_iterations": -1},
        {"max_iterations": True},
        {"model": " "},
        {"prompt": None},
        {"hooks": {"bash": {"deny": "git"}}},
        {"hooks": 3},
        {"skills": [None]},
        {"tool_choice": {"type": "other"}},
        {"id": "01KPZ81ER4YSMSBX43DQRR9XWZ"},
        {"description": "a\0b"},
        {"name": "a.b"},
        {"name": "../up"},
        {"name": ""},
    ],
)
def test_what_the_daemon_would_refuse_is_not_written(desk, crab, fields):
    before = desk.files()
    response = desk.patch("agents", "reviewer", **fields)
    assert response.status_code == 422
    assert response.json()["detail"][0]["loc"][0] == next(iter(fields))
    assert desk.files() == before


def test_a_rename_keeps_the_ulid_and_follows_references(desk, crab):
    before = settings_of(crab).read_text()

    renamed = desk.patch("agents", "reviewer", name="Prüfer DE").json()

    expected = before.replace("agents.reviewer", 'agents."Prüfer DE"').replace('["reviewer"]', '["Prüfer DE"]')
    assert settings_of(crab).read_text() == expected
    assert desk.api.items("/agents", native_id=REVIEWER) == [renamed]
    assert desk.history("agents", renamed) == [("found", None), ("rename", "admin")]
    assert desk.patch("agents", "crab", name="other").status_code == 422
    assert desk.patch("agents", "release-bot", name="crab").status_code == 409


def test_a_delete_never_turns_a_list_into_all(desk, crab):
    server = desk.get("mcp-servers", "postgres")
    preview = desk.api.call("POST", f"/mcp-servers/{server['id']}/preview", {"revision": 1, "delete": True}).json()
    assert [(each["agent_name"], each["field"]) for each in preview["references"]] == [("reviewer", "mcps")]

    desk.patch("agents", "crab", mcps=["postgres", "tracker"])
    assert desk.delete("mcp-servers", "postgres").status_code == 204

    assert (agents_of(crab)["reviewer"]["mcps"], agents_of(crab)["crab"]["mcps"]) == (["postgres"], ["tracker"])


def test_a_deleted_entry_is_restored_with_its_id_prompt_and_secrets(desk, crab):
    agent, server = desk.get("agents", "reviewer"), desk.get("mcp-servers", "postgres")
    desk.delete("agents", "reviewer")
    desk.delete("mcp-servers", "postgres")
    assert not (crab.root / "agents" / REVIEWER).exists()

    assert desk.restore("agents", agent, 1).json()["fields"] == agent["fields"]
    assert desk.restore("mcp-servers", server, 1).status_code == 200

    assert 'PGPASSWORD = "example-password-not-real-3"' in settings_of(crab).read_text()
    assert desk.history("agents", agent) == [("found", None), ("delete", "admin"), ("restore", "admin")]


def test_a_new_agent_gets_a_prompt_folder_and_the_folder_that_guards_prompts(desk, crab):
    agent = desk.create("agents", crab, "writer", {"model": "deepseek-chat", "prompt": "Write.\n"}).json()
    assert (crab.root / "agents" / agent["native_id"] / "prompt.md").read_text() == "Write.\n"
    assert agents_of(crab)["writer"] == {"id": agent["native_id"], "model": "deepseek-chat"}
    assert (crab.root / "local/agents").is_dir()


def test_a_full_disk_between_the_prompt_and_the_settings_changes_nothing(desk, crab, monkeypatch):
    before, publish, order = desk.files(), writing._publish, []

    def full(root, change, data):
        order.append(change.path.rpartition("/")[2])
        if change.path.endswith(".toml"):
            raise OSError(28, "No space left on device")
        publish(root, change, data)

    monkeypatch.setattr(writing, "_publish", full)
    response = desk.patch("agents", "reviewer", prompt="New.", max_iterations=1)

    assert "No space left" in response.json()["detail"]
    assert order[:2] == ["prompt.md", "settings.toml"]
    assert desk.files() == before


def test_a_file_that_does_not_parse_is_reported_and_left_alone(desk, crab):
    agent, good = desk.get("agents", "reviewer"), settings_of(crab).read_text()
    settings_of(crab).write_text("[agents\n" + good)
    before = desk.files()

    assert desk.patch("agents", agent, thinking=False).status_code == 409
    assert desk.create("agents", crab, "new", {"model": "m", "prompt": "p"}).status_code == 409
    assert desk.files() == before
    assert [(each["path"], each["line"]) for each in desk.api.items("/problems")] == [("local/settings.toml", 1)]

    settings_of(crab).write_text(good)
    assert sync_configs(crab)
    assert desk.api.items("/problems") == []
    assert desk.get("agents", "reviewer") == agent


def test_the_newer_shape_keeps_servers_inside_their_agents(desk, newer_crab):
    place = "local/settings.toml|agents|Übersetzer DE|mcps"
    tracker = desk.get("mcp-servers", "tracker")
    assert (tracker["fields"]["auth"], tracker["holder"]) == ("[masked]", "crab")
    assert desk.patch("mcp-servers", tracker, auth=True).status_code == 422

    desk.patch("agents", "crab", max_iterations=3)
    desk.delete("mcp-servers", "tracker")
    desk.patch("mcp-servers", "files", name="disk", env={"A": "b"})
    created = desk.create("mcp-servers", newer_crab, "disk", {"command": "other"}, place).json()
    desk.patch("agents", "Übersetzer DE", name="de")

    agents = agents_of(newer_crab)
    assert [(each["name"], each["env"]) for each in agents["crab"]["mcps"]] == [
        ("disk", {"LOG_LEVEL": "warn", "A": "b"})
    ]
    assert agents["de"]["mcps"] == [{"name": "disk", "command": "other"}]
    assert desk.api.get(f"/mcp-servers/{created['id']}")["holder"] == "de"
    assert desk.create("mcp-servers", newer_crab, "x", {"command": "x"}, "local/settings.toml|mcps").status_code == 422


def test_an_agent_without_an_id_is_invalid_until_it_gets_a_prompt(desk, newer_crab):
    assert desk.get("agents", "draft")["faults"][0]["field"] == "prompt"
    saved = desk.patch("agents", "draft", prompt="Draft.").json()
    assert (saved["faults"], saved["revision"], len(saved["native_id"])) == ([], 2, 26)


def test_the_daemons_config_keeps_its_keys_and_checks_its_providers(desk, crab):
    path = crab.root / "config.toml"
    before = path.read_text()
    twice = {"anthropic": {"models": ["deepseek-chat"]}}
    assert desk.patch("daemon-settings", "config.toml", provider=twice).status_code == 422
    assert desk.patch("daemon-settings", "config.toml", provider={"anthropic": {"api_key": None}}).status_code == 422
    desk.patch("daemon-settings", "config.toml", tasks={"max_concurrent": 8})
    assert path.read_text() == before.replace("max_concurrent = 4", "max_concurrent = 8")


def test_a_plugins_entry_is_shadowed_and_read_only(desk, crab):
    desk.add("crabtalk", crab.root, {"plugins/pack.toml": '[mcps.tracker]\ncommand = "t"\n'})
    own, plugin = desk.api.items("/mcp-servers", name="tracker")
    assert (own["shadowed_by"], plugin["shadowed_by"]) == ([], [own["id"]])
    assert desk.patch("mcp-servers", plugin, command="u").status_code == 403


def test_scaffold_needs_a_model_and_adds_the_default_agent_once(desk, tmp_path):
    body = {"folder": str(tmp_path / "new"), "model": " "}
    assert desk.api.call("POST", "/agents/scaffold", body).status_code == 422
    assert not (tmp_path / "new").exists()

    first, second = (desk.api.call("POST", "/agents/scaffold", body | {"model": m}).json() for m in ("one", "two"))

    assert first == second
    assert (first["name"], first["fields"]["model"], first["faults"]) == ("crab", "one", [])
    assert all((tmp_path / "new" / folder).is_dir() for folder in ("local/agents", "local/skills", "sessions"))


def test_the_stores_operations_work_without_a_database(sample):
    root = sample("crabtalk/typical")
    draft = Draft(FORMATS["crabtalk"].configs, root)
    config_operations.upsert_agent(draft, "aide", {"model": "m"}, "Help.")
    config_operations.upsert_mcp(draft, "tracker", {"auto_restart": True})
    config_operations.save_config(draft, config_operations.load_config(draft) | {"env": {}})
    assert config_operations.rename_agent(draft, REVIEWER, "critic")
    assert config_operations.delete_mcp(draft, "postgres")
    assert not config_operations.delete_agent(draft, "0" * 26)
    with pytest.raises(Invalid):
        config_operations.upsert_mcp(draft, "a.b", {"command": "c"})
    writing.apply(root, draft.changes)

    draft = Draft(FORMATS["crabtalk"].configs, root)
    assert [agent.name for agent in config_operations.list_agents(draft)] == ["aide", "crab", "critic", "release-bot"]
    assert config_operations.load_agent(draft, REVIEWER).name == "critic"
    assert config_operations.load_agent_by_name(draft, "aide").fields["prompt"] == "Help."
    assert [server.fields["auto_restart"] for server in config_operations.list_mcps(draft)] == [True]
    assert config_operations.load_config(draft)["env"] == {}
    assert config_operations.load_skill(draft, "sql-review").fields["allowed-tools"] == ["read", "mcp"]
    assert config_operations.load_skill(draft, "../skills/sql-review") is None


def test_the_manuals_script_adds_an_agent(tmp_path):
    repository = Path(__file__).parents[2]
    [script] = re.findall(r"```python\n(.*?)```", (repository / "docs/configs.md").read_text("utf-8"), re.DOTALL)
    root = tmp_path / ".crabtalk"
    root.mkdir()
    environment = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}

    subprocess.run([sys.executable, "-c", script], cwd=repository, env=environment, check=True)

    [agent] = config_operations.list_agents(Draft(FORMATS["crabtalk"].configs, root))
    assert (agent.name, agent.fields["model"], agent.fields["prompt"]) == ("aide", "large-1", "You help.")
