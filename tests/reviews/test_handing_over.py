import pytest
from django.apps import apps

from apps.purge.removal import purge_session
from apps.reviews.comments import start_thread
from apps.reviews.handover import assign, change_tags, give_verdict
from apps.reviews.queues import create_queue
from apps.reviews.scoring import save_review
from apps.sources.models import Source
from tests.support.api import Api


def listed(api, **filters):
    return sorted(each["native_id"] for each in api.items("/sessions", **filters))


def test_an_assigned_session_is_counted_in_the_rail_until_it_is_done(api, client, reviewer, session):
    api.call("PATCH", f"/sessions/{session.pk}/review", {"assignee": "reviewer"})
    client.force_login(reviewer)
    assert '1<span class="visually-hidden"> waiting' in client.get("/").text
    assert listed(api, assignee="reviewer") == ["s0"]
    assert "Nothing waits" in client.post("/review/dismiss/", {"session": session.pk}, follow=True).text


def test_an_assignment_made_meanwhile_is_not_overwritten(api, other, session):
    route = f"/sessions/{session.pk}/review"
    assert api.call("PATCH", route, {"assignee": "admin", "previous_assignee": ""}).status_code == 200
    assert other.call("PATCH", route, {"assignee": "reviewer", "previous_assignee": ""}).status_code == 409
    assert api.get(route)["assignee"] == "admin"


@pytest.mark.parametrize("name", ["viewer", "reviewer", "nobody"])
def test_only_a_reviewer_who_can_read_it_is_assigned(api, viewer, reviewer, session, name):
    Source.objects.update(visibility="private")
    assert api.call("PATCH", f"/sessions/{session.pk}/review", {"assignee": name}).status_code == 422


def test_each_persons_verdict_and_tags_stand_beside_the_others(api, other, session):
    route = f"/sessions/{session.pk}/review"
    api.call("PATCH", route, {"verdict": "good", "add_tags": ["Flaky", "old"]})
    standing = other.call("PATCH", route, {"verdict": "bad", "add_tags": ["flaky"], "remove_tags": ["old"]}).json()
    assert (standing["verdicts"], standing["tags"]) == ({"admin": "good", "reviewer": "bad"}, ["flaky"])
    assert listed(api, tag="flaky") == listed(api, verdict="bad") == listed(api, unreviewed="false") == ["s0"]
    assert listed(api, unreviewed="true") == ["s1", "s2"]


def test_a_bulk_change_is_all_or_nothing(api, sessions):
    ids = [session.pk for session in sessions]
    assert api.call("POST", "/review/bulk", {"session_ids": [*ids, 10**9], "verdict": "good"}).status_code == 404
    assert (
        api.call("POST", "/review/bulk", {"session_ids": ids, "verdict": "good", "add_tags": [""]}).status_code == 422
    )
    assert listed(api, verdict="good") == []
    api.call("POST", "/review/bulk", {"session_ids": ids[:2], "verdict": "good"})
    assert listed(api, verdict="good") == ["s0", "s1"]


def test_the_bulk_bar_returns_to_the_same_list(signed_in, api, sessions):
    form = {"session": [sessions[0].pk, sessions[2].pk], "tags": "a, b", "list_query": "project=shop"}
    assert signed_in.post("/review/bulk/", form).url == "/?project=shop"
    assert api.items("/tags") == [{"name": "a", "sessions": 2}, {"name": "b", "sessions": 2}]


def test_a_saved_filter_is_a_tab_for_its_owner_or_the_team(api, other, signed_in, session):
    other.call("POST", "/filters", {"name": "Own tab", "query": "failing=true"})
    shared = other.call("POST", "/filters", {"name": "Team tab", "query": "?tag=x&page=2", "shared": True}).json()
    page = signed_in.get("/").text
    assert 'href="/?tag=x">Team tab' in page
    assert "Own tab" not in page
    assert other.call("POST", "/filters", {"name": "Own tab", "query": ""}).status_code == 409
    assert api.call("DELETE", f"/filters/{shared['id']}").status_code == 204


@pytest.mark.parametrize("query", ["days=soon", "tga=flaky", "tag=%00"])
def test_a_filter_that_cannot_run_is_not_saved(api, query):
    assert api.call("POST", "/filters", {"name": "Broken", "query": query}).status_code == 422


@pytest.fixture
def reviewed(session, admin, reviewer):
    assign([session], "reviewer", by=admin)
    change_tags([session], add=["secret-tag"], by=admin)
    give_verdict([session], "bad", by=admin)
    queue = create_queue("Secret queue", [session], by=admin, reviewers=["admin", "reviewer"])
    save_review(queue.items.get(), by=admin)
    return start_thread(session, "Secret, @reviewer", by=admin), queue


@pytest.mark.parametrize("visibility", ["totals", "private"])
def test_hiding_a_source_hides_all_that_was_said_about_it(reviewed, client, reviewer, session, visibility):
    comment, queue = reviewed
    reviewer.role = "admin"
    reviewer.save()
    Source.objects.update(visibility=visibility)
    api, review = Api(reviewer), f"/queues/{queue.pk}/sessions/{session.pk}/review"
    client.force_login(reviewer)

    assert (api.get("/inbox")["count"], api.items("/tags"), api.items("/queues")) == (0, [], [])
    assert "secret" not in (client.get("/").text + client.get("/review/").text).lower()
    answers = [
        api.call("GET", f"/sessions/{session.pk}/comments"),
        api.call("GET", f"/sessions/{session.pk}/review"),
        api.call("GET", f"/queues/{queue.pk}/results"),
        api.call("PUT", review, {}),
        api.call("DELETE", f"/comments/{comment.pk}"),
        api.call("PATCH", f"/threads/{comment.thread_id}", {"resolved": True}),
        client.get(comment.thread.get_absolute_url()),
        client.get(queue.get_absolute_url()),
    ]
    assert {answer.status_code for answer in answers} == {404}


def test_a_purge_takes_all_that_was_said_about_the_session(reviewed, session, admin):
    purge_session(session, by=admin)
    left = {model.__name__ for model in apps.get_app_config("reviews").get_models() if model.objects.exists()}
    assert left == {"Queue", "Rubric"}


def test_a_form_never_sends_its_person_on_to_another_site(signed_in, session):
    answer = signed_in.post(f"/sessions/{session.pk}/review/", {"verdict": "good"}, HTTP_REFERER="https://example.com/")

    assert answer.url == session.get_absolute_url()


def test_with_nobody_to_hand_over_to_the_menu_says_how_to_get_somebody(signed_in, session, django_user_model):
    assert "Invite a colleague" in signed_in.get(session.get_absolute_url()).text

    django_user_model.objects.create(username="colleague", role="reviewer")
    assert "Invite a colleague" not in signed_in.get(session.get_absolute_url()).text

    session.source.visibility = "private"
    session.source.save()
    assert (
        f'href="/sources/{session.source_id}/">Only you can read this' in signed_in.get(session.get_absolute_url()).text
    )


@pytest.mark.parametrize(
    ("action", "done", "rest"),
    [
        ({"assignee": "admin"}, "Assigned 2 sessions to admin.", "already assigned to admin"),
        ({"verdict": "good"}, "Marked 2 sessions as good.", "already marked as good"),
        ({"verdict": ""}, "Took back your verdict on 2 sessions.", "without a verdict of yours"),
        ({"tags": "new"}, "Tagged 2 sessions.", "already tagged that way"),
        ({"tags": "old", "untag": "true"}, "Untagged 2 sessions.", "not tagged that way"),
    ],
)
def test_the_bulk_bar_claims_only_what_it_changed(signed_in, admin, sessions, action, done, rest):
    def act_on(ticked):
        return signed_in.post("/review/bulk/", action | {"session": [each.pk for each in ticked]}, follow=True).text

    give_verdict(sessions, "bad", by=admin)
    change_tags(sessions, add=["old"], by=admin)
    act_on(sessions[:1])

    assert f"{done} 1 session was {rest}." in act_on(sessions)
    page = act_on(sessions)
    assert f"Nothing changed: 3 sessions were {rest}." in page
    assert "notice success" not in page
