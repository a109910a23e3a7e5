"""Each form is opened, somebody changes something, and then it is sent."""

import pytest

from apps.accounts.audit_log import audit_log
from apps.accounts.people import add_user
from apps.reviews.comments import edit_comment, reply, resolve_thread, start_thread
from apps.reviews.handover import assign
from apps.reviews.models import Assignment, Comment, Queue, Review
from apps.sources.models import Source
from tests.reviews.queueing import DONE, SAFE, score
from tests.support.forms import form_with

HTMX = {"HX-Request": "true"}


def as_a_browser_sends(form):
    return {name: value.replace("\n", "\r\n") if isinstance(value, str) else value for name, value in form.items()}


def test_a_queues_form_changes_only_what_was_changed_in_it(api, signed_in, make):
    queue = make(questions=[DONE, SAFE])
    form = as_a_browser_sends(form_with("name", signed_in.get(f"/review{queue}/edit/")))
    api.call("PATCH", queue, {"closed": True, "reviewers": ["admin"], "questions": [SAFE], "owner": "reviewer"})
    theirs = api.get(queue)

    assert signed_in.post(f"/review{queue}/edit/", form | {"name": "Monthly"}).status_code == 302

    assert api.get(queue) == theirs | {"name": "Monthly"}


@pytest.mark.parametrize("is_contested", [False, True])
def test_a_rubric_is_saved_over_another_only_once_that_was_shown(api, signed_in, make, is_contested):
    queue = make(questions=[DONE, SAFE])
    url = f"/review{queue}/edit/"
    form = as_a_browser_sends(form_with("name", signed_in.get(url))) | {"questions": "Mine? | A | B"}
    if is_contested:
        api.call("PATCH", queue, {"questions": [SAFE]})
        refused = signed_in.post(url, form)
        assert "changed this to “Safe? | Yes | No”" in refused.text
        form = form_with("name", refused)

    assert signed_in.post(url, form).status_code == 302

    assert api.get(queue)["rubrics"][0]["questions"][0]["text"] == "Mine?"


def test_a_queue_is_deleted_only_with_the_scores_that_were_counted(api, other, signed_in, make, sessions):
    queue = make()
    score(api, queue, sessions[0], "Yes")
    page = signed_in.get(f"/review{queue}/edit/")
    assert "deletes 1 submitted review for good" in page.text
    score(other, queue, sessions[1], "No", state="draft")

    again = signed_in.post(f"/review{queue}/delete/", form_with("shown", page), follow=True)

    assert "Nothing was removed" in again.text
    assert "deletes 1 submitted review and 1 draft for good" in again.text
    signed_in.post(f"/review{queue}/delete/", form_with("shown", again))
    assert not Queue.objects.exists()


def test_a_deleted_queues_name_leaves_the_audit_log_when_its_sessions_are_hidden(api, make):
    api.call("DELETE", make())
    entries = audit_log(add_user("second", "admin")).filter(action="queue.delete")
    assert entries.get().shown_detail == {"queue": "Weekly"}

    Source.objects.update(visibility="private")

    assert entries.get().shown_detail is None


@pytest.mark.parametrize(
    ("act", "meanwhile"),
    [
        ("delete", lambda comment: edit_comment(comment, "Much more", 1, by=comment.author)),
        ("resolve", lambda comment: reply(comment.thread, "Wait", by=comment.author)),
        ("assign", lambda comment: resolve_thread(comment.thread, True, by=comment.author)),
    ],
)
def test_a_thread_that_has_changed_is_shown_instead_of_acted_on(signed_in, session, reviewer, act, meanwhile):
    comment = start_thread(session, "Why?", by=reviewer)
    url = comment.thread.get_absolute_url()
    form = {"do": act, "comment": comment.pk, "assignee": "admin"}
    shown = form_with("shown", signed_in.get(url, follow=True))["shown"]
    meanwhile(comment)
    theirs = Comment.objects.get(pk=comment.pk).thread.fingerprint

    refused = signed_in.post(url, form | {"shown": shown}, headers=HTMX)

    assert (refused.status_code, Comment.objects.get(pk=comment.pk).thread.fingerprint) == (409, theirs)
    again = form | {"shown": form_with("shown", refused)["shown"]}
    assert signed_in.post(url, again, headers=HTMX).status_code == 200


def test_ticked_rows_are_not_taken_from_someone_who_got_them_meanwhile(signed_in, sessions, reviewer):
    form = form_with("list_query", signed_in.get("/")) | {"session": [each.pk for each in sessions]}
    assign(sessions[1:2], "reviewer", by=reviewer)

    refused = signed_in.post("/review/bulk/", form | {"assignee": "admin"}, headers=HTMX)

    assert "Meanwhile “=Drop the table” was assigned to reviewer" in refused.text
    assert Assignment.objects.get().assignee == reviewer


def test_an_older_page_does_not_save_its_draft_over_a_newer_one(api, signed_in, make, session):
    queue = make()
    url = f"/review{queue}/sessions/{session.pk}/"
    page = signed_in.get(session.get_absolute_url(), {"queue": api.get(queue)["id"]})
    form = form_with("rubric_version", page) | {"state": "draft", "note": "Hm"}
    score(api, queue, session, state="draft", note="A long thought")

    assert signed_in.post(url, form, headers=HTMX).status_code == 409
    assert Review.objects.get().note == "A long thought"

    score(api, queue, session, "Yes")
    assert "Not saved: you submitted this" in signed_in.post(url, form, headers=HTMX).text
