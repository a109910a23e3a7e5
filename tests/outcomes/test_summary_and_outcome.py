import csv
import io
import json

import pytest

from apps.reviews.models import Queue
from tests.formats.claude_code.writer import Transcript
from tests.outcomes.work import FAILING, PASSING, edit, run, whole_story
from tests.support.browser import assert_accessible
from tests.support.exports import exported
from tests.support.pages import words_of

LINE = "1 commit · PR 342 · tests passed after the last edit · lint passed · 1 correction"


def rows_of(response):
    return list(csv.DictReader(io.StringIO(b"".join(response.streaming_content).decode("utf-8-sig"))))


def test_the_api_gives_checks_corrections_commits_and_pull_requests(api, store, synced):
    whole_story(store)
    summary = api.get(f"/sessions/{synced().pk}/summary")

    checks = [(check["step_key"], check["kind"], check["passed"]) for check in summary["checks"]]
    assert checks == [("s1-red", "test", False), ("s1-green", "test", True), ("s1-green", "lint", True)]
    assert [each["text"] for each in summary["corrections"]] == ["too slow, only <b>unit</b> tests"]
    assert [(each["sha"], each["subject"], each["prompt"]) for each in summary["commits"]] == [
        ("1a2b3c4", "Round once", 3)
    ]
    assert [each["url"] for each in summary["pull_requests"]] == ["https://github.com/acme/shop/pull/342"]
    assert [each["last_words"]["text"] for each in summary["prompts"][1:]] == [
        "Totals are now rounded **once**.",
        "Opened it.",
    ]


def test_the_page_tells_each_prompts_story_and_keeps_text_as_text(signed_in, store, synced):
    whole_story(store)
    page = signed_in.get(f"/sessions/{synced().pk}/summary/").text

    told = words_of(page)
    assert "2 too slow, only <b>unit</b> tests" in told
    assert "Said after refusing make integration-test" in told
    assert "tests ✕ 2" in told
    assert "1 file +2 −1" in told
    assert "tests ✓ lint ✓ Totals are now rounded once." in told
    assert "1a2b3c4 Round once Details PR 342 Round once Details Opened it." in told
    assert "<b>unit" not in page


@pytest.mark.browser
def test_a_commit_opens_its_step_or_its_page_even_at_the_end_of_a_long_list(visit, admin, store, synced):
    story = whole_story(store)
    for number in range(9):
        run(story, f"git commit -am 'Part {number}'", f"[fix 2b3c4d{number}] Part {number}", call_id=f"c{number}")
    page = visit(admin, f"/sessions/{synced().pk}/summary/")
    shipped = page.locator("[data-id=shipped]")

    shipped.get_by_text("and 2 more").click()

    assert_accessible(page)
    assert "/commits/2b3c4d8" in shipped.get_by_label("Details of commit 2b3c4d8").get_attribute("href")
    shipped.get_by_text("2b3c4d8").click()
    page.wait_for_url("**/?step=c8")


def test_every_tab_and_export_has_the_outcome_line(api, signed_in, store, synced):
    whole_story(store)
    session = synced()

    for tab in ("", "summary/", "trace/", "changes/", "raw/", "comments/"):
        assert LINE.replace(" · ", " ") in words_of(signed_in.get(f"/sessions/{session.pk}/{tab}").text)
    for export_format in ("markdown", "html", "atif"):
        assert LINE in exported(api, session, export_format)
    document = json.loads(exported(api, session, "json"))
    assert document["session"]["outcome"]["tests"] == "passed"
    assert document["summary"]["corrections"][0]["text"].startswith("too slow")


def test_the_list_shows_outcomes_and_filters_by_them(api, signed_in, store, synced):
    whole_story(store)
    run(Transcript(store, "red").prompt("Red"), "pytest | tail", FAILING)
    edit(run(Transcript(store, "stale").prompt("Stale"), "pytest", PASSING))
    edit(Transcript(store, "blind").prompt("Blind"))
    synced()

    def listed(**filters):
        return sorted(session["native_id"] for session in api.items("/sessions", **filters))

    assert listed(committed="true") == listed(corrected="true") == ["s1"]
    assert listed(checks_failing="true") == ["red"]
    assert listed(edited_after_check="true") == ["stale"]
    assert listed(unchecked="true") == ["blind"]
    assert listed(committed="false", checks_failing="false") == ["blind", "stale"]
    page = words_of(signed_in.get("/").text)
    assert "1 commit 1 PR tests passed 1 correction" in page
    assert "Red tests failed" in page
    assert "Stale edited after the last check" in page
    [row] = rows_of(signed_in.get("/sessions.csv", {"checks_failing": "true"}))
    assert (row["tests"], row["lint"], row["commits"]) == ("failed", "", "0")


def test_the_list_asks_no_more_for_more_outcomes(signed_in, store, synced, same_query_count):
    whole_story(store)
    synced()

    def add_rows():
        for name in ("s2", "s3"):
            whole_story(store, name)
        synced()

    same_query_count(lambda: signed_in.get("/"), add_rows)


def test_a_queue_carries_the_outcome(api, signed_in, store, synced):
    whole_story(store)
    synced()
    queue = api.call("POST", "/queues", {"name": "Corrected", "query": "corrected=true"}).json()

    assert api.items(f"/queues/{queue['id']}/sessions")[0]["outcome"]["commits"] == 1
    [row] = rows_of(api.call("GET", f"/queues/{queue['id']}/results", format="csv", table="sessions"))
    assert (row["tests"], row["corrections"]) == ("passed", "1")
    page = signed_in.get(Queue.objects.get().get_absolute_url())
    assert "1 commit 1 PR tests passed 1 correction" in words_of(page.text)


@pytest.mark.browser
def test_open_pages_follow_the_agent_and_each_item_opens_its_step(visit, admin, store, synced):
    story = whole_story(store)
    session = synced()
    listing = visit(admin)
    page = visit(admin, f"/sessions/{session.pk}/summary/")
    assert_accessible(page)

    run(story.prompt("Once more"), "pytest | tail", FAILING, call_id="again")
    synced()

    page.locator("#prompt-4 .run.failed").wait_for()
    listing.get_by_text("tests failed").wait_for()
    page.locator("#outcome-line").get_by_text("tests failed").click()
    page.wait_for_url("**/?step=again")
    listing.get_by_text("Outcome", exact=True).click()
    listing.get_by_label("Checks failing").check()
    listing.wait_for_url("**/?checks_failing=true")


def test_a_plan_and_long_replies_are_shortened(signed_in, store, synced):
    story = Transcript(store).prompt("Implement the following plan:\n\n# Round once\n\nStep one")
    story.reply("## Done\n\nSee [the file](/a/tax.py):\n```\ncode\n```\n- one\n- two").prompt("Explain\nit all")
    story.reply("Because.\n\nDetails:\n" + "word " * 500)

    told = words_of(signed_in.get(f"/sessions/{synced().pk}/summary/").text)

    assert "1 Round once" in told
    assert "See the file: one · two" in told
    assert "2 Explain it all" in told
    assert "Because. Read the whole reply" in told
