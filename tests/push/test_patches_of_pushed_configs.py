from tests.configs.test_patches_apply import TOML, git_apply
from tests.support.stores import import_store


def test_the_patch_of_a_pushed_config_applies_on_the_laptop(tmp_path, laptop, api):
    home = tmp_path / "shop"
    (home / ".codex").mkdir(parents=True)
    (home / ".codex/config.toml").write_text(TOML)
    import_store(home, "project")
    laptop.push()
    server = laptop.copy.config_entries.get(name="db")

    body = {"revision": 1, "fields": {"command": "other"}}
    git_apply(api.call("POST", f"/mcp-servers/{server.pk}/preview", body).json(), home)

    assert (home / ".codex/config.toml").read_text() == TOML.replace("db-mcp", "other")
    assert not any(hidden in laptop.sent for hidden in ("hunter2", "not-for-others"))
