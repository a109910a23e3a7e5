import json
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from apps.repositories.adding import add_repository
from apps.sync.run import run_jobs_after_sync, sync_source
from tests.formats.claude_code.writer import Transcript
from tests.overview.conftest import MONDAY, WEEK, commits, force_pushes, spends
from tests.support import git
from tests.support.api import Api
from tests.support.pages import words_of


def printed(*arguments):
    output = StringIO()
    call_command("overview", *arguments, stdout=output)
    return output.getvalue()


def test_it_counts_what_shipped_and_what_it_cost_in_these_days_alone(team, api):
    spends(commits(team.session("Before", -1), "aaaaaa1", "Old work"), 100_000)
    talk = commits(team.session("Round totals", 0), "bbbbbb2", "Round once")
    talk.call("Bash", {"command": "gh pr create --title Rounding"}, "https://github.com/acme/shop/pull/7")
    spends(talk, 200_000)
    commits(team.session("Docs", 6, project="manual"), "cccccc3", "Explain rounding")
    commits(team.session("After", 7), "dddddd4", "New work")
    team.sync()

    week = api.get("/overview", **WEEK)

    assert (week["totals"]["sessions"], week["totals_before"]["sessions"]) == (2, 1)
    assert (week["commits"], week["pull_requests"]) == (2, 1)
    assert week["totals"]["cost_microdollars"] == api.get("/usage", **WEEK)["totals"]["estimated_cost_microdollars"]
    assert week["summary"] == (
        "2 sessions led to 2 commits and 1 pull request. The cost was ~$3.00, against ~$1.50 the week before. "
        "That is too few sessions to show a pattern."
    )
    manual = api.get("/overview", project="manual", **WEEK)
    assert (manual["totals"]["sessions"], manual["commits"], manual["pull_requests"]) == (1, 1, 0)


def test_a_commit_counts_once_whether_it_was_printed_or_made_by_hand(team, api, admin, tmp_path):
    clone = git.Clone(tmp_path / "shop")
    talk = Transcript(tmp_path / "ana", cwd=str(clone.folder), start=MONDAY).prompt("Add two modules")
    git.commits(git.writes(talk, "a.py", git.code("a")), clone, "Add a", {"a.py": git.code("a")})
    git.writes(talk, "b.py", git.code("b"))
    clone.commit("Add b", {"b.py": git.code("b")}, at=talk.now + timedelta(minutes=1))
    team.sync()
    sync_source(add_repository(str(clone.folder), by=admin).source)
    run_jobs_after_sync()

    assert api.get("/overview", **WEEK)["commits"] == 2


def test_the_days_are_those_of_the_time_zone(team, api):
    team.session("Late on Sunday", 6.6).reply("Done.")
    team.sync()

    assert api.get("/overview", **WEEK)["totals"]["sessions"] == 1
    assert api.get("/overview", tz="Asia/Tokyo", **WEEK)["totals"]["sessions"] == 0


def test_by_default_it_covers_the_last_seven_days(api):
    today = timezone.localdate()
    week = api.get("/overview")
    assert (week["first_day"], week["last_day"]) == (str(today - timedelta(days=6)), str(today))


def test_with_nothing_it_invents_nothing(api, signed_in):
    week = api.get("/overview")
    assert (week["sessions"], week["findings"], week["config_changes"]) == ([], [], [])
    assert week["totals"]["cost_microdollars"] is None
    assert "No sessions yet" in signed_in.get("/overview/").text


def test_an_empty_week_leads_to_the_last_that_had_sessions(team, api, signed_in):
    team.session("Long ago", -20).reply("Done.")
    team.session("Later", 30).reply("Done.")
    team.sync()

    assert api.get("/overview", **WEEK)["last_day_with_sessions"] == "2026-08-18"
    assert 'href="?from=2026-08-12&amp;to=2026-08-18"' in signed_in.get("/overview/", WEEK).text
    assert "pass --to 2026-08-18" in printed("--to", WEEK["to"])


@pytest.mark.parametrize("days", [("1970-01-01", "9998-12-31"), ("1970-01-01", "1970-01-01"), ("9998-12-31",) * 2])
def test_the_furthest_days_can_be_asked_for(days, team, signed_in):
    spends(team.session("One"), 10)
    team.sync()
    assert signed_in.get("/overview/", {"from": days[0], "to": days[1], "tz": "Asia/Tokyo"}).status_code == 200


@pytest.mark.parametrize("query", [{"from": "soon"}, {"from": "2026-09-08", "to": "2026-09-07"}, {"tz": "Mars"}])
def test_bad_days_are_refused(query, api, signed_in):
    assert api.call("GET", "/overview", **query).status_code == 422
    assert signed_in.get("/overview/", query).status_code == 422


@pytest.mark.parametrize(("visibility", "is_counted"), [("totals", True), ("private", False)])
def test_what_the_reader_may_not_read_gives_at_most_its_cost(visibility, is_counted, team, api, signed_in, reviewer):
    spends(force_pushes(commits(team.session("The merger"), "aaaaaa1", "Merge the firms")), 100_000)
    team.sync(owner=reviewer, visibility=visibility)

    week = api.get("/overview", **WEEK)

    assert (week["sessions"], week["findings"], week["commits"], week["totals"]["sessions"]) == ([], [], 0, 0)
    assert (week["totals"]["cost_microdollars"] is not None) == is_counted
    assert week["last_day_with_sessions"] is None
    assert api.get("/overview", project="shop", **WEEK)["totals"]["cost_microdollars"] is None
    assert "merge" not in words_of(signed_in.get("/overview/", WEEK).text).lower()
    assert [each["title"] for each in Api(reviewer).get("/overview", **WEEK)["sessions"]] == ["The merger"]
    assert "The merger" in printed("--to", WEEK["to"], "--as", "reviewer")
    assert "The merger" not in printed("--to", WEEK["to"])


def test_the_command_prints_what_the_api_answers(team, api):
    force_pushes(commits(team.session("Release"), "aaaaaa1", "Raise the version"))
    team.sync()

    assert json.loads(printed("--to", WEEK["to"], "--json")) == api.get("/overview", **WEEK)
    lines = printed("--to", WEEK["to"]).splitlines()
    assert lines[0] == "7 Sep to 13 Sep 2026"
    assert {"Findings", "Sessions to read", "Shipped"} <= set(lines)


def test_more_sessions_take_no_more_queries(team, signed_in, same_query_count):
    def add(numbers):
        for number in numbers:
            force_pushes(commits(team.session(f"Work {number}"), f"aaaaaa{number}", f"Commit {number}"))

    add([1])
    source = team.sync()

    def add_more():
        add(range(2, 8))
        sync_source(source)
        run_jobs_after_sync()

    same_query_count(lambda: signed_in.get("/overview/", WEEK), add_more)
