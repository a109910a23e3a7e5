from datetime import datetime
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.core.paging import Page, Paging, page_of
from apps.reviews import comments
from apps.reviews.access import visible_comment, visible_comments, visible_thread
from apps.reviews.mentions import mention_warnings
from apps.reviews.models import Comment, Thread
from apps.sessions.access import visible_session

router = Router(tags=["Comments"])


class CommentIn(Schema):
    body: str = Field(description="Markdown. `@name` tells a person who may read the session.")
    step_key: str | None = Field(None, description="Leave it out to comment on the whole session.")
    thread_id: int | None = Field(None, description="Reply in this thread instead of starting one.")


class CommentPatch(Schema):
    body: str
    revision: int


class CommentOut(Schema):
    id: int
    thread_id: int
    session_id: int = Field(alias="thread.session_id")
    step_key: str | None
    quote: str = Field(alias="thread.quote")
    detached: bool = Field(alias="thread.detached", description="Its step is no longer in the store.")
    resolved: bool
    assignee: str | None = Field(None, alias="thread.assignee.username")
    author: str = Field(alias="author.username")
    body: str
    mentions: list[str]
    revision: int
    created_at: datetime
    edited_at: datetime | None
    warnings: list[str] = Field(description="In the answer to a write: whom it mentions and does not reach.")

    @staticmethod
    def resolve_step_key(comment: Comment) -> str | None:
        return comment.thread.step_key or None

    @staticmethod
    def resolve_resolved(comment: Comment) -> bool:
        return comment.thread.resolved_by_id is not None


class ThreadPatch(Schema):
    resolved: bool | None = None
    assignee: str | None = Field(None, description="Null for nobody. Leave it out to keep the assignee.")
    previous_assignee: str | None = Field(None, description="If given, 409 unless it is still so. Empty for nobody.")


class ThreadOut(Schema):
    id: int
    session_id: int
    quote: str
    assignee: str | None = Field(None, alias="assignee.username")
    resolved_by: str | None = Field(None, alias="resolved_by.username")


@router.get("/sessions/{session_id}/comments", response=Page[CommentOut])
def list_comments(request: SignedInRequest, session_id: int, paging: Query[Paging]) -> dict[str, Any]:
    session = visible_session(request.user, session_id)
    page = page_of(visible_comments(request.user).filter(thread__session=session), paging)
    comments.mark_detached([comment.thread for comment in page["items"]])
    return page


@router.post("/sessions/{session_id}/comments", response={201: CommentOut})
def add_comment(request: SignedInRequest, session_id: int, body: CommentIn) -> Status[Comment]:
    session = visible_session(request.user, session_id)
    if body.thread_id is None:
        comment = comments.start_thread(session, body.body, step_key=body.step_key or "", by=request.user)
    else:
        comment = comments.reply(get_object_or_404(session.threads, pk=body.thread_id), body.body, by=request.user)
    return Status(201, _as_written(comment))


@router.patch("/comments/{comment_id}", response=CommentOut)
def edit_comment(request: SignedInRequest, comment_id: int, body: CommentPatch) -> Comment:
    """409 if the comment changed since that revision."""
    comment = visible_comment(request.user, comment_id)
    comments.edit_comment(comment, body.body, body.revision, by=request.user)
    return _as_written(comment)


@router.delete("/comments/{comment_id}", response={204: None})
def delete_comment(request: SignedInRequest, comment_id: int) -> Status[None]:
    comments.delete_comment(visible_comment(request.user, comment_id), by=request.user)
    return Status(204, None)


@router.patch("/threads/{thread_id}", response=ThreadOut)
def change_thread(request: SignedInRequest, thread_id: int, body: ThreadPatch) -> Thread:
    thread = visible_thread(request.user, thread_id)
    require_reviewer(request.user)
    with transaction.atomic():
        if "assignee" in body.model_fields_set:
            comments.assign_thread(thread, body.assignee or "", previous=body.previous_assignee, by=request.user)
        if body.resolved is not None:
            comments.resolve_thread(thread, body.resolved, by=request.user)
    return thread


def _as_written(comment: Comment) -> Comment:
    comments.mark_detached([comment.thread])
    comment.warnings = mention_warnings(comment)
    return comment
