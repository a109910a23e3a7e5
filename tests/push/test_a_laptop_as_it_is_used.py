"""A laptop and a server that are separate installations."""

import json
import os
import shlex
import shutil
import stat
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import httpx
import pytest
import zstandard

from tests.formats.claude_code.writer import Transcript
from tests.support.desk import SCRIPT, eventually
from tests.support.stores import append


@contextmanager
def recording(url):
    """Stand before a server, and keep all that is sent to it."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(f"{self.path} {self.headers} {zstandard.decompress(body).decode() if body else ''}")
            answer = httpx.request(
                self.command, url + self.path, headers=dict(self.headers), content=body, trust_env=False
            )
            self.send_response(answer.status_code)
            self.end_headers()
            self.wfile.write(answer.content)

        do_GET = do_PUT = do_POST = do_DELETE = relay

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as front:
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{front.server_address[1]}", requests
        front.shutdown()


class Team:
    def __init__(self, site):
        self.server = site.serve("--no-discover")
        site.run("user", "add", "dev", "--role", "reviewer")
        self.lead, self.dev = site.client(self.server), site.client(self.server, "dev")

    def link(self):
        return self.dev.post("/machines/links").json()["link"]

    def sessions(self):
        return {session["title"]: session for session in self.lead.get("/sessions").json()["items"]}


@pytest.fixture
def team(new_desk):
    return Team(new_desk())


def test_one_command_takes_a_new_laptop_to_its_sessions_and_nothing_private_leaves(new_desk, postgres):
    team, laptop = Team(new_desk(TRACEDESK_DATABASE_URL=postgres.new_database())), new_desk()
    store, shop, diary = (laptop.home / name for name in (".claude", "shop", "hush-diary"))
    append(shop / "CLAUDE.md", "Run the tests")
    append(diary / "CLAUDE.md", "hush")
    append(store / "CLAUDE.md", "hush: my own rules")
    Transcript(store, str(uuid4()), cwd=str(shop)).prompt("Fix the cart").reply("Done")
    Transcript(store, "hush-id", cwd=str(diary)).prompt("hush").reply("hush")

    with recording(team.server.url) as (url, requests):
        link = team.link().replace(team.server.url, url)
        joined = laptop.run("join", link, "--share", shop, "--no-service")

        assert list(team.sessions()) == ["Fix the cart"]
        assert [each["fields"] for each in team.lead.get("/instructions").json()["items"]] == [
            {"body": "Run the tests"}
        ]
        assert f"Joined {url} as dev" in joined.stdout
        assert "has been used" in new_desk().run("join", link, "--share-all", status=1).stderr

        token = json.loads((laptop.data / "joined.json").read_text())["token"]
        assert stat.S_IMODE((laptop.data / "joined.json").stat().st_mode) == 0o600
        assert team.lead.get("/sessions", headers={"Authorization": f"Bearer {token}"}).status_code == 403

        Transcript(store, "later", cwd=str(shop)).prompt("And the tax")
        Transcript(store, "hush-later", cwd=str(laptop.home / "hush-new")).prompt("hush")
        assert "would send 1 session" in laptop.run("status").stdout
        laptop.run("push")
        assert sorted(team.sessions()) == ["And the tax", "Fix the cart"]

        laptop.run("unshare", shop)
        assert (team.sessions(), team.lead.get("/instructions").json()["items"]) == ({}, [])
        laptop.run("share", shop)
        laptop.run("leave")
        assert len(team.sessions()) == 2
        assert [machine["revoked"] for machine in team.dev.get("/machines").json()["items"]] == [True]
        assert "has not joined" in laptop.run("push", status=1).stderr

    assert "Fix the cart" in str(requests)
    assert "hush" not in str(requests)


def test_join_lists_the_projects_and_asks(team, new_desk):
    laptop = new_desk()
    for hours, name in enumerate(("diary", "blog", "shop")):
        transcript = Transcript(laptop.home / ".claude", name, cwd=f"/home/dev/{name}")
        transcript.line("user", 3600 * hours + 1, message={"role": "user", "content": f"Work on the {name}"}).reply(
            "Ok"
        )
    command = [sys.executable, SCRIPT, "join", team.link(), "--no-service"]

    done = subprocess.run(command, env=laptop.env, input="9\n1 2t\nn\n", capture_output=True, text=True, check=True)

    assert "3 diary 1 session Private /home/dev/diary" in " ".join(done.stderr.split())
    assert "“9” is not one of those" in done.stderr
    assert list(team.sessions()) == ["Work on the shop"]
    assert team.lead.get("/usage").json()["totals"]["tokens"]["output"] == 10


def test_a_laptop_that_is_restored_from_an_older_backup_takes_nothing_away(team, new_desk, tmp_path):
    laptop = new_desk()
    transcript = (
        Transcript(laptop.home / ".claude").prompt("Turn 0").call("Bash", {"command": "make"}, None, call_id="c")
    )
    laptop.run("join", team.link(), "--share-all", "--no-service")
    backup = shutil.copytree(laptop.home.parent, tmp_path / "backup")
    last_uuid = transcript.last_uuid
    transcript.result("c", "built")
    for number in range(1, 10):
        transcript.prompt(f"Turn {number}").reply("Ok")
    laptop.run("push")
    for folder in (laptop.home, laptop.data):
        shutil.rmtree(folder)
        shutil.copytree(backup / folder.name, folder)

    def figures():
        laptop.run("push")
        [session] = team.sessions().values()
        steps = team.lead.get(f"/sessions/{session['id']}/steps").json()["items"]
        return session["prompts"], session["tokens"]["output"], steps[1]["output"]

    assert figures() == (10, 50, "built")
    transcript.last_uuid = last_uuid
    for number in (1, 2):
        transcript.prompt("After the restore").reply("Ok")
        assert figures() == (10 + number, 50 + 5 * number, "built")


def test_a_purge_on_the_laptop_is_one_on_the_server(team, new_desk):
    laptop = new_desk(TRACEDESK_TOKEN=team.dev.headers["Authorization"].split()[1])
    for name in ("one", "two"):
        Transcript(laptop.home / ".claude", name).prompt(f"Session {name}")

    assert "Found the Claude Code store" in laptop.run("push", team.server.url, "--share-all").stderr
    own = laptop.client(laptop.serve("--no-sync"))
    [first] = [each for each in own.get("/sessions").json()["items"] if each["native_id"] == "one"]

    own.post(f"/sessions/{first['id']}/purge")
    assert "purged 1 session there too" in laptop.run("push", team.server.url).stdout
    assert (list(team.sessions()), team.dev.get("/search?q=one").json()["items"]) == (["Session two"], [])

    own.post(f"/sources/{first['source_id']}/purge")
    laptop.run("push", team.server.url)
    assert (team.sessions(), team.dev.get("/sources").json()["items"]) == ({}, [])

    laptop.run("import", laptop.home / ".claude")
    laptop.run("push", team.server.url)
    assert list(team.sessions()) == ["Session two"]


def test_the_installed_service_keeps_pushing_until_the_machine_leaves(team, new_desk, tmp_path):
    calls = tmp_path / "calls"
    append(tmp_path / "bin/systemctl", f'#!/bin/sh\necho "$@" >> {calls}\n')
    (tmp_path / "bin/systemctl").chmod(0o755)
    laptop = new_desk(PATH=f"{tmp_path / 'bin'}:{os.environ['PATH']}", HTTPS_PROXY="http://me:hunter2@127.0.0.1:9")
    transcript = Transcript(laptop.home / ".claude").prompt("Fix the cart")
    unit = laptop.home / ".config/systemd/user/tracedesk.service"

    laptop.run("join", team.link(), "--share-all")
    assert "--user enable --now tracedesk.service" in calls.read_text()
    assert ("hunter2" in unit.read_text(), "hunter2" in (laptop.data / "service.json").read_text()) == (False, True)

    [start] = [line.removeprefix("ExecStart=") for line in unit.read_text().splitlines() if "ExecStart" in line]
    laptop.processes.append(service := subprocess.Popen(shlex.split(start), env={"HOME": str(laptop.home)}))
    transcript.prompt("More")
    eventually(lambda: team.sessions()["Fix the cart"]["prompts"] == 2)

    laptop.run("leave", "--withdraw")
    assert (service.wait(), unit.exists(), team.sessions()) == (0, False, {})
    assert "--user disable --now tracedesk.service" in calls.read_text()
