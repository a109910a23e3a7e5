from dataclasses import asdict
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.models import User
from apps.core.paging import Page, Paging, page_of
from apps.lib.errors import Invalid
from apps.reviews import queues, results
from apps.reviews.access import visible_queue
from apps.reviews.handover import picked_sessions
from apps.reviews.models import Item, Queue
from apps.reviews.queue_warnings import warnings_of
from apps.reviews.rubrics import DEFAULT_QUESTIONS, Question
from apps.reviews.saved_filters import visible_filter
from apps.sessions.briefs import briefs_of
from apps.sessions.schemas import OutcomeOut

WARNINGS = "One for each reviewer who cannot read some of the queue's sessions, or can no longer review."

router = Router(tags=["Queues"])


class QuestionIn(Schema):
    text: str
    options: list[str] = Field(description="Two to nine, best first.")


class QuestionOut(QuestionIn):
    key: str


class RubricOut(Schema):
    version: int
    questions: list[QuestionOut]


class QueueIn(Schema):
    """Give one of `session_ids`, `filter_id` and `query`."""

    name: str
    session_ids: list[int] | None = None
    filter_id: int | None = None
    query: str | None = Field(None, description="The query string of `GET /sessions`.")
    sample_size: int | None = None
    questions: list[QuestionIn] | None = None
    reviewers: list[str] | None = Field(None, description="By default, you.")
    reviews_per_session: int = 1


class QueuePatch(Schema):
    name: str | None = None
    questions: list[QuestionIn] | None = None
    rubric_version: int | None = Field(None, description="If given, 409 unless it is still the latest.")
    reviewers: list[str] | None = None
    reviews_per_session: int | None = None
    closed: bool | None = None
    owner: str | None = None


class QueueOut(Schema):
    id: int
    name: str
    owner: str
    query: str | None = Field(description="Shown only to the owner.")
    sample_size: int | None
    reviewers: list[str]
    reviews_per_session: int
    closed: bool
    rubrics: list[RubricOut] = Field(description="Latest first.")
    total: int = Field(description="Sessions that you may read.")
    done: int = Field(description="Sessions that have all their reviews, or all that can still be given.")
    left_for_me: int
    scored_by_me: int
    warnings: list[str] = Field(description=WARNINGS)


class ItemOut(Schema):
    session_id: int
    title: str
    outcome: OutcomeOut | None


class ItemsIn(Schema):
    session_ids: list[int] | None = Field(None, description="Leave it out to run the queue's filter again.")


class AddedOut(Schema):
    added: int
    warnings: list[str] = Field(description=WARNINGS)


@router.get("/queues", response=Page[QueueOut])
def list_queues(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    visible = Queue.objects.visible_to(request.user).select_related("owner").prefetch_related("reviewers", "rubrics")
    page = page_of(visible, paging, "-pk")
    return page | {"items": _described(page["items"], request.user)}


@router.post("/queues", response={201: QueueOut})
def create_queue(request: SignedInRequest, body: QueueIn) -> Status[dict[str, Any]]:
    user, query = request.user, body.query
    require_reviewer(user)
    if [body.session_ids, body.filter_id, body.query].count(None) != 2:
        raise Invalid("query", "Give one of session_ids, filter_id and query.")
    if body.filter_id is not None:
        query = visible_filter(user, body.filter_id).query
    queue = queues.create_queue(
        body.name,
        [] if body.session_ids is None else picked_sessions(user, body.session_ids),
        by=user,
        query=query,
        questions=DEFAULT_QUESTIONS if body.questions is None else _questions(body.questions),
        **body.dict(include={"sample_size", "reviewers", "reviews_per_session"}),
    )
    return Status(201, _described([queue], user)[0])


@router.get("/queues/{queue_id}", response=QueueOut)
def get_queue(request: SignedInRequest, queue_id: int) -> dict[str, Any]:
    return _described([visible_queue(request.user, queue_id)], request.user)[0]


@router.patch("/queues/{queue_id}", response=QueueOut)
def change_queue(request: SignedInRequest, queue_id: int, body: QueuePatch) -> dict[str, Any]:
    """Changed questions make a new version of the rubric."""
    questions = None if body.questions is None else _questions(body.questions)
    changes = body.dict(exclude={"questions"})
    queues.change_queue(visible_queue(request.user, queue_id), by=request.user, questions=questions, **changes)
    return get_queue(request, queue_id)


@router.delete("/queues/{queue_id}", response={204: None})
def delete_queue(request: SignedInRequest, queue_id: int) -> Status[None]:
    queues.delete_queue(visible_queue(request.user, queue_id), by=request.user)
    return Status(204, None)


@router.get("/queues/{queue_id}/sessions", response=Page[ItemOut])
def list_items(request: SignedInRequest, queue_id: int, paging: Query[Paging]) -> dict[str, Any]:
    items = Item.objects.visible_to(request.user).filter(queue=visible_queue(request.user, queue_id))
    page = page_of(items.select_related("session"), paging)
    sessions = [item.session for item in page["items"]]
    briefs = briefs_of([session.pk for session in sessions], request.user)
    described = [{"session_id": each.pk, "title": each.title, "outcome": briefs.get(each.pk)} for each in sessions]
    return page | {"items": described}


@router.post("/queues/{queue_id}/sessions", response=AddedOut)
def add_items(request: SignedInRequest, queue_id: int, body: ItemsIn) -> dict[str, Any]:
    user, queue = request.user, visible_queue(request.user, queue_id)
    if body.session_ids is None:
        added = queues.add_matches(queue, by=user)
    else:
        added = queues.add_sessions(queue, picked_sessions(user, body.session_ids), by=user)
    return {"added": added, "warnings": warnings_of([queue], user)[queue.pk]}


def _questions(questions: list[QuestionIn]) -> list[Question]:
    return [Question(question.text, tuple(question.options)) for question in questions]


def _described(listed: list[Queue], user: User) -> list[dict[str, Any]]:
    progress = results.progress_of(listed, user)
    warnings = warnings_of(listed, user)
    return [
        {
            **{name: getattr(queue, name) for name in ("id", "name", "sample_size", "reviews_per_session", "closed")},
            **asdict(progress[queue.pk]),
            "warnings": warnings[queue.pk],
            "owner": queue.owner.username,
            "query": queue.query if queue.owner == user else None,  # It may name a private project.
            "reviewers": sorted(person.username for person in queue.reviewers.all()),
            "rubrics": sorted(queue.rubrics.all(), key=lambda rubric: -rubric.version),
        }
        for queue in listed
    ]
