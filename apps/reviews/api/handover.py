from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.models import User
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.reviews import handover, inbox, leavers, saved_filters
from apps.reviews.api.comments import ThreadOut
from apps.reviews.models import Grade, SavedFilter
from apps.sessions.access import visible_session
from apps.sessions.models import Session

router = Router(tags=["Hand-over"])


class StandingOut(Schema):
    assignee: str | None
    tags: list[str]
    verdicts: dict[str, Grade] = Field(description="By person.")
    comments: int
    subagent_comments: int = Field(description="On its subagents at any depth, and not counted in `comments`.")
    scores: int = Field(description="How many reviews were submitted in queues.")


class StandingPatch(Schema):
    """What is left out stays as it is."""

    assignee: str | None = Field(None, description="Null for nobody.")
    previous_assignee: str | None = Field(None, description="If given, 409 unless it is still so. Empty for nobody.")
    verdict: Grade | None = Field(None, description="Your own. Null takes it back.")
    add_tags: list[str] = []
    remove_tags: list[str] = []


class BulkIn(StandingPatch):
    session_ids: list[int]


class TagOut(Schema):
    name: str
    sessions: int


class FilterIn(Schema):
    name: str
    query: str = Field(description="The query string of `GET /sessions`.")
    shared: bool = False


class FilterOut(FilterIn):
    id: int
    owner: str = Field(alias="owner.username")


class AssignmentOut(Schema):
    session_id: int
    title: str = Field(alias="session.title")
    assigned_by: str = Field(alias="assigned_by.username")
    assigned_at: datetime


class NotificationOut(Schema):
    id: int
    is_mention: bool = Field(description="Otherwise a reply in a thread that you are part of.")
    session_id: int = Field(alias="comment.thread.session_id")
    thread_id: int = Field(alias="comment.thread_id")
    author: str = Field(alias="comment.author.username")
    body: str = Field(alias="comment.body")


class InboxOut(Schema):
    count: int
    sessions: list[AssignmentOut]
    threads: list[ThreadOut]
    notifications: list[NotificationOut]


class HandOnIn(Schema):
    person: str = Field(description="Someone who was deactivated or made a viewer.")
    to: str


class HandedOnOut(Schema):
    sessions: int
    threads: int
    queues: int


@router.get("/sessions/{session_id}/review", response=StandingOut)
def get_standing(request: SignedInRequest, session_id: int) -> handover.Standing:
    return handover.standings([visible_session(request.user, session_id)])[session_id]


@router.patch("/sessions/{session_id}/review", response=StandingOut)
def change_standing(request: SignedInRequest, session_id: int, body: StandingPatch) -> handover.Standing:
    _apply(body, [visible_session(request.user, session_id)], request.user)
    return get_standing(request, session_id)


@router.post("/review/bulk", response={204: None})
def change_many(request: SignedInRequest, body: BulkIn) -> Status[None]:
    """Changes all of these sessions, or none."""
    _apply(body, handover.picked_sessions(request.user, body.session_ids), request.user)
    return Status(204, None)


@router.post("/review/hand-on", response=HandedOnOut)
def hand_on(request: SignedInRequest, body: HandOnIn) -> dict[str, int]:
    """Moves all of their assignments and open queues that you may change, or none. 404 if there are none."""
    work = leavers.hand_on(body.person, body.to, by=request.user)
    return {"sessions": len(work.sessions), "threads": len(work.threads), "queues": len(work.queues)}


@router.get("/tags", response=Page[TagOut])
def list_tags(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    tags = handover.visible_tags(request.user).values("name").annotate(sessions=Count("pk")).order_by("name")
    return page_of_list(list(tags), paging)


@router.get("/filters", response=Page[FilterOut])
def list_filters(request: SignedInRequest, paging: Query[Paging]) -> dict[str, Any]:
    ids = [saved.pk for saved in saved_filters.visible_filters(request.user)]
    return page_of(SavedFilter.objects.filter(pk__in=ids).select_related("owner"), paging)


@router.post("/filters", response={201: FilterOut})
def save_filter(request: SignedInRequest, body: FilterIn) -> Status[SavedFilter]:
    return Status(201, saved_filters.save_filter(body.name, body.query, shared=body.shared, by=request.user))


@router.delete("/filters/{filter_id}", response={204: None})
def delete_filter(request: SignedInRequest, filter_id: int) -> Status[None]:
    saved = saved_filters.visible_filter(request.user, filter_id)
    saved_filters.delete_filter(saved, by=request.user)
    return Status(204, None)


@router.get("/inbox", response=InboxOut)
def get_inbox(request: SignedInRequest) -> dict[str, Any]:
    user = request.user
    return {
        "count": inbox.waiting_count(user),
        "sessions": inbox.assigned_sessions(user),
        "threads": inbox.assigned_threads(user).select_related("assignee"),
        "notifications": inbox.notifications(user),
    }


@router.delete("/notifications/{notification_id}", response={204: None})
def dismiss_notification(request: SignedInRequest, notification_id: int) -> Status[None]:
    get_object_or_404(inbox.notifications(request.user), pk=notification_id).delete()
    return Status(204, None)


@transaction.atomic
def _apply(patch: StandingPatch, sessions: list[Session], user: User) -> None:
    require_reviewer(user)
    if "assignee" in patch.model_fields_set:
        previous = None
        if patch.previous_assignee is not None:
            previous = {session.pk: patch.previous_assignee for session in sessions}
        handover.assign(sessions, patch.assignee or "", previous=previous, by=user)
    if "verdict" in patch.model_fields_set:
        handover.give_verdict(sessions, patch.verdict or "", by=user)
    handover.change_tags(sessions, add=patch.add_tags, remove=patch.remove_tags, by=user)
