import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.reviews.comments import start_thread
from apps.reviews.models import Thread
from apps.sources.models import Source
from apps.sync.run import sync_source
from tests.support.api import Api


def comment(api, session, body, **fields):
    response = api.call("POST", f"/sessions/{session.pk}/comments", {"body": body, **fields})
    assert response.status_code == 201, response.content
    return response.json()


def test_a_comment_keeps_its_quote_while_its_step_is_gone_and_returns_to_it(api, signed_in, transcripts, session):
    made = comment(api, session, "Not yet", step_key=session.steps.last().key)
    path, whole = transcripts[0].path, transcripts[0].path.read_text()
    assert (made["author"], made["quote"], made["detached"]) == ("admin", "Done.", False)

    path.write_text("".join(whole.splitlines(keepends=True)[:-1]))
    sync_source(session.source)
    assert api.items(f"/sessions/{session.pk}/comments") == [made | {"detached": True}]
    assert "Detached" in signed_in.get(f"/threads/{made['thread_id']}/", follow=True).text

    path.write_text(whole)
    sync_source(session.source)
    assert api.items(f"/sessions/{session.pk}/comments") == [made]


@pytest.mark.parametrize(
    "fields",
    [{"body": " \n"}, {"body": "x" * 20_001}, {"step_key": "none"}, {"step_key": "a\0"}, {"step_key": "\ud800"}],
)
def test_a_bad_comment_is_refused_and_leaves_no_thread(api, session, fields):
    assert api.call("POST", f"/sessions/{session.pk}/comments", {"body": "Fine", **fields}).status_code == 422
    assert not Thread.objects.exists()


def test_markdown_is_rendered_and_markup_stays_text(api, signed_in, session, reviewer):
    comment(api, session, "**Look** @Reviewer <script>x</script>\0", step_key=session.steps.first().key)
    page = signed_in.get(session.get_absolute_url()).text
    assert '<strong>Look</strong> <span class="mention">@Reviewer</span> &lt;script&gt;' in page


@pytest.mark.parametrize(
    ("body", "mentions"),
    [("Ask @reviewer.", ["reviewer"]), ("`@reviewer`", []), ("me@reviewer", []), ("@reviewers @nobody", [])],
)
def test_a_mention_reaches_the_inbox(api, other, session, body, mentions):
    assert comment(api, session, body)["mentions"] == mentions
    assert other.get("/inbox")["count"] == len(mentions)


def test_someone_who_cannot_read_the_session_is_not_mentioned(api, other, session):
    Source.objects.update(visibility="totals")
    assert comment(api, session, "@reviewer")["mentions"] == []
    Source.objects.update(visibility="team")
    assert other.get("/inbox")["count"] == 0


def test_replying_clears_ones_mention_and_tells_the_others(api, other, session):
    comment(other, session, "Half-even", thread_id=comment(api, session, "@reviewer which?")["thread_id"])
    assert other.get("/inbox")["count"] == 0
    [told] = api.get("/inbox")["notifications"]
    assert (told["body"], told["is_mention"]) == ("Half-even", False)
    api.call("DELETE", f"/notifications/{told['id']}")
    assert api.get("/inbox")["count"] == 0


def test_only_the_author_edits_and_a_stale_edit_changes_nothing(api, other, session):
    route = f"/comments/{comment(other, session, 'First')['id']}"
    assert api.call("PATCH", route, {"body": "Admin's", "revision": 1}).status_code == 403
    assert other.call("PATCH", route, {"body": "Second, @admin", "revision": 1}).json()["revision"] == 2
    assert other.call("PATCH", route, {"body": "Stale", "revision": 1}).status_code == 409
    assert [each["body"] for each in api.get("/inbox")["notifications"]] == ["Second, @admin"]


def test_deleting_a_comment_keeps_the_replies_and_the_last_takes_the_thread(api, other, session):
    first = comment(api, session, "First")
    reply = comment(other, session, "Reply", thread_id=first["thread_id"])
    assert other.call("DELETE", f"/comments/{first['id']}").status_code == 403
    api.call("DELETE", f"/comments/{first['id']}")
    assert api.items(f"/sessions/{session.pk}/comments") == [reply]
    api.call("DELETE", f"/comments/{reply['id']}")
    assert not Thread.objects.exists()


def test_an_assigned_thread_waits_until_it_is_resolved(api, other, session):
    route = f"/threads/{comment(api, session, 'Check this')['thread_id']}"
    api.call("PATCH", route, {"assignee": "reviewer"})
    assert api.call("PATCH", route, {"assignee": "admin", "previous_assignee": ""}).status_code == 409
    assert len(other.get("/inbox")["threads"]) == 1
    assert other.call("PATCH", route, {"resolved": True}).json()["assignee"] == "reviewer"
    assert other.get("/inbox")["count"] == 0


def test_viewers_read_comments_but_get_no_controls(api, client, viewer, session):
    comment(api, session, "Risky", step_key=session.steps.first().key)
    client.force_login(viewer)
    page = client.get(session.get_absolute_url()).text
    assert "Risky" in page
    assert "hx-post" not in page
    assert Api(viewer).call("POST", f"/sessions/{session.pk}/comments", {"body": "No"}).status_code == 403


def test_comments_are_found_by_those_who_may_read_them(api, other, session):
    comment(api, session, "Bankers round to even")
    assert [hit["session_id"] for hit in other.items("/search", q="bankers")] == [session.pk]
    Source.objects.update(visibility="private")
    assert other.items("/search", q="bankers") == []


def test_the_forms_work_without_javascript(signed_in, session):
    url, key = f"/sessions/{session.pk}/comments/", session.steps.last().key
    assert "<blockquote>Done." in signed_in.get(url, {"step": key}).text
    signed_in.post(url, {"body": "First", "step_key": key})
    thread = Thread.objects.get()
    edit = {"do": "edit", "comment": thread.comments.get().pk, "revision": 1, "body": "Second"}
    assert "Second" in signed_in.post(thread.get_absolute_url(), edit, follow=True).text
    assert "Resolved by admin" in signed_in.post(thread.get_absolute_url(), {"do": "resolve"}, follow=True).text


def test_more_comments_cost_a_page_no_more_queries(signed_in, session, reviewer):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("/", session.get_absolute_url(), f"/sessions/{session.pk}/comments/", "/review/"):
                assert signed_in.get(path).status_code == 200
        return len(captured)

    start_thread(session, "@admin", step_key=session.steps.first().key, by=reviewer)
    few = queries()
    for each in session.source.sessions.all():
        for step in each.steps:
            start_thread(each, "@admin", step_key=step.key, by=reviewer)
    assert queries() == few
