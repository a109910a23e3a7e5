"""Review data is seen by those who see its session. Anything else answers 404."""

from typing import cast

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Lower
from django.shortcuts import get_object_or_404

from apps.accounts.models import Role, User
from apps.lib.errors import Invalid
from apps.reviews.input_checks import typed_line
from apps.reviews.models import Comment, Item, Queue, Thread
from apps.sessions.access import visible_session
from apps.sessions.models import Session


def visible_threads(user: User) -> QuerySet[Thread]:
    return Thread.objects.filter(session__in=Session.objects.visible_to(user))


def visible_comments(user: User) -> QuerySet[Comment]:
    comments = Comment.objects.filter(thread__session__in=Session.objects.visible_to(user))
    return comments.select_related("author", "thread__session", "thread__assignee")


def visible_thread(user: User, thread_id: int) -> Thread:
    return get_object_or_404(visible_threads(user).select_related("session"), pk=thread_id)


def visible_comment(user: User, comment_id: int) -> Comment:
    return get_object_or_404(visible_comments(user), pk=comment_id)


def visible_queue(user: User, queue_id: int) -> Queue:
    return get_object_or_404(Queue.objects.visible_to(user), pk=queue_id)


def visible_item(user: User, queue_id: int, session_id: int) -> Item:
    items = Item.objects.visible_to(user).select_related("queue", "session")
    return get_object_or_404(items, queue=visible_queue(user, queue_id), session=visible_session(user, session_id))


def reads(person: str, session: OuterRef | int) -> Exists:
    """A condition on the rows of an outer query: that the person in this field may read this session."""
    reader = cast(User, OuterRef(OuterRef(person)))  # `visible_to` asks for them in a subquery of its own.
    return Exists(Session.objects.visible_to(reader).filter(pk=session))


def readers_of(session: Session) -> list[User]:
    readers = User.objects.filter(reads("pk", session.pk), is_active=True)
    return list(readers.order_by(Lower("username")))


def all_reviewers() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(role=Role.VIEWER).order_by(Lower("username"))


def why_not_reviewing(person: User) -> str:
    """Completes "NAME is", for someone who has been a reviewer."""
    return "now a viewer" if person.is_active else "deactivated"


def reviewer_named(field: str, name: str) -> User:
    name = typed_line(field, name, 64)
    if person := all_reviewers().filter(username__iexact=name).first():
        return person
    raise Invalid(field, f"No reviewer or admin is called “{name}”.")
