"""`make dev`, in a copy of the checkout that the test can edit."""

import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.formats.claude_code.writer import Transcript
from tests.support.desk import eventually

ROOT = Path(__file__).parents[2]
DEV = [sys.executable, "-m", "config.dev"]
BROKEN_ROUTE = "\nurlpatterns.insert(0, path('broken/', lambda request: int('a quoted transcript')))\n"


@pytest.mark.parametrize(
    ("arguments", "variables", "named"),
    [
        (["--host", "0.0.0.0"], {}, "--host"),
        (["--ho=::"], {}, "--host"),
        ([], {"TRACEDESK_URL": "https://tracedesk.example.com"}, "TRACEDESK_URL"),
        ([], {"TRACEDESK_PROXIES": "127.0.0.1"}, "TRACEDESK_PROXIES"),
    ],
)
def test_it_refuses_to_be_public(new_desk, arguments, variables, named):
    env = new_desk(**variables).env
    done = subprocess.run([*DEV, *arguments], env=env, cwd=ROOT, capture_output=True, text=True, timeout=60)

    assert (done.returncode, done.stderr.startswith(f"tracedesk: {named}: ")) == (1, True)


def test_no_variable_or_option_switches_it_on_in_the_command(new_desk):
    desk = new_desk(DJANGO_SETTINGS_MODULE="config.dev.settings", DEBUG="1")
    show = "import logging; from django.conf import settings as s; logging.error(ValueError('words')); print(s.DEBUG)"

    done = desk.run("shell", "--no-imports", "-c", show)
    with_option = desk.run("shell", "--no-imports", "--settings", "config.dev.settings", "-c", show)

    for each in (done, with_option):
        assert (each.stdout, "ValueError" in each.stderr, "words" in each.stderr) == ("False\n", True, False)


@pytest.fixture
def checkout(tmp_path):
    for name in ("apps", "config", "static", "templates"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name)
    return tmp_path / "checkout"


@pytest.fixture
def log(checkout, new_desk, store):
    """Of a running development server."""
    env = new_desk().env
    del env["TRACEDESK_HOME"]
    Transcript(store).prompt("Pelican plans")
    path = checkout / "log"
    with path.open("w") as output:
        server = subprocess.Popen([*DEV, "--port", "0", store], env=env, cwd=checkout, stdout=output, stderr=output)
    yield path
    server.terminate()
    server.wait()


def test_edits_show_at_once_and_errors_are_whole(checkout, log):
    def signed_in(starts):
        eventually(lambda: log.read_text().count("one-time link: ") == starts)
        link = log.read_text().rpartition("one-time link: ")[2].split()[0]
        client = httpx.Client(base_url=httpx.URL(link).copy_with(path="/"), trust_env=False, timeout=60)
        client.get(link)
        client.post(link, headers={"X-CSRFToken": client.cookies["tracedesk_csrf"]})
        return client

    client = signed_in(1)
    eventually(lambda: "Pelican plans" in client.get("/").text)
    assert (checkout / ".venv/dev-data/tracedesk.sqlite3").exists()
    for name, route in (("templates/source_pages/_sources.html", "/sources/"), ("static/css/sources.css", None)):
        route = route or f"/{name}"
        client.get(route).raise_for_status()
        (checkout / name).write_text("freshly edited")
        assert "freshly edited" in client.get(route).text
    assert "sources.css?v=" not in client.get("/sources/").text
    for headers in ({"Host": "elsewhere.test"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert client.get("/", headers=headers).text == "The development server answers this machine only."

    with (checkout / "config/urls.py").open("a") as urls:
        urls.write(BROKEN_ROUTE)
    page = signed_in(2).get("/broken/")

    assert (page.status_code, "Traceback" in page.text, "Content-Security-Policy" in page.headers) == (500, True, False)
    assert "with base 10: 'a quoted transcript'" in log.read_text()
