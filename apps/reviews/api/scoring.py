from datetime import datetime
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from pydantic import NonNegativeInt

from apps.accounts.access import SignedInRequest
from apps.core.csv import csv_response
from apps.reviews import result_tables, results, scoring
from apps.reviews.access import visible_item, visible_queue
from apps.reviews.api.queues import QuestionOut
from apps.reviews.models import Review, State

router = Router(tags=["Queues"])


class NextOut(Schema):
    session_id: int | None = Field(description="Null when nothing is free for you.")


class ReviewIn(Schema):
    """What is left out stays as it is."""

    state: State = State.DRAFT
    answers: dict[str, str] | None = Field(None, description="Question key to option.")
    note: str | None = None
    evidence: list[str] | None = Field(None, description="Step keys.")
    rubric_version: int | None = Field(None, description="By default the latest.")
    step_count: NonNegativeInt | None = Field(None, description="How many steps you saw; by default all.")


class EvidenceOut(Schema):
    step_key: str
    quote: str


class ReviewOut(Schema):
    session_id: int = Field(alias="item.session_id")
    title: str = Field(alias="item.session.title")
    reviewer: str = Field(alias="reviewer.username")
    state: State
    rubric_version: int = Field(alias="rubric.version")
    answers: dict[str, str]
    note: str
    evidence: list[EvidenceOut]
    steps_since: int = Field(description="By how many steps the session has grown since.")
    saved_at: datetime


class SpreadOut(Schema):
    question: QuestionOut
    versions: list[int]
    counts: dict[str, int]
    compared: int = Field(description="Sessions for which two or more people answered it.")
    agreed: int


class DisagreementOut(Schema):
    session_id: int = Field(alias="item.session_id")
    question_key: str = Field(alias="question.key")
    answers: dict[str, str] = Field(description="By reviewer.")


class ResultsOut(Schema):
    spreads: list[SpreadOut]
    disagreements: list[DisagreementOut]
    reviews: list[ReviewOut]
    hidden: int = Field(description="Reviews left out because you have yet to score their sessions.")


@router.post("/queues/{queue_id}/next", response=NextOut)
def take_next(request: SignedInRequest, queue_id: int, skipped_too: bool = False) -> dict[str, int | None]:
    """Reserves the next session for you."""
    item = scoring.take_next(visible_queue(request.user, queue_id), by=request.user, skipped_too=skipped_too)
    return {"session_id": item.session_id if item else None}


@router.get("/queues/{queue_id}/sessions/{session_id}/review", response=ReviewOut)
def get_review(request: SignedInRequest, queue_id: int, session_id: int) -> Review:
    """Your own."""
    return get_object_or_404(visible_item(request.user, queue_id, session_id).reviews, reviewer=request.user)


@router.put("/queues/{queue_id}/sessions/{session_id}/review", response=ReviewOut)
def save_review(request: SignedInRequest, queue_id: int, session_id: int, body: ReviewIn) -> Review:
    """409 if others hold the session. Once submitted, a review changes only by being submitted again."""
    return scoring.save_review(visible_item(request.user, queue_id, session_id), by=request.user, **body.dict())


@router.get("/queues/{queue_id}/results", response=ResultsOut)
def get_results(
    request: SignedInRequest,
    queue_id: int,
    format: Literal["json", "csv"] = "json",
    table: result_tables.TableName = "reviews",
    question: str = "",
    answer: str = "",
) -> Any:
    """A CSV is one `table`. A `question`'s key and an `answer` narrow `reviews` and `sessions`, as on the page."""
    queue = visible_queue(request.user, queue_id)
    found = results.results_of(queue, request.user)
    if format == "json":
        return found
    listed = result_tables.listed_sessions(queue, request.user, found, question, answer)
    name = queue.name if table == "reviews" else f"{queue.name} {table}"
    return csv_response(f"{name}.csv", result_tables.HEADERS[table], result_tables.csv_rows(table, found, listed))
