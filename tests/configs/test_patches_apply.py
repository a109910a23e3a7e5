import json
import os
import subprocess
from base64 import b64decode
from pathlib import Path

import pytest

from apps.configfiles.reading import read_configs
from apps.configs.recording import record
from apps.configs.scan import as_entry, draft_of
from apps.push.client.configs import files_by_address
from apps.sources.models import Source
from tests.support.api import Api

TOKEN = "ghp_" + "hunter2a1B2c" * 3
PRIVATE_KEY = f"-----BEGIN PRIVATE KEY-----\n{'hunter2A' * 8}\n{'hunter2B' * 8}\n-----END PRIVATE KEY-----\n"
TOML = """\
model = "not-for-others"

[mcp_servers.db]
env = { A = "hunter2" }
command = "db-mcp"  # from the lab
args = ["--token", "hunter2"]

[mcp_servers.web]
url = "https://h"

[mcp_servers.web.http_headers]
A = "hunter2"
"""
AN_ARGUMENT_A_LINE = '[mcp_servers.a]\ncommand = "c"\nargs = [\n"--key",\n"hunter2-a",\n"--pass",\n"hunter2-b",\n]\n'
JSON = json.dumps(
    {
        "account": "not-for-others",
        "mcpServers": {"db": {"command": "db-mcp", "args": ["--key", "hunter2", "-v"], "env": {"A": "hunter2"}}},
        "projects": {"/not-for-others": {"n": 1}},
    },
    indent=2,
)
AGENT = "---\nname: scout\ndescription: Looks.\ntools: Read, mcp__db__query\n---\n\nLook.\n"
NOTES = "One.\n\nTwo.\n\nThree.\n"

CASES = {
    "blank context lines": ({"CLAUDE.md": NOTES}, "instructions", {"body": NOTES.replace("Two", "2")}),
    "CRLF": ({"CLAUDE.md": NOTES.replace("\n", "\r\n")}, "instructions", {"body": NOTES.replace("Two", "2")}),
    "no last newline": ({"CLAUDE.md": "One.\nTwo."}, "instructions", {"body": "One.\nTwo.\nThree."}),
    "a byte-order mark": ({"CLAUDE.md": "\ufeffOne.\nTwo.\n"}, "instructions", {"body": "1.\nTwo.\n"}),
    "an empty file": ({"CLAUDE.md": ""}, "instructions", {"body": "One.\n"}),
    "an emptied file": ({"CLAUDE.md": "One.\n"}, "instructions", {"body": ""}),
    "a deleted file": ({"agents/my scöut.md": AGENT}, "agents", None),
    "a deleted empty file": ({"CLAUDE.md": ""}, "instructions", None),
    "a line above a secret": ({"CLAUDE.md": f"One.\n{TOKEN}\n"}, "instructions", {"body": "1.\n[masked]\n"}),
    "a line after the last secret": ({"CLAUDE.md": f"{TOKEN}\n"}, "instructions", {"body": "[masked]\nMore.\n"}),
    "a line before the first secret": ({"CLAUDE.md": f"{TOKEN}\n"}, "instructions", {"body": "Top.\n[masked]\n"}),
    "a line between secrets": ({"config.toml": TOML}, "mcp-servers", {"command": "other"}),
    "the same with CRLF": ({"config.toml": TOML.replace("\n", "\r\n")}, "mcp-servers", {"command": "other"}),
    "a key after a secret": ({"config.toml": TOML}, "mcp-servers", {"command": "other", "cwd": "/srv"}),
    "a file beside the store": ({"../.claude.json": JSON}, "mcp-servers", {"args": ["--key", "[masked]", "-q"]}),
    "several files": ({"../.claude.json": JSON, "agents/scout.md": AGENT}, "mcp-servers", {"name": "sql"}),
}


def git_apply(preview, folder=None):
    assert "hunter2" not in json.dumps(preview)
    folder = folder or preview["patch_folder"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    patch = preview["patch"].encode()
    done = subprocess.run(["git", "apply"], input=patch, cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, (done.stderr, preview)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def pushed_copy(source, owner):
    copy = Source.objects.create(kind=source.kind, path=source.path, name="laptop", machine="laptop", owner=owner)
    draft = draft_of(source)
    record(copy, [as_entry(draft, found) for found in read_configs(draft).entries], {})
    for address, files_json in files_by_address(source, {entry.address for entry in copy.config_entries.all()}).items():
        copy.config_entries.filter(address=address).update(files_json=files_json)
    return copy


@pytest.fixture
def preview_of(desk, reviewer):
    """Ask for the patch of a source's first entry of a kind. None deletes it."""

    def ask(source, route, fields, api=None):
        entry = desk.api.items(f"/{route}", source_id=source.pk)[0]
        body = {"revision": entry["revision"]} | ({"delete": True} if fields is None else {"fields": fields})
        answer = (api or Api(reviewer)).call("POST", f"/{route}/{entry['id']}/preview", body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    return ask


@pytest.mark.parametrize("asked_by", ["a reader", "an admin", "a reader of the pushed copy"])
@pytest.mark.parametrize("case", CASES)
def test_a_patch_makes_the_files_that_a_write_would(desk, admin, tmp_path, preview_of, case, asked_by):
    files, route, fields = CASES[case]
    kind, name = ("codex", ".codex") if "config.toml" in files else ("claude-code", ".claude")
    written = desk.add(kind, f"written/{name}", files)
    patched = desk.add(kind, f"patched/{name}", files)
    entry = desk.api.items(f"/{route}", source_id=written.pk)[0]
    if fields is None:
        desk.api.call("DELETE", f"/{route}/{entry['id']}", revision=1)
    else:
        assert desk.patch(route, entry, **fields).status_code == 200
    if "pushed" in asked_by:
        patched = pushed_copy(patched, admin)
        assert not any(
            hidden in each.files_json for each in patched.config_entries.all() for hidden in ("hunter2", "not-for")
        )

    git_apply(preview_of(patched, route, fields, desk.api if asked_by == "an admin" else None))

    assert contents(tmp_path / "patched") == contents(tmp_path / "written")


def test_a_patch_finds_its_line_below_a_secret_of_several_lines(desk, preview_of):
    text = f"Same.\n{PRIVATE_KEY}Same.\n{TOKEN}\nSame.\n"
    claude = desk.add("claude-code", ".claude", {"CLAUDE.md": text})
    body = desk.get("instructions", "CLAUDE.md")["fields"]["body"]

    git_apply(preview_of(claude, "instructions", {"body": "Other.\n[masked]".join(body.rsplit("Same.\n[masked]", 1))}))

    assert (claude.root / "CLAUDE.md").read_text() == text.replace(f"Same.\n{TOKEN}", f"Other.\n{TOKEN}")


def test_a_patch_adds_a_variable_beside_a_secret_and_keeps_the_file_private(desk, preview_of):
    claude = desk.add("claude-code", ".claude", {"../.claude.json": JSON})
    path = claude.root.parent / ".claude.json"
    path.chmod(0o600)

    preview = preview_of(claude, "mcp-servers", {"env": {"DEBUG": "1"}})
    git_apply(preview)

    assert json.loads(path.read_text())["mcpServers"]["db"]["env"] == {"A": "hunter2", "DEBUG": "1"}
    assert preview["patch"].startswith("# Then run: chmod 600 .claude.json\n")


@pytest.mark.parametrize(
    ("files", "fields"),
    [
        ({"config.toml": TOML}, {"args": ["--token", "[masked]", "-v"]}),
        ({"config.toml": TOML}, {"env": {"A": "new"}}),
        ({"config.toml": TOML}, None),
        ({"config.toml": AN_ARGUMENT_A_LINE}, {"args": ["--pass", "[masked]", "--key", "[masked]"]}),
    ],
)
def test_a_change_to_a_line_with_a_secret_has_a_diff_and_a_reason_but_no_patch(desk, preview_of, files, fields):
    codex = desk.add("codex", ".codex", files)
    for api in (None, desk.api):
        preview = preview_of(codex, "mcp-servers", fields, api)
        assert (preview["patch"], "secret" in preview["no_patch"]) == ("", True)
        assert preview["files"][0]["hunks"]
        assert "hunter2" not in json.dumps(preview)


@pytest.mark.parametrize("is_in_a_repository", [False, True])
def test_a_patch_moves_a_renamed_skill_with_its_other_files(desk, claude, preview_of, tmp_path, is_in_a_repository):
    (claude.root / "skills/notes/run me.sh").write_text("true\n")
    if is_in_a_repository:
        subprocess.run(["git", "init", "--quiet", tmp_path], check=True)

    git_apply(preview_of(claude, "skills", {"name": "minutes"}))

    assert sorted(map(str, contents(claude.root / "skills"))) == ["minutes/SKILL.md", "minutes/run me.sh"]
    assert "name: minutes" in (claude.root / "skills/minutes/SKILL.md").read_text()
    assert "skills: minutes" in (claude.root / "agents/team/rev.md").read_text()


def test_a_patch_goes_to_the_file_behind_a_link(desk, preview_of, tmp_path):
    project = desk.add("project", "shop", {"../dotfiles/AGENTS.md": "One.\n"})
    (project.root / "CLAUDE.md").symlink_to(tmp_path / "dotfiles/AGENTS.md")

    git_apply(preview_of(desk.sync(project), "instructions", {"body": "Two.\n"}))

    assert ((project.root / "CLAUDE.md").is_symlink(), (project.root / "CLAUDE.md").read_text()) == (True, "Two.\n")


def test_the_page_offers_the_patch_of_a_new_file_byte_for_byte(desk, editor, crab):
    settings = crab.root / "local/settings.toml"
    settings.write_bytes(settings.read_bytes().replace(b"\n", b"\r\n"))
    desk.add("crabtalk", crab.root, writable=False)

    page = editor("/agents/new/").post(name="aide", model="large-1", prompt="Help.\r\n").text
    patch = b64decode(page.partition("data:text/x-diff;base64,")[2].partition('"')[0]).decode()
    git_apply({"patch": patch}, Path(crab.root))

    assert "+[agents.aide]&#13;\n" in page.partition('data-copy="')[2]
    assert desk.sync(crab).config_entries.get(name="aide").fields["prompt"] == "Help.\n"
