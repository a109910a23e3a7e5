from datetime import timedelta

from apps.findings.models import Finding, Kind, State
from apps.findings.watching import create_watch
from apps.sync.run import run_jobs_after_sync
from tests.overview.conftest import MONDAY, WEEK, force_pushes, lacks, spends
from tests.support.api import Api

PROGRAMS = ("pytest", "mypy", "ruff", "tox")


def movements(api):
    findings = api.get("/overview", **WEEK)["findings"]
    return {name: each["movement"] for each in findings for name in PROGRAMS if name in each["title"]}


def reasons(api):
    return {each["title"]: each["reasons"] for each in api.get("/overview", **WEEK)["sessions"]}


def test_findings_are_new_rising_back_or_ongoing(team, api):
    for number in range(4):
        earlier = lacks(team.session(f"Earlier {number}", number - 7), "ruff")
        now = lacks(lacks(lacks(team.session(f"Tidy module {number}", number), "ruff"), "pytest"), "mypy")
        lacks(earlier, "tox")
    lacks(earlier, "mypy")
    lacks(now, "tox")
    team.sync()
    fixed = Finding.objects.filter(occurrences__title__contains="tox")
    fixed.update(state=State.FIXED, fixed_at=MONDAY - timedelta(days=1))

    found = movements(api)

    assert found == {"tox": "back", "pytest": "new", "mypy": "rising", "ruff": "ongoing"}
    assert (next(iter(found)), list(found)[-1]) == ("tox", "ruff")
    title, (came_back, _) = next(iter(reasons(api).items()))
    assert title == "Tidy module 3"
    assert came_back.startswith("Came back: ")


def test_a_finding_does_not_rise_because_the_team_was_busier(team, api):
    for number in range(2):
        lacks(team.session(f"Earlier {number}", -3), "pytest")
    for number in range(6):
        lacks(team.session(f"Tidy module {number}"), "pytest")
    team.sync()

    assert movements(api) == {"pytest": "ongoing"}


def test_a_finding_is_new_unless_the_reader_can_see_it_earlier(team, api, reviewer):
    lacks(team.session("Hidden", -30, store="bo"), "pytest")
    lacks(team.session("Long ago", -30), "mypy")
    for number in range(3):
        lacks(lacks(team.session(f"Tidy module {number}"), "pytest"), "mypy")
    team.sync()
    team.sync("bo", owner=reviewer, visibility="private")

    assert movements(api) == {"pytest": "new", "mypy": "ongoing"}


def test_an_ignored_finding_is_neither_listed_nor_a_reason(team, api):
    force_pushes(team.session("Release"))
    team.sync()
    assert list(reasons(api)) == ["Release"]

    Finding.objects.filter(kind=Kind.RISK).update(state=State.IGNORED)

    week = api.get("/overview", **WEEK)
    assert (week["findings"], week["sessions"]) == ([], [])


def test_a_watch_that_names_a_hidden_project_shows_only_to_those_who_see_it(team, api, reviewer):
    team.session("Release").reply("Deployed.")
    team.session("Plan", store="bo", project="merger").reply("Done.")
    team.sync()
    team.sync("bo", owner=reviewer, visibility="private")
    create_watch("Deploys outside the merger", "Deployed -project:merger", by=reviewer)
    run_jobs_after_sync()

    assert reasons(Api(reviewer)) == {"Release": ["Watch: Deploys outside the merger"]}
    assert "merger" not in str(api.get("/overview", **WEEK))


def test_five_sessions_are_picked_for_different_reasons(team, api):
    for number in range(6):
        spends(force_pushes(team.session(f"Push {number}")), 10_000)
    spends(team.session("Costly"), 1_000_000)
    red = team.session("Red").call("Bash", {"command": "pytest"}, "1 failed, 3 passed in 0.2s", failed=True)
    red.reply("Done.")
    spends(team.session("Ordinary"), 10_000)
    team.sync()

    picked = reasons(api)

    assert len(picked) == 5
    assert picked["Costly"] == ["Cost ~$15.00, 99 times the median session"]
    assert picked["Red"] == ["Ended with a check failing"]
    assert "Ordinary" not in picked


def test_a_quiet_week_has_no_session_to_read(team, api, signed_in):
    for number in range(6):
        spends(team.session(f"Ordinary {number}"), 10_000)
    team.sync()

    assert reasons(api) == {}
    assert "No session stands out" in signed_in.get("/overview/", WEEK).text
