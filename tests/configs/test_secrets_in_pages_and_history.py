import json

from apps.configs.models import Entry, Revision
from apps.configs.scan import sync_configs
from apps.upkeep.models import Remasking
from apps.upkeep.remasking import remask_if_needed
from tests.support.api import Api

CODEX = """\
[mcp_servers.db]
command = "db-mcp"  # old token hunter2-comment
cwd = "/srv"
args = ["--db-pass", "hunter2-long", "-p", "hunter2-short"]

[mcp_servers.web]
url = "https://h/mcp?api_key=hunter2-one&team=shop&token=hunter2-two"
"""
REMOTE_AGENT = """\
---
kind: remote
name: far
agent_card_url: https://h/card
auth:
  type: http
  scheme: Digest
  value: hunter2-value
---
"""


def test_no_page_or_answer_shows_a_secret(desk, signed_in, reviewer):
    desk.add("codex", ".codex", {"config.toml": CODEX})
    desk.add("gemini-cli", ".gemini", {"agents/far.md": REMOTE_AGENT})
    desk.patch("mcp-servers", "db", args=["--pass", "hunter2-typed"])

    answers = [signed_in.get(url) for url in ("/configs/", "/search/?q=db-mcp", "/admin/mcp/mcpserver/")]
    for entry in Entry.objects.all():
        answers += [signed_in.get(entry.url(page)) for page in ("entry", "history", "delete")]
        answers.append(signed_in.get(f"{entry.get_absolute_url()}?restore=1"))
    for api in (desk.api, Api(reviewer)):
        answers += [
            api.call("GET", "/configs"),
            api.call("GET", f"/mcp-servers/{desk.get('mcp-servers', 'db')['id']}/revisions"),
        ]
        answers += [
            desk.preview("mcp-servers", "db", api, **body) for body in ({"fields": {"cwd": "/"}}, {"restore": 1})
        ]
        answers.append(desk.preview("agents", "far", api, delete=True))

    assert {answer.status_code for answer in answers} == {200}
    assert [answer.request["PATH_INFO"] for answer in answers if b"hunter2" in answer.content] == []


def test_swapping_two_masks_in_a_url_leaves_each_secret_with_its_name(desk):
    codex = desk.add("codex", ".codex", {"config.toml": CODEX})
    assert desk.get("mcp-servers", "web")["fields"]["url"] == "https://h/mcp?api_key=[masked]&team=shop&token=[masked]"

    desk.patch("mcp-servers", "web", url="https://h/mcp?token=[masked]&api_key=[masked]")

    assert '"https://h/mcp?token=hunter2-two&api_key=hunter2-one"' in (codex.root / "config.toml").read_text()


def test_what_an_earlier_release_stored_in_clear_is_masked_on_upgrade(desk):
    desk.add("codex", ".codex", {"config.toml": CODEX})
    for model in (Entry, Revision):
        model.objects.update(fields_json=json.dumps({"command": "x", "args": ["--db-pass", "hunter2"]}))

    Remasking.objects.all().delete()
    remask_if_needed()

    stored = {row.fields_json for model in (Entry, Revision) for row in model.objects.all()}
    assert stored == {'{"command": "x", "args": ["--db-pass", "[masked]"]}'}


def test_a_value_that_is_no_longer_masked_makes_no_revision_and_can_be_edited(desk, editor):
    codex = desk.add("codex", ".codex", {"config.toml": CODEX})
    older = json.dumps({"url": "https://h/mcp?api_key=[masked]&team=[masked]&token=[masked]"})
    for model in (Entry, Revision):
        model.objects.filter(name="web").update(fields_json=older)
    (codex.root / "config.toml").write_text(CODEX + "\n")
    sync_configs(codex)

    form = editor("web")
    form.write(url=form.data["key.url"][0].replace("shop", "lab"))

    assert (codex.root / "config.toml").read_text() == CODEX.replace("shop", "lab") + "\n"
    assert Revision.objects.get(name="web", number=1).fields["url"].count("[masked]") == 2


def test_renaming_and_removing_rows_keeps_each_secret_in_its_row(desk, editor):
    servers = {"s": {"command": "c", "env": {"A": "one", "B": "two", "C": "three"}}}
    project = desk.add("project", "shop", {".mcp.json": {"mcpServers": servers}})
    form = editor("s")
    form.data["key.env.was"] = ["B", "C", ""]

    form.write(env=["C", "[masked]", "D", "[masked]", "", ""])

    assert json.loads((project.root / ".mcp.json").read_text())["mcpServers"]["s"]["env"] == {"C": "two", "D": "three"}


def test_a_viewer_finds_no_secret_of_a_servers_arguments_anywhere(desk, client, viewer):
    arguments = ["-c", "export DB=hunter2 && run --header 'X-Team: hunter2'", "--config", '{"env":{"DB":"hunter2"}}']
    desk.add("project", "shop", {".mcp.json": {"mcpServers": {"db": {"command": "bash", "args": arguments}}}})
    shown = desk.get("mcp-servers", "db")["fields"]["args"]
    desk.patch("mcp-servers", "db", args=["-l", *shown])
    entry = Entry.objects.get()
    client.force_login(viewer)

    routes = [f"/api/v1/mcp-servers/{entry.pk}{end}" for end in ("", "/revisions", "/compare?older=1&newer=2")]
    answers = [client.get(route) for route in (*routes, *map(entry.url, ("entry", "history", "delete")))]
    answers.append(desk.preview("mcp-servers", "db", api=Api(viewer), fields={"args": shown}))

    assert {(answer.status_code, "hunter2" in answer.text) for answer in answers} == {(200, False)}
    assert (desk.folder / "shop/.mcp.json").read_text().count("hunter2") == 3
