import re
import stat

import httpx
from django.core.management import call_command

from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.support.desk import eventually, spawned


def test_import_lists_damage_and_still_succeeds(new_desk, sample):
    store = sample("claude-code/traps")

    done = new_desk(spawned).run("import", store / "projects")

    assert (
        done.stdout
        == f"Claude Code store at {store}: 11 sessions, 2 problems\n  Everyone with an account here can read it.\n"
    )
    assert len(re.findall(r"warning: projects/\S+ line \d+: not valid JSON", done.stderr)) == 2


def test_a_failure_is_one_line_and_exit_status_1(new_desk, tmp_path):
    desk = new_desk()
    Transcript(tmp_path / "claude").prompt("Hello")
    failures = {
        "No store was found": desk.run("import", desk.home, status=1),
        "is not a folder": desk.run("import", desk.home / "missing", status=1),
        "Nobody is called 'zed'": desk.run("token", "create", "zed", status=1),
        "Nobody is called 'yan'": desk.run("import", tmp_path / "claude", "--owner", "yan", status=1),
        "TRACEDESK_URL": new_desk(TRACEDESK_URL="example.com").run("sync", status=1),
    }

    for expected, done in failures.items():
        assert (expected in done.stderr, done.stderr.count("\n"), done.stdout) == (True, 1, ""), done.stderr


def test_the_first_run_finds_stores_and_prints_a_link_that_works_once(new_desk):
    desk = new_desk(spawned)
    Transcript(desk.home / ".claude").prompt("Hello from home")

    server = desk.serve()

    link = re.search(r"http://\S+/sign-in/\S+", server.log.read_text())[0]
    with httpx.Client(base_url=server.url, trust_env=False) as browser:
        assert browser.get(link).status_code == 302
        [source] = browser.get("/api/v1/sources").json()["items"]
    assert (source["kind"], source["owner"], source["visibility"]) == ("claude-code", "admin", "private")
    assert httpx.get(link, trust_env=False).status_code == 403
    assert stat.S_IMODE(desk.data.stat().st_mode) == 0o700

    busy = desk.run("serve", "--port", server.url.rpartition(":")[2], status=1)
    assert "Try another --host or --port" in busy.stderr
    server.terminate()
    assert server.wait() == 0
    again = desk.serve()
    assert eventually(lambda: "/sign-in/" in again.log.read_text())  # There is still no password.


def test_a_private_source_with_no_owner_named_goes_to_the_first_admin(store, admin):
    Transcript(store).prompt("Hello")

    call_command("import", store, "--visibility", "private")

    assert Source.objects.values_list("owner", "visibility").get() == (admin.pk, "private")


def test_serve_keeps_a_folder_from_colleagues_and_does_not_bring_it_back_once_purged(new_desk, sample):
    desk = new_desk()
    store = sample("arc-llama/typical")
    desk.run("user", "add", "colleague", "--role", "reviewer")

    server = desk.serve(store)

    assert f"Found the arc-llama store at {store}. Only admin can read it." in server.log.read_text()
    desk.client(server).post("/sources/1/purge").raise_for_status()
    server.terminate()
    again = desk.serve(store)
    assert "was purged, so it was left out" in again.log.read_text()
    assert desk.client(again).get("/sources").json()["items"] == []
