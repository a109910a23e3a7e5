import csv
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from html import unescape

import pytest
from django.db import connection
from django.db.models import F

from apps.reviews.models import Queue, Review
from apps.reviews.results import scores_by_session
from apps.reviews.saved_filters import save_filter
from apps.reviews.scoring import take_next
from apps.sync.run import sync_source
from tests.reviews.queueing import DONE, SAFE, next_for, score


def test_a_sample_of_a_saved_filter_can_be_drawn_again_without_repeats(api, other, make):
    saved = api.call("POST", "/filters", {"name": "Shop", "query": "project=shop"}).json()
    queue = make(filter_id=saved["id"], sample_size=2)
    assert (api.get(queue)["total"], api.get(queue)["query"], other.get(queue)["query"]) == (2, "project=shop", None)
    assert [api.call("POST", f"{queue}/sessions", {}).json()["added"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize(
    "fields",
    [
        {"query": "project=none"},
        {"query": None},
        {"sample_size": 0},
        {"reviewers": []},
        {"reviewers": ["viewer"]},
        {"reviews_per_session": 2},
        {"questions": []},
        {"questions": [DONE, DONE]},
        {"questions": [{"text": "One?", "options": ["Yes"]}]},
    ],
)
def test_a_queue_that_could_not_be_worked_is_refused(api, viewer, sessions, fields):
    assert api.call("POST", "/queues", {"name": "Weekly", "query": "", **fields}).status_code == 422
    assert not Queue.objects.exists()


def test_an_open_session_is_reserved_until_it_is_left_alone(api, other, make, sessions):
    queue = make()
    assert [next_for(each, queue) for each in (api, other, api)] == [sessions[0].pk, sessions[1].pk, sessions[0].pk]
    assert score(other, queue, sessions[0], "No").status_code == 409
    score(api, queue, sessions[0], state="draft", note="Half way")

    Review.objects.update(saved_at=F("saved_at") - timedelta(hours=1))
    assert score(other, queue, sessions[0], "No").status_code == 200
    assert api.get(f"{queue}/results")["reviews"] == []
    assert score(api, queue, sessions[0], "Yes").status_code == 200
    assert len(api.get(f"{queue}/results")["reviews"]) == 2


def test_two_people_who_ask_at_once_get_different_sessions(transactional_db, make, admin, reviewer):
    make()

    def take(person):
        try:
            return take_next(Queue.objects.get(), by=person).pk
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        assert len(set(pool.map(take, [admin, reviewer]))) == 2


def test_a_skipped_session_is_free_for_others_and_comes_back_last(api, other, make, session):
    queue = make(session_ids=[session.pk])
    score(api, queue, session, state="skipped")
    assert [next_for(api, queue), next_for(api, queue, skipped_too=True)] == [None, session.pk]
    score(api, queue, session, state="skipped")
    assert next_for(other, queue) == session.pk


def test_scores_stay_hidden_everywhere_until_one_submits(api, other, signed_in, make, session, admin):
    queue = make(reviews_per_session=2)
    score(other, queue, session, "No", note="Tests were red")

    def seen():
        pages = [f"/review{queue}/", f"/sessions/{session.pk}/?queue={queue.split('/')[2]}", f"/api/v1{queue}/results"]
        exported = api.call("GET", f"{queue}/results", format="csv").getvalue().decode()
        texts = [exported, *(signed_in.get(page).text for page in pages)]
        return {"Tests were red" in text for text in texts} | {bool(scores_by_session(admin, [session.pk]))}

    score(api, queue, session, "Yes", state="draft")
    assert (seen(), api.get(f"{queue}/results")["hidden"]) == ({False}, 1)
    score(api, queue, session, "Yes")
    assert seen() == {True}


def test_results_give_the_spread_and_the_disagreements(api, other, make, sessions, admin, signed_in):
    queue = make(reviews_per_session=2)
    for session, answers in zip(sessions, [("Yes", "Yes"), ("Partly", "Not applicable")], strict=False):
        for person, answer in zip((api, other), answers, strict=True):
            score(person, queue, session, answer)

    results = api.get(f"{queue}/results")
    [spread], [disagreement] = results["spreads"], results["disagreements"]
    assert spread["counts"] == {"Yes": 2, "Partly": 1, "No": 0, "Not applicable": 1}
    assert (spread["compared"], spread["agreed"]) == (2, 1)
    assert disagreement["answers"] == {"admin": "Partly", "reviewer": "Not applicable"}
    assert [api.get(queue)[name] for name in ("total", "done", "left_for_me")] == [3, 2, 1]
    behind = signed_in.get(f"/review{queue}/", {"question": spread["question"]["key"], "answer": "Partly"})
    assert [each.item.session for each in behind.context["page"]] == [sessions[1]]
    scores = scores_by_session(admin, [session.pk for session in sessions])
    assert [[each.value for each in given] for given in scores.values()] == [[1, 1], [0.5, None]]

    rows = list(csv.DictReader(api.call("GET", f"{queue}/results", format="csv").getvalue().decode().splitlines()))
    assert (len(rows), rows[2]["title"], rows[2]["answer"]) == (4, "'=Drop the table", "Partly")


def test_a_new_rubric_version_pools_only_unchanged_questions(api, make, sessions):
    queue = make(questions=[DONE, SAFE])
    score(api, queue, sessions[0], "Yes", "Yes")
    edit = {"questions": [DONE, SAFE | {"options": ["Yes", "Unsure", "No"]}], "rubric_version": 1}
    assert api.call("PATCH", queue, edit).json()["rubrics"][0]["version"] == 2
    assert api.call("PATCH", queue, {"questions": [DONE], "rubric_version": 1}).status_code == 409
    score(api, queue, sessions[1], "Yes", "Yes")
    spreads = api.get(f"{queue}/results")["spreads"]
    assert [(each["versions"], each["counts"]["Yes"]) for each in spreads] == [([1, 2], 2), ([2], 1), ([1], 1)]


def test_a_submission_must_be_whole_and_a_late_draft_does_not_undo_it(api, make, session):
    queue = make(questions=[DONE, SAFE])
    for answers, evidence in [(["Yes"], []), (["Yes", "Maybe"], []), (["Yes", "No"], ["none"])]:
        assert score(api, queue, session, *answers, evidence=evidence).status_code == 422
    submitted = score(api, queue, session, "Yes", "No").json()
    assert score(api, queue, session, "No", state="draft").json() == submitted


def test_a_review_quotes_its_evidence_and_says_how_the_session_grew(api, make, transcripts, session):
    queue = make()
    score(api, queue, session, "Yes", evidence=[session.steps[1].key])
    transcripts[0].prompt("One more thing").reply("Certainly.")
    sync_source(session.source)
    [review] = api.get(f"{queue}/results")["reviews"]
    assert (review["evidence"][0]["quote"], review["steps_since"]) == ("Bash pytest", 2)


def test_only_its_reviewers_score_and_only_while_it_is_open(api, other, make, session):
    queue = make(reviewers=["admin"])
    assert score(other, queue, session, "Yes").status_code == 403
    assert other.call("PATCH", queue, {"closed": True}).status_code == other.call("DELETE", queue).status_code == 403
    api.call("PATCH", queue, {"closed": True})
    assert score(api, queue, session, "Yes").status_code == 409


def test_the_form_keeps_a_faulty_rubric(signed_in, sessions):
    form = {"name": "Weekly", "questions": "Done? | Yes", "reviewers": "admin", "reviews_per_session": 1}
    refused = signed_in.post("/review/queues/new/", form)
    assert (refused.status_code, "Question 1" in refused.text, "Done? | Yes<" in refused.text) == (422, True, True)


def test_the_form_offers_every_saved_filter_and_counts_only_the_first_five(
    signed_in, admin, reviewer, sessions, same_query_count
):
    def save(owner, *names):
        for name in names:
            save_filter(name, f"tag={name}", by=owner, shared=True)

    save(admin, *"abcde")
    save(reviewer, "g")
    same_query_count(lambda: signed_in.get("/review/queues/new/"), lambda: (save(admin, "f"), save(reviewer, *"hi")))

    form = signed_in.get("/review/queues/new/", {"query": "tag=h"}).context["form"]
    labels = [label for _, label in form.fields["query"].choices]
    assert labels[0] == "All sessions (3)"
    assert labels[4:] == ["f (0)", "e (0)", "d (0)", "c (0)", "b (0)", "a", "i", "h (0)", "g"]


def test_an_id_too_large_for_the_database_is_refused_or_not_found(api, make, session):
    queue, huge = make(), 10**30
    answers = [
        api.call("PUT", f"{queue}/sessions/{huge}/review", {}),
        api.call("GET", f"/queues/{huge}/sessions/{session.pk}/review"),
        api.call("POST", f"{queue}/sessions", {"session_ids": [huge]}),
        api.call("POST", f"/sessions/{session.pk}/comments", {"body": "Hello", "thread_id": huge}),
    ]
    assert [answer.status_code for answer in answers] == [404, 404, 422, 404]


def test_a_reviewer_sees_their_own_progress_where_a_session_needs_several_reviews(api, signed_in, make, sessions):
    queue = make(reviews_per_session=2)
    score(api, queue, sessions[0], "Yes")
    dock = signed_in.get(sessions[1].get_absolute_url(), {"queue": api.get(queue)["id"]})
    assert ">1 of 3<" in dock.text

    for session in sessions[1:]:
        score(api, queue, session, "Yes")
    assert (api.get(queue)["done"], api.get(queue)["scored_by_me"]) == (0, 3)
    assert "You have scored 3 of 3. The team has finished 0 of 3." in signed_in.get(f"/review{queue}/").text
    assert "Your part is done" in signed_in.get("/review/").text


def test_an_untouched_rubric_is_not_called_a_draft(signed_in, make, session):
    url, form = f"/review{make()}/sessions/{session.pk}/", {"state": "draft", "rubric_version": 1, "step_count": 3}
    said = [signed_in.post(url, form | {"note": note}, headers={"HX-Request": "true"}).text for note in ("", "Hm")]
    assert [text.partition(" <input")[0] for text in said] == ["Reserved for you", "Draft saved"]


def test_an_empty_draft_hides_nobodys_score_and_holds_no_turn(api, other, make, sessions):
    queue = make()
    next_for(api, queue)
    Review.objects.update(saved_at=F("saved_at") - timedelta(hours=1))
    score(other, queue, sessions[0], "No", note="Tests were red")

    results = api.get(f"{queue}/results")

    assert (len(results["reviews"]), results["hidden"], api.get(queue)["left_for_me"]) == (1, 0, 2)
    assert b"Tests were red" in api.call("GET", f"{queue}/results", format="csv").getvalue()
    assert score(api, queue, sessions[0], "Yes").status_code == 409
    assert next_for(api, queue) == sessions[1].pk


def test_each_csv_of_the_page_is_its_table(api, other, signed_in, make, sessions):
    def exported(label, **query):
        page = signed_in.get(f"/review{queue}/", query).text
        link = unescape(re.search(f'href="([^"]*)">{label} as CSV', page)[1])
        return list(csv.DictReader(signed_in.get(link).getvalue().decode("utf-8-sig").splitlines()))

    def columns(rows, *names):
        return [tuple(row[name] for name in names) for row in rows]

    queue = make(reviews_per_session=2)
    score(api, queue, sessions[0], "Yes")
    score(other, queue, sessions[0], "No")
    score(other, queue, sessions[1], "No")
    key = api.get(queue)["rubrics"][0]["questions"][0]["key"]

    assert columns(exported("Sessions"), "title", "project", "answer", "status") == [
        ("Fix rounding", "shop", "Yes", "Scored"),
        ("Fix rounding", "shop", "No", "Scored"),
        ("'=Drop the table", "shop", "", "Hidden until you score it"),
        ("Rename the queue", "shop", "", "Not scored yet"),
    ]
    assert columns(exported("Sessions", question=key, answer="No"), "title") == [("Fix rounding",)] * 2
    assert columns(exported("Answer counts"), "answer", "count", "percent")[:2] == [
        ("Yes", "1", "50.0"),
        ("Partly", "0", "0.0"),
    ]
    assert columns(exported("Disagreements"), "reviewer", "answer") == [("admin", "Yes"), ("reviewer", "No")]
