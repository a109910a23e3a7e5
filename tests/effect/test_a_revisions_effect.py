import json
import os
import re
from datetime import datetime, timedelta
from html import unescape
from urllib.parse import parse_qsl

import pytest

from apps.configs.models import Entry
from apps.reviews.models import Queue, State
from apps.reviews.queues import create_queue
from apps.reviews.scoring import save_review
from apps.sessions.models import Session
from apps.stores.discovery import Store
from apps.sync.adding import add_source
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import START, Transcript
from tests.support.api import Api
from tests.support.browser import assert_accessible

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
CHANGED = START + 2 * DAY
SKILL = "---\nname: notes\ndescription: {}\n---\n"


class Team:
    """A store whose instructions were edited on disk at `CHANGED`."""

    def __init__(self, root, owner):
        self.root, self.count = root, 0
        root.mkdir()
        self.source = add_source(Store("claude-code", root), owner=owner)
        self.write("CLAUDE.md", "Be brief.\n", START - DAY)
        self.write("CLAUDE.md", "Be brief. Read the error first.\n", CHANGED)
        self.entry = Entry.objects.get()
        self.page, self.route = f"/configs/{self.entry.pk}/effect/", f"/configs/{self.entry.pk}/effect"

    def write(self, path, text, at):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)
        os.utime(self.root / path, (at.timestamp(), at.timestamp()))
        sync_source(self.source)

    def work(self, count, start, failures=0, tool="Bash", arguments=None, **options):
        for number in range(count):
            self.count += 1
            transcript = Transcript(self.root, f"s{self.count}", start=start + number * HOUR, **options).prompt("Fix")
            for call in range(4):
                transcript.call(tool, arguments or {"command": "make"}, failed=call < failures)
        sync_source(self.source)


@pytest.fixture
def team(store, admin):
    return Team(store, admin)


@pytest.fixture
def improved(team):
    team.work(12, START, failures=2)
    team.work(10, CHANGED)
    return team


def measures(effect):
    return {each["label"]: each for each in effect["measures"]}


def listed(api, query):
    return api.items("/sessions", **dict(parse_qsl(query)))


def score(queue, reviewer):
    for item in queue.items.select_related("session"):
        done, checked = (question.key for question in queue.rubric.questions)
        answers = {done: "Yes" if item.session.started_at >= CHANGED else "No", checked: "Not applicable"}
        save_review(item, by=reviewer, state=State.SUBMITTED, answers=answers)


def test_an_outside_edit_is_compared_with_the_revision_before(improved, api):
    effect = api.get(improved.route)

    assert effect["answer"] == "After revision 2, the failed-call rate fell from 50.0% to 0.0%."
    assert [(effect[side]["revision"], effect[side]["sessions"]) for side in ("before", "after")] == [(1, 12), (2, 10)]
    assert [each["outcome"] for each in effect["measures"]] == ["lower", "no_clear_change", "no_clear_change"]
    assert measures(effect)["Median cost"]["after"]["value"] == Session.objects.last().total_cost_microdollars
    assert api.get(improved.route) == effect


def test_a_session_belongs_to_the_revision_under_which_it_started(team, api):
    team.work(1, START - 2 * DAY)
    team.work(1, CHANGED - timedelta(seconds=2))
    team.work(2, CHANGED)
    team.write("CLAUDE.md", "Third.\n", CHANGED + DAY)
    team.work(3, CHANGED + DAY)

    assert [api.get(team.route, revision=number)["answer"] for number in (1, 2, 3)] == [
        "Revision 1 is the first on record, so there is nothing to compare it with.",
        "Too few to tell: 1 session before revision 2 and 2 after, and it takes 10 a side.",
        "Too few to tell: 2 sessions before revision 3 and 3 after, and it takes 10 a side.",
    ]
    assert api.call("GET", team.route, revision=4).status_code == 404


def test_only_sessions_that_used_a_skill_count_for_it(team, api):
    for text, at in (("Old", START - DAY), ("New", CHANGED)):
        team.write("skills/notes/SKILL.md", SKILL.format(text), at)
        team.work(2, at, tool="Skill", arguments={"skill": "notes"})
        team.work(1, at)

    effect = api.get(f"/configs/{Entry.objects.get(name='notes').pk}/effect")

    assert (effect["before"]["sessions"], effect["after"]["sessions"]) == (2, 2)


def test_a_restored_file_is_compared_with_its_last_revision_that_ran(team, api):
    team.work(2, CHANGED)
    (team.root / "CLAUDE.md").unlink()
    sync_source(team.source)
    assert api.get(team.route)["after"]["revision"] == 2

    team.write("CLAUDE.md", "Back.\n", CHANGED + DAY)

    effect = api.get(team.route)
    assert (effect["before"]["revision"], effect["before"]["sessions"], effect["after"]["revision"]) == (2, 2, 4)


def test_unknown_values_stay_out_and_every_figure_lists_its_sessions(improved, api):
    improved.work(2, CHANGED, model="unpriced-1")
    Transcript(improved.root, "unanswered", start=CHANGED).prompt("Go").call("Bash", {"command": "make"}, None)
    sync_source(improved.source)

    effect = api.get(improved.route)

    assert len(listed(api, effect["after"]["query"])) == effect["after"]["sessions"] == 13
    assert [measures(effect)[label]["after"]["n"] for label in ("Failed-call rate", "Median cost")] == [12, 11]
    for figure in (measure[side] for measure in effect["measures"] for side in ("before", "after")):
        assert len(listed(api, figure["query"])) == figure["n"]


def test_a_cost_is_unknown_if_a_subagents_is_at_any_depth(team, api):
    team.work(3, CHANGED)
    team.work(1, CHANGED, model="unpriced-1")
    for child, parent in (("s3", "s2"), ("s4", "s3")):
        Session.objects.filter(native_id=child).update(parent=Session.objects.get(native_id=parent))

    cost = measures(api.get(team.route))["Median cost"]["after"]

    assert (cost["n"], [each["native_id"] for each in listed(api, cost["query"])]) == (1, ["s1"])


def test_it_names_what_else_changed(team, api, signed_in):
    team.work(4, START)
    team.write("skills/notes/SKILL.md", SKILL.format("Old"), START - DAY)
    team.write("skills/notes/SKILL.md", SKILL.format("New"), START + DAY)
    team.work(4, CHANGED, model="claude-opus-4-6")
    team.work(1, CHANGED, model="claude-opus-4-6", cwd="/home/dev/blog")
    team.write("skills/notes/SKILL.md", SKILL.format("Too late to matter"), CHANGED + DAY)

    effect, page = api.get(team.route), signed_in.get(team.page).text

    assert [tuple(drift.values()) for drift in effect["drifts"]] == [
        ("model", "claude-opus-4-6", 0, 5),
        ("model", "claude-sonnet-4-6", 4, 0),
        ("project", "blog", 0, 1),
        ("project", "shop", 4, 4),
    ]
    assert [(each["name"], each["revision"]) for each in effect["other_revisions"]] == [("notes", 2)]
    assert "notes, revision 2" in page
    assert "because" not in page.lower()
    link = unescape(re.search(r'href="([^"]*project=blog)"', page)[1])
    assert len(signed_in.get(link).context["sessions"]) == 1


def test_a_queued_sample_of_both_sides_gives_scores(improved, api, admin):
    made = api.call("POST", f"{improved.route}/queue", {"per_side": 10}).json()
    queue = Queue.objects.get(pk=made["queue_id"])
    assert (made["sessions"], queue.items.filter(session__started_at__lt=CHANGED).count()) == (20, 10)

    score(queue, admin)

    effect = api.get(improved.route)
    assert effect["answer"].startswith("After revision 2, the score for “Task done?” rose from 0 to 100 and the")
    assert "Checked its work?" not in measures(effect)
    assert len(listed(api, measures(effect)["Task done?"]["before"]["query"])) == 10
    assert api.call("POST", f"{improved.route}/queue", {}).json()["sessions"] == 4
    assert api.call("POST", f"{improved.route}/queue", {}).status_code == 409


def test_a_second_sample_has_both_sides_and_its_own_name_or_is_not_made(improved, api, admin):
    def sample():
        return api.call("POST", f"{improved.route}/queue", {"per_side": 10})

    sample()
    refused = sample()
    assert (refused.status_code, Queue.objects.count()) == (409, 1)
    assert "Every session after the revision waits in a queue" in refused.json()["detail"]

    score(Queue.objects.get(), admin)
    second = Queue.objects.get(pk=sample().json()["queue_id"])

    assert second.name == "Before and after revision 2 of CLAUDE.md (2)"
    assert sorted(item.session.started_at < CHANGED for item in second.items.all()) == [False, False, True, True]


def test_sessions_count_as_before_though_the_shared_file_was_touched_after_them(team, api, signed_in):
    def write(command, at):
        team.write(".claude.json", json.dumps({"mcpServers": {"docs": {"command": command}}}), at)

    team.work(3, START, tool="mcp__docs__find")
    write("old", START + DAY)
    write("new", CHANGED)
    team.work(2, CHANGED, tool="mcp__docs__find")
    route = f"/configs/{Entry.objects.get(name='docs').pk}/effect"

    effect = api.get(route)

    assert (effect["before"]["sessions"], effect["after"]["sessions"]) == (3, 2)
    assert datetime.fromisoformat(effect["before"]["since"]) < START + HOUR
    assert len(listed(api, effect["before"]["query"])) == 3
    assert "its start is unknown" in signed_in.get(f"{route}/").text


def test_scores_stay_hidden_from_whoever_has_yet_to_give_theirs(improved, admin, reviewer):
    people = [admin.username, reviewer.username]
    queue = create_queue("Both", list(Session.objects.all()), by=admin, reviewers=people, reviews_per_session=2)
    score(queue, admin)

    effect = Api(reviewer).get(improved.route)
    assert ("Task done?" in measures(effect), effect["hidden_reviews"]) == (False, 22)
    assert Api(reviewer).items("/sessions", measured=queue.rubric.questions[0].key) == []

    score(queue, reviewer)
    assert measures(Api(reviewer).get(improved.route))["Task done?"]["before"]["n"] == 12


def test_a_shared_config_counts_only_sessions_that_one_may_read(team, tmp_path, admin, viewer):
    project = tmp_path / "shop"
    project.mkdir()
    shared = add_source(Store("project", project))
    for text, at in (("Old\n", START - DAY), ("New\n", CHANGED)):
        (project / "CLAUDE.md").write_text(text)
        os.utime(project / "CLAUDE.md", (at.timestamp(), at.timestamp()))
        sync_source(shared)
        team.work(2, at, cwd=str(project))
    team.source.visibility = "totals"
    team.source.save()
    route = f"/configs/{shared.config_entries.get().pk}/effect"

    assert [Api(person).get(route)["after"]["sessions"] for person in (admin, viewer)] == [2, 0]
    assert Api(viewer).call("GET", team.route).status_code == 404
    assert Api(viewer).items("/sessions", config_revision=f"{team.entry.pk}.2") == []


def test_the_lists_chips_name_the_revision_for_those_who_may_read_it(improved, signed_in, client, admin, viewer):
    url = f"/?config_revision={improved.entry.pk}.2&measured=failed_calls"
    page = signed_in.get(url).text
    assert f"Config: {improved.entry.name}, revision 2" in page
    assert "Measured: failed calls" in page

    improved.source.visibility, improved.source.owner = "totals", admin
    improved.source.save()
    client.force_login(viewer)
    assert "revision 2" not in client.get(url).text


def test_the_usage_chart_flags_a_change_on_its_day(improved, api, signed_in):
    link = f'href="{improved.page}?revision=2"'

    assert link in signed_in.get("/usage/?from=2026-08-25&to=2026-09-05").text
    assert "config-flags" not in signed_in.get("/usage/?from=2026-08-25&to=2026-09-02").text
    assert [each["revision"] for each in api.items("/configs/changes")] == [2]


def test_more_sessions_take_no_more_queries(improved, signed_in, same_query_count):
    same_query_count(lambda: signed_in.get(improved.page), lambda: improved.work(3, CHANGED))


@pytest.mark.browser
def test_one_button_queues_a_sample(visit, improved, admin):
    page = visit(admin, improved.entry.get_absolute_url())
    page.get_by_role("link", name="Effect").click()
    page.get_by_text("the failed-call rate fell").wait_for()
    assert_accessible(page)

    page.get_by_role("button", name="Queue a sample from both sides").click()

    page.get_by_role("heading", name="Before and after revision 2 of CLAUDE.md").wait_for()
    assert Queue.objects.get().items.count() == 22


def test_looking_back_for_a_revision_that_can_tell_takes_no_query_for_each(improved, signed_in, same_query_count):
    def revise(*days):
        for day in days:
            improved.write("CLAUDE.md", f"Be brief on day {day}.\n", CHANGED + day * DAY)

    revise(2, 3)
    same_query_count(lambda: signed_in.get(improved.page), lambda: revise(4, 5, 6))

    assert 'href="?revision=2">Revision 2 has enough sessions' in signed_in.get(improved.page).text


def test_a_revision_too_new_to_tell_points_to_the_last_one_that_can(improved, signed_in):
    improved.write("CLAUDE.md", "Be very brief.\n", CHANGED + 2 * DAY)

    assert 'href="?revision=2">Revision 2 has enough sessions' in signed_in.get(improved.page).text
    assert "has enough sessions" not in signed_in.get(improved.page, {"revision": 2}).text


def test_with_no_session_on_either_side_there_is_no_table_of_dashes(improved, signed_in):
    for days, text in ((2, "Be very brief.\n"), (3, "Be silent.\n")):
        improved.write("CLAUDE.md", text, CHANGED + days * DAY)

    page = signed_in.get(improved.page).text

    assert "No session that you can read started under this revision or the one before" in page
    assert "<table" not in page.partition("<main")[2].partition("</main>")[0]
