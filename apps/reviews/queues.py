"""Making and changing queues."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction

from apps.accounts.access import require_reviewer
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.core.confirming import fingerprint, require_as_shown
from apps.lib.errors import Conflict, Forbidden, Invalid, NotFound
from apps.reviews.access import reviewer_named
from apps.reviews.input_checks import typed_line
from apps.reviews.models import Item, Queue, Review, State
from apps.reviews.rubrics import DEFAULT_QUESTIONS, Question, checked
from apps.reviews.saved_filters import checked_query
from apps.reviews.sight import Sight
from apps.sessions.filters import filtered_sessions
from apps.sessions.models import Session

MAX_ITEMS = 2_000


@dataclass(frozen=True, slots=True)
class Loss:
    """What deleting a queue takes with it."""

    reviews: list[tuple[int, str]]  # The id and state of each that holds work.
    hidden: int  # How many of those are of sessions that the person cannot read.

    @property
    def submitted(self) -> int:
        return sum(state == State.SUBMITTED for _, state in self.reviews)

    @property
    def drafts(self) -> int:
        return len(self.reviews) - self.submitted

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.reviews)


@transaction.atomic
def create_queue(
    name: str,
    sessions: Sequence[Session] = (),
    *,
    by: User,
    query: str | None = None,
    sample_size: int | None = None,
    questions: Sequence[Question] = DEFAULT_QUESTIONS,
    reviewers: Sequence[str] | None = None,
    reviews_per_session: int = 1,
) -> Queue:
    """Of these sessions in this order, or of those that match a query. Reviewers are names; by default its maker."""
    require_reviewer(by)
    if sample_size is not None and not 1 <= sample_size <= MAX_ITEMS:
        raise Invalid("sample_size", f"Sample between 1 and {MAX_ITEMS:,} sessions.")
    if query is None and sample_size is not None:
        raise Invalid("sample_size", "A sample is drawn from a filter.")
    query = None if query is None else checked_query(by, query)
    queue = Queue.objects.create(name=typed_line("name", name, 100), owner=by, query=query, sample_size=sample_size)
    _set_questions(queue, questions)
    added = _set_reviewers(queue, [by.username] if reviewers is None else reviewers, reviews_per_session)
    queue.save()
    if not (add_sessions(queue, sessions, by=by) if query is None else add_matches(queue, by=by)):
        raise Invalid("query", "No session matches, so the queue would be empty.")
    _require_readers("reviewers", added, queue, by)
    return queue


@transaction.atomic
def change_queue(
    queue: Queue,
    *,
    by: User,
    name: str | None = None,
    questions: Sequence[Question] | None = None,
    rubric_version: int | None = None,
    reviewers: Sequence[str] | None = None,
    reviews_per_session: int | None = None,
    closed: bool | None = None,
    owner: str | None = None,
) -> Queue:
    """Changes what is given. `rubric_version` is the version that new questions were based on."""
    lock_queue(queue)
    require_manager(queue, by)
    if questions is not None:
        if rubric_version not in (None, queue.rubric.version) and checked(questions) != queue.rubric.questions:
            raise Conflict(f"The rubric has changed meanwhile, to version {queue.rubric.version}. Nothing was saved.")
        _set_questions(queue, questions)
    if reviewers is not None or reviews_per_session is not None:
        added = _set_reviewers(queue, reviewers, reviews_per_session)
        _require_readers("reviewers", added, queue, by)
    if owner is not None and owner.lower() != queue.owner.username.lower():
        _set_owner(queue, reviewer_named("owner", owner), by)
    queue.name = queue.name if name is None else typed_line("name", name, 100)
    queue.closed = queue.closed if closed is None else closed
    queue.save()
    return queue


def loss_of(queue: Queue, user: User) -> Loss:
    reviews = Review.objects.filter(item__queue=queue).begun()
    hidden = reviews.exclude(item__in=Item.objects.visible_to(user)).count()
    return Loss(list(reviews.order_by("pk").values_list("pk", "state")), hidden)


@transaction.atomic
def delete_queue(queue: Queue, *, by: User, shown: str | None = None) -> None:
    """`shown` is the fingerprint of the `Loss` that was confirmed."""
    lock_queue(queue)
    require_manager(queue, by)
    require_as_shown(shown, loss_of(queue, by).reviews)
    target = f"queue {queue.pk} of {queue.owner}"
    # Every admin reads the log, so the name is filed under a source that they can read, and hidden with it.
    if item := queue.items.filter(session__in=Session.objects.shared()).first():
        audit(by, "queue.delete", target, item.session.source_id, queue=queue.name)
    else:
        audit(by, "queue.delete", target)
    queue.delete()


def add_sessions(queue: Queue, sessions: Sequence[Session], *, by: User) -> int:
    """Returns how many were new to the queue."""
    require_reviewer(by)
    ids = [session.pk for session in sessions]
    visible = set(Session.objects.visible_to(by).filter(pk__in=ids).values_list("pk", flat=True))
    return _add(queue, [pk for pk in ids if pk in visible])


def add_matches(queue: Queue, *, by: User) -> int:
    """Every match of the queue's filter that it lacks, or a fresh random sample of those."""
    require_reviewer(by)
    if by != queue.owner:
        raise Forbidden(f"Only {queue.owner} can run this queue's filter again.")
    if queue.query is None:
        raise Conflict("This queue has no filter. Add sessions to it one by one.")
    matches = filtered_sessions(by, queue.query).exclude(queue_items__queue=queue)
    ids = list(matches.order_by("-active_at", "-pk").values_list("pk", flat=True))
    return _add(queue, random.sample(ids, min(queue.sample_size, len(ids))) if queue.sample_size else ids)


def can_manage(queue: Queue, user: User) -> bool:
    """Its owner and admins can. So can its reviewers once the owner has left, as no admin may be able to see it."""
    if not user.can_review:
        return False
    if user.is_admin or user.pk == queue.owner_id:
        return True
    return not queue.owner.can_review and user in queue.reviewers.all()


def require_manager(queue: Queue, user: User) -> None:
    if not can_manage(queue, user):
        raise Forbidden("Only a queue's owner, or an admin, can change it.")


def lock_queue(queue: Queue) -> None:
    try:
        queue.refresh_from_db(from_queryset=Queue.objects.select_for_update())
    except Queue.DoesNotExist:
        raise NotFound("This queue has been deleted.") from None


@transaction.atomic
def _add(queue: Queue, session_ids: list[int]) -> int:
    lock_queue(queue)
    if queue.closed:
        raise Conflict("This queue is closed.")
    present = set(queue.items.values_list("session", flat=True))
    new = [pk for pk in dict.fromkeys(session_ids) if pk not in present]
    if len(present) + len(new) > MAX_ITEMS:
        raise Invalid(
            "sample_size", f"A queue holds at most {MAX_ITEMS:,} sessions. Take a sample of these {len(new):,}."
        )
    return len(Item.objects.bulk_create(Item(queue=queue, session_id=pk) for pk in new))


def _set_questions(queue: Queue, questions: Sequence[Question]) -> None:
    content = [{"text": question.text, "options": list(question.options)} for question in checked(questions)]
    latest = queue.rubrics.order_by("version").last()
    if not latest or latest.content != content:
        queue.rubrics.create(version=latest.version + 1 if latest else 1, content=content)


def _set_reviewers(queue: Queue, names: Sequence[str] | None, per_session: int | None) -> set[User]:
    """Returns those who are new. Someone who can no longer review may stay, but not be added."""
    before = {person.username.lower(): person for person in queue.reviewers.all()}
    people = set(before.values())
    if names is not None:
        people = {before.get(name.lower()) or reviewer_named("reviewers", name) for name in set(names)}
    if not people:
        raise Invalid("reviewers", "Choose at least one reviewer.")
    if per_session is not None:
        queue.reviews_per_session = per_session
    if not 1 <= queue.reviews_per_session <= len(people):
        raise Invalid("reviews_per_session", f"Ask for at least 1 and at most {len(people)}, the number of reviewers.")
    queue.reviewers.set(people)
    return people - set(before.values())


def _set_owner(queue: Queue, owner: User, by: User) -> None:
    """The owner is shown the queue's filter, so it is dropped if it names something that is hidden from them."""
    _require_readers("owner", [owner], queue, by)
    if queue.query and not Sight(owner).covers(queue.query):
        queue.query = None
    queue.owner = owner


def _require_readers(field: str, people: Iterable[User], queue: Queue, by: User) -> None:
    """Refuses whoever can read none of the sessions. `queue_warnings` tells of those who can read only some."""
    items = Item.objects.visible_to(by).filter(queue=queue)
    for person in sorted(people, key=str):
        if items.exists() and not items.visible_to(person).exists():
            raise Invalid(field, f"{person} cannot read any session of “{queue}”.")
