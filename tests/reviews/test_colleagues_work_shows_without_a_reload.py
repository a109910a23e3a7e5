import re

import pytest
from playwright.sync_api import expect

from apps.reviews import comments
from apps.reviews.handover import give_verdict
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store
from tests.support.subagents import Subagent

SOON = {"timeout": 20_000}


def test_news_is_sent_only_when_there_is_some_and_only_to_readers(client, session, private_session, admin, reviewer):
    client.force_login(reviewer)
    url = f"{session.get_absolute_url()}review/news/"
    version = re.search(r'data-version="(\w+)"', client.get(url).text)[1]
    assert client.get(url, {"version": version}).status_code == 204

    comments.start_thread(session, "Look here", by=admin)

    assert "Look here" in client.get(url, {"version": version}).text
    assert client.get(f"{private_session.get_absolute_url()}review/news/").status_code == 404


@pytest.mark.browser
def test_threads_come_change_and_go_around_a_reply_that_is_being_written(visit, admin, reviewer, store):
    chat = Transcript(store).prompt("Go")
    chat.call("Read", {"file_path": "a"}, call_id="read").call("Read", {"file_path": "b"})
    session = import_store(store).sessions.get()
    page = visit(admin, session.get_absolute_url())

    first = comments.start_thread(session, "Why this file?", step_key="read", by=reviewer)
    give_verdict([session], "bad", by=reviewer)
    expect(page.get_by_text("Why this file?")).to_be_visible(**SOON)
    expect(page.locator("#standing")).to_contain_text("Bad, says reviewer")

    page.get_by_text("Reply", exact=True).click()
    page.get_by_label("Your reply").fill("Because")
    comments.reply(first.thread, "And why twice?", by=reviewer)
    expect(page.get_by_text("And why twice?")).to_be_visible(**SOON)
    expect(page.get_by_label("Your reply")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment .prose")).to_have_text(["Why this file?", "And why twice?", "Because"])
    expect(page.locator("#comments-tab")).to_have_text("Comments 3")

    comments.resolve_thread(first.thread, True, by=reviewer)
    expect(page.locator(".thread")).to_contain_text("Resolved by reviewer", **SOON)
    for comment in first.thread.comments.all():
        comments.delete_comment(comment, by=admin)
    expect(page.locator(".thread")).to_have_count(0, **SOON)


@pytest.mark.browser
def test_a_subagents_comments_and_the_comments_tab_follow_too(visit, admin, reviewer, store):
    chat = Transcript(store).prompt("Go").call("Task", {"prompt": "Look"}, None, call_id="task")
    Subagent(chat).prompt("Look").reply("Nothing is here.")
    session = import_store(store).sessions.get(native_id="s1")
    child = session.children.get()
    transcript = visit(admin, f"{session.get_absolute_url()}?step=task")
    expect(transcript.get_by_text("Nothing is here.")).to_be_visible()
    tab = visit(admin, f"{session.get_absolute_url()}comments/")

    comments.start_thread(child, "Did it look in src?", step_key=child.steps.last().key, by=reviewer)
    comments.start_thread(session, "Fine overall", by=reviewer)

    expect(transcript.locator(".subagent-steps .thread")).to_contain_text("Did it look in src?", **SOON)
    expect(transcript.get_by_text("1 comment in this subagent")).to_be_visible()
    expect(tab.locator(".comment .prose")).to_have_text(["Fine overall", "Did it look in src?"], **SOON)
    expect(tab.get_by_role("heading", name="In the subagent")).to_be_visible()
