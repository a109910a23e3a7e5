import pytest

from apps.accounts.people import add_user
from apps.accounts.team import change_person
from apps.reviews.comments import assign_thread, start_thread
from apps.reviews.handover import assign
from apps.reviews.models import Assignment, Queue
from apps.reviews.queues import create_queue
from apps.sources.models import Source
from tests.reviews.queueing import next_for, score
from tests.support.api import Api
from tests.support.forms import form_with

HTMX = {"HX-Request": "true"}


def test_a_queue_refuses_a_reviewer_who_can_read_none_of_it(api, signed_in, make, private_session):
    body = {"name": "Own", "session_ids": [private_session.pk], "reviewers": ["admin", "reviewer"]}
    assert api.call("POST", "/queues", body).status_code == 422
    url = f"/review/queues/new/?session={private_session.pk}"
    form = form_with("name", signed_in.get(url)) | {"name": "Own", "reviewers": "reviewer"}
    assert "reviewer cannot read any session of “Own”" in signed_in.post(url, form).text
    assert not Queue.objects.exists()

    queue = make(session_ids=[private_session.pk], reviewers=["admin"])
    for change in ({"reviewers": ["admin", "reviewer"]}, {"owner": "reviewer"}):
        assert api.call("PATCH", queue, change).status_code == 422


def test_a_queue_warns_of_a_reviewer_who_can_read_only_some(api, other, signed_in, make, private_session):
    queue = make(reviews_per_session=2)
    warning = "reviewer cannot read 1 session in the queue."
    form = {"session": private_session.pk, "queue": api.get(queue)["id"]}

    assert warning in signed_in.post("/review/bulk/", form, headers=HTMX).text

    added = api.call("POST", f"{queue}/sessions", {"session_ids": [private_session.pk]}).json()
    assert added["warnings"] == api.get(queue)["warnings"] == [warning]
    assert warning in signed_in.get(f"/review{queue}/").text
    assert other.get(queue)["warnings"] == []
    score(api, queue, private_session, "Yes")
    assert api.get(queue)["done"] == 1


def test_a_mention_says_whom_it_did_not_reach(api, signed_in, reviewer, private_session):
    url = f"/sessions/{private_session.pk}/comments"
    body = {"body": "@Reviewer, @admin and @property"}
    warning = "reviewer cannot read this session, and was not told."

    made = api.call("POST", url, body).json()

    edited = api.call("PATCH", f"/comments/{made['id']}", body | {"revision": 1}).json()
    assert made["warnings"] == edited["warnings"] == [warning]
    assert warning in signed_in.post(f"{url}/", body, headers=HTMX).text
    assert warning in signed_in.post(f"/threads/{made['thread_id']}/", body | {"do": "reply"}, follow=True).text


def test_an_assignment_refuses_someone_who_cannot_read_and_shows_when_they_no_longer_can(
    signed_in, admin, reviewer, session, private_session
):
    form = {"session": [session.pk, private_session.pk], "assignee": "reviewer"}
    assert "reviewer cannot read “Mine alone”" in signed_in.post("/review/bulk/", form, headers=HTMX).text
    assert not Assignment.objects.exists()

    assign([session], "reviewer", by=admin)
    Source.objects.update(visibility="private")

    assert "Assigned to reviewer, who cannot review it" in signed_in.get(session.get_absolute_url()).text


@pytest.mark.parametrize("change", [{"is_active": False}, {"role": "viewer"}])
def test_a_queue_can_be_finished_without_someone_who_has_left(api, other, make, sessions, admin, reviewer, change):
    pairs, singles = make(reviews_per_session=2), make()
    next_for(other, singles)

    change_person(reviewer, by=admin, **change)

    assert next_for(api, singles) == sessions[0].pk
    for session in sessions[:2]:
        score(api, pairs, session, "Yes")
    queue = api.call("PATCH", pairs, {"name": "Renamed", "reviewers": ["admin", "reviewer"]}).json()
    assert (queue["done"], queue["total"]) == (2, 3)
    assert "gives no more reviews" in queue["warnings"][0]


@pytest.fixture
def left(sessions, admin, reviewer):
    """The queue of a reviewer who also had two sessions and a thread, and is deactivated."""
    assign(sessions[:2], "reviewer", by=admin)
    assign_thread(start_thread(sessions[2], "Why?", by=admin).thread, "reviewer", by=admin)
    people = ["admin", "reviewer"]
    queue = create_queue("Theirs", query="project=shop", by=reviewer, reviewers=people, reviews_per_session=2)
    change_person(reviewer, by=admin, is_active=False)
    return f"/queues/{queue.pk}"


def test_the_inbox_hands_on_all_that_someone_left(left, signed_in):
    successor = Api(add_user("successor", "reviewer"))
    page = signed_in.get("/review/")
    assert "reviewer is deactivated, and left 2 sessions, 1 thread and 1 queue" in page.text

    page = signed_in.post("/review/hand-on/", form_with("to", page) | {"to": "successor"}, follow=True)

    assert "Handed 2 sessions, 1 thread and 1 queue on to successor." in page.text
    assert "deactivated" not in page.text
    queue = successor.get(left)
    assert (queue["owner"], queue["reviewers"], queue["reviews_per_session"]) == (
        "successor",
        ["admin", "successor"],
        2,
    )
    assert successor.get("/inbox")["count"] == 3
    assert successor.call("POST", f"{left}/sessions", {}).status_code == 200


def test_a_successor_who_reviews_there_already_leaves_the_queue_asking_for_less(left, api):
    handed = api.call("POST", "/review/hand-on", {"person": "reviewer", "to": "admin"}).json()

    assert handed == {"sessions": 2, "threads": 1, "queues": 1}
    assert (api.get(left)["reviewers"], api.get(left)["reviews_per_session"]) == (["admin"], 1)


def test_nothing_is_handed_on_unless_all_that_was_shown_can_be(left, signed_in, sessions, admin):
    add_user("successor", "reviewer")
    form = form_with("to", signed_in.get("/review/"))
    Source.objects.update(visibility="private")
    assert "successor cannot read" in signed_in.post("/review/hand-on/", form | {"to": "successor"}, follow=True).text

    assign(sessions[:1], "", by=admin)

    assert "has changed meanwhile" in signed_in.post("/review/hand-on/", form, follow=True).text
    assert Assignment.objects.get().assignee.username == "reviewer"


def test_its_reviewers_take_over_a_queue_whose_owner_has_left(api, sessions, admin, reviewer, other):
    member = Api(add_user("member", "reviewer"))
    queue = f"/queues/{create_queue('Theirs', sessions, by=reviewer, reviewers=['member']).pk}"
    assert member.call("PATCH", queue, {"owner": "member"}).status_code == 403

    change_person(reviewer, by=admin, is_active=False)

    assert member.call("PATCH", queue, {"owner": "member"}).json()["owner"] == "member"


def test_a_new_owner_is_not_shown_a_filter_that_names_something_hidden(api, other, make, session, private_session):
    queue = make(query="project=diary", reviewers=["admin"])
    api.call("POST", f"{queue}/sessions", {"session_ids": [session.pk]})

    api.call("PATCH", queue, {"owner": "reviewer"})

    assert (other.get(queue)["owner"], other.get(queue)["query"]) == ("reviewer", None)
