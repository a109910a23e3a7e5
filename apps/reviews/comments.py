"""Threads of comments on a session or one of its steps."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import F, Prefetch, Q, QuerySet
from django.utils import timezone

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.errors import Conflict, Forbidden, Invalid, NotFound
from apps.reviews.access import readers_of, reviewer_named
from apps.reviews.input_checks import typed_text
from apps.reviews.mentions import mentioned_readers
from apps.reviews.models import Comment, Event, Notification, Thread
from apps.reviews.quotes import quote_of, step_with_key
from apps.reviews.webhook import announce
from apps.sessions.ids import id_range, session_id_of
from apps.sessions.models import Session, Step


def with_comments(threads: QuerySet[Thread]) -> QuerySet[Thread]:
    comments = Prefetch("comments", Comment.objects.select_related("author"))
    return threads.select_related("assignee", "resolved_by").prefetch_related(comments).order_by("pk")


def mark_detached(threads: Iterable[Thread]) -> None:
    """Worked out on each read, so a step that comes back has its threads again."""
    on_steps = [thread for thread in threads if thread.step_key]
    sessions = [Q(id__range=id_range(pk)) for pk in {thread.session_id for thread in on_steps}]
    steps = Step.objects.filter(Q(*sessions, _connector=Q.OR), key__in={each.step_key for each in on_steps}, gone=False)
    present = {(session_id_of(pk), key) for pk, key in steps.values_list("pk", "key")}
    for thread in on_steps:
        thread.detached = (thread.session_id, thread.step_key) not in present


@transaction.atomic
def start_thread(session: Session, body: str, *, by: User, step_key: str = "") -> Comment:
    require_reviewer(by)
    quote = quote_of(step_with_key(session, step_key)) if step_key else ""
    return reply(Thread.objects.create(session=session, step_key=step_key, quote=quote), body, by=by)


@transaction.atomic
def reply(thread: Thread, body: str, *, by: User) -> Comment:
    require_reviewer(by)
    body = typed_text("body", body)
    _lock(thread)
    mentioned = mentioned_readers(body, thread.session)
    comment = thread.comments.create(author=by, body=body, mentions=[person.username for person in mentioned])
    _tell_mentioned(comment, mentioned)
    involved = {*thread.comments.values_list("author", flat=True), *filter(None, [thread.assignee_id])}
    for person in (each for each in readers_of(thread.session) if each.pk in involved - {by.pk}):
        Notification.objects.get_or_create(person=person, comment=comment, defaults={"is_mention": False})
    dismiss(thread, by)
    return comment


@transaction.atomic
def edit_comment(comment: Comment, body: str, revision: int, *, by: User) -> Comment:
    require_reviewer(by)
    if comment.author != by:
        raise Forbidden("Only its author can edit a comment.")
    body, told = typed_text("body", body), comment.mentions
    mentioned = mentioned_readers(body, comment.thread.session)
    names = [person.username for person in mentioned]
    unchanged = Comment.objects.filter(pk=comment.pk, revision=revision)
    if not unchanged.update(body=body, mentions=names, revision=F("revision") + 1, edited_at=timezone.now()):
        raise Conflict("This comment was changed meanwhile, so your edit was not saved.")
    comment.refresh_from_db()
    Notification.objects.filter(comment=comment, is_mention=True).exclude(person__in=mentioned).delete()
    _tell_mentioned(comment, [person for person in mentioned if person.username not in told])
    return comment


@transaction.atomic
def delete_comment(comment: Comment, *, by: User) -> None:
    """Other people's replies stay. A thread goes with its last comment."""
    require_reviewer(by)
    if comment.author != by and not by.is_admin:
        raise Forbidden("Only its author or an admin can delete a comment.")
    thread = comment.thread
    _lock(thread)
    audit(by, "comment.delete", f"session {thread.session_id}", thread.session.source_id, author=str(comment.author))
    comment.delete()
    Thread.objects.filter(pk=thread.pk, comments=None).delete()


@transaction.atomic
def resolve_thread(thread: Thread, resolved: bool, *, by: User) -> None:
    require_reviewer(by)
    _lock(thread)
    if resolved != bool(thread.resolved_by):
        thread.resolved_by = by if resolved else None
        thread.save(update_fields=["resolved_by"])
    dismiss(thread, by)


@transaction.atomic
def assign_thread(thread: Thread, name: str, *, by: User, previous: str | None = None) -> None:
    """An empty name is nobody. `previous` is the assignee whom the caller saw, if it matters to them."""
    require_reviewer(by)
    assignee = assignee_for([thread.session], name)
    _lock(thread)
    if assignee == thread.assignee:
        return
    require_unchanged(thread.assignee, previous)
    thread.assignee = assignee
    thread.resolved_by = None if assignee else thread.resolved_by
    thread.save(update_fields=["assignee", "resolved_by"])
    if assignee:
        announce(Event.THREAD, by, [assignee], thread.session, thread.comments.last())


def assignee_for(sessions: Iterable[Session], name: str) -> User | None:
    if not name:
        return None
    person = reviewer_named("assignee", name)
    for session in {session.source_id: session for session in sessions}.values():
        if person not in readers_of(session):
            raise Invalid("assignee", f"{person} cannot read “{session}”.")
    return person


def require_unchanged(assignee: User | None, previous: str | None, subject: str = "this") -> None:
    if previous is not None and previous.lower() != str(assignee or "").lower():
        raise Conflict(f"Meanwhile {subject} was assigned to {assignee or 'nobody'}. Nothing was changed.")


def require_as_seen(thread: Thread, shown: str | None) -> None:
    """Lock the thread for the caller's transaction, and refuse if it has changed since a page showed it."""
    _lock(thread)
    if shown not in (None, thread.fingerprint):
        raise Conflict("This thread has changed meanwhile, so nothing was done. Check it again.")


def dismiss(thread: Thread, person: User) -> None:
    Notification.objects.filter(person=person, comment__thread=thread).delete()


def _lock(thread: Thread) -> None:
    try:
        thread.refresh_from_db(from_queryset=Thread.objects.select_for_update())
    except Thread.DoesNotExist:
        raise NotFound("This thread has been deleted.") from None


def _tell_mentioned(comment: Comment, people: list[User]) -> None:
    for person in people:
        if person != comment.author:
            Notification.objects.update_or_create(person=person, comment=comment, defaults={"is_mention": True})
    announce(Event.MENTION, comment.author, people, comment.thread.session, comment)
