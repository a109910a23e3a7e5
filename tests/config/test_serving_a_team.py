import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import psycopg
import pytest

from apps.sync.reading import MIN_UNITS_FOR_WORKERS
from tests.formats.claude_code.writer import Transcript
from tests.support.desk import eventually, spawned
from tests.support.postgres import running_server
from tests.support.receiver import receiving

HASTY = Path(__file__).with_name("hasty.py")
PUBLIC = "https://tracedesk.example.com"
LEFT_UNSENT = "Webhook.objects.create(url={url!r}); Delivery.objects.create(event='test', actor=User.objects.get())"
OUTSIDE_SERVER = """
import runpy, sys, wsgiref.util
sys.modules.update(jwt=None, requests=None, cryptography=None, psycopg=None)
application = runpy.run_path(sys.argv[1])["application"]
request = {"PATH_INFO": "/sign-in/"}
wsgiref.util.setup_testing_defaults(request)
application(request, lambda status, headers: print(status))
"""


def test_an_https_address_sets_up_everything_and_the_health_check_stays_plain(new_desk):
    desk = new_desk(TRACEDESK_URL=PUBLIC, TRACEDESK_LOG_FORMAT="json", TRACEDESK_LOG_LEVEL="info")
    assert desk.run("check", "--deploy").stdout == "System check identified no issues (2 silenced).\n"
    assert "security.W" not in desk.run("doctor").stdout
    server = desk.serve()

    host = {"Host": "tracedesk.example.com"}
    with httpx.Client(base_url=server.url, headers=host, trust_env=False, timeout=120) as proxy:
        page = proxy.get("/sign-in/", headers={"X-Forwarded-Proto": "https"})
        assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert "Secure" in page.headers["Set-Cookie"]
        assert proxy.get("/usage/", headers={"X-Forwarded-Proto": "http"}).headers["Location"] == f"{PUBLIC}/usage/"
        assert proxy.get("/sign-in/", headers={"Host": "elsewhere.test"}).status_code == 400
        assert proxy.get("/healthz", headers={"Host": "container:8420"}).json() == {"status": "ok"}

    server.terminate()
    assert server.wait() == 0
    messages = [json.loads(line)["message"] for line in server.log.read_text().splitlines()]
    assert "For a one-time sign-in link, run: tracedesk user link admin" in messages


def test_another_wsgi_server_needs_no_setup_and_no_extra(new_desk):
    desk, entry = new_desk(), Path(__file__).parents[2] / "config" / "wsgi.py"
    done = subprocess.run(
        [sys.executable, "-c", OUTSIDE_SERVER, entry], env=desk.env, cwd=desk.home, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("200 OK\n", "")


def test_another_wsgi_server_runs_jobs_from_its_first_request(new_desk):
    desk, entry = new_desk(), Path(__file__).parents[2] / "config" / "wsgi.py"
    with receiving() as chat:
        desk.run("user", "add", "admin", "--role", "admin")
        desk.run("shell", "-c", LEFT_UNSENT.format(url=chat.url))
        waits = OUTSIDE_SERVER + "sys.stdin.read()"
        with subprocess.Popen([sys.executable, "-c", waits, entry], env=desk.env, cwd=desk.home, stdin=subprocess.PIPE):
            eventually(lambda: chat.texts)


def test_sigterm_during_an_import_stops_cleanly_and_the_next_run_finishes_it(new_desk, store):
    count = MIN_UNITS_FOR_WORKERS * 2
    for number in range(count):
        Transcript(store, f"s{number}").prompt("Hello").reply("Hi")
    desk = new_desk(spawned)
    server = desk.serve(store)
    eventually((desk.data / "spool").exists if os.cpu_count() > 1 else lambda: True)

    server.send_signal(signal.SIGTERM)

    assert server.wait() == 0
    assert len(server.log.read_text().splitlines()) == 3, server.log.read_text()
    assert list(desk.data.glob("spool/*")) == []
    assert f": {count} sessions" in desk.run("import", store).stdout


def test_two_servers_start_at_once_on_one_postgresql_and_outlive_its_restart(postgres, new_desk, store):
    transcript = Transcript(store).prompt("Before")
    with running_server() as database:
        url = database.new_database()
        desks = [new_desk(TRACEDESK_DATABASE_URL=url) for _ in range(2)]
        with ThreadPoolExecutor() as pool:
            servers = list(pool.map(lambda desk: desk.serve(store, script=HASTY), desks))
        clients = [desk.client(server) for desk, server in zip(desks, servers, strict=True)]

        def prompts():
            return [[each["prompts"] for each in client.get("/sessions").json()["items"]] for client in clients]

        eventually(lambda: prompts() == [[1], [1]])
        with psycopg.connect(url) as connection:
            assert connection.execute("SELECT username FROM accounts_user").fetchall() == [("admin",)]

        database.control("stop")
        transcript.prompt("Meanwhile")
        away = clients[0].get("/sessions")
        assert (away.status_code, "does not answer" in away.json()["detail"]) == (503, True)
        assert clients[0].get(f"{servers[0].url}/healthz").status_code == 503
        page = clients[0].get(f"{servers[0].url}/", headers={"Cookie": "tracedesk_session=" + "x" * 32})
        assert (page.status_code, "does not answer" in page.text) == (503, True)
        refused = desks[0].run("sync", status=1).stderr
        assert (refused.startswith("tracedesk: The database cannot be used"), refused.count("\n")) == (True, 1)
        eventually(lambda: all("will be tried again" in server.log.read_text() for server in servers))

        database.control("start")
        eventually(lambda: prompts() == [[2], [2]])
        assert {client.get("/me").status_code for client in clients for _ in range(10)} == {200}


@pytest.mark.parametrize(("asked", "expected"), [("subdomains", "True False"), ("preload", "True True")])
def test_hsts_reaches_beyond_the_host_only_when_asked(new_desk, asked, expected):
    show = "from django.conf import settings as s; print(s.SECURE_HSTS_INCLUDE_SUBDOMAINS, s.SECURE_HSTS_PRELOAD)"

    done = new_desk(TRACEDESK_URL=PUBLIC, TRACEDESK_HSTS=asked).run("shell", "--no-imports", "-c", show)

    assert done.stdout.strip() == expected
