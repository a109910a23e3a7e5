"""The open work of people who can no longer review, because they were deactivated or made viewers."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Q
from django.utils.text import get_text_list

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.core.confirming import fingerprint
from apps.core.templatetags.formats import counted
from apps.lib.errors import Conflict, NotFound
from apps.reviews.access import all_reviewers, reviewer_named, visible_threads
from apps.reviews.comments import assign_thread
from apps.reviews.handover import assign
from apps.reviews.models import Assignment, Queue, Thread
from apps.reviews.queues import can_manage, change_queue, lock_queue
from apps.sessions.models import Session


@dataclass(slots=True)
class LeftWork:
    """What one person left, as far as whoever looks may read and change it."""

    sessions: list[Session] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)
    queues: list[Queue] = field(default_factory=list)  # Open ones that they own or review in.

    def __str__(self) -> str:
        counts = {"session": len(self.sessions), "thread": len(self.threads), "queue": len(self.queues)}
        return str(get_text_list([counted(count, noun) for noun, count in counts.items() if count], "and"))

    @property
    def fingerprint(self) -> str:
        return fingerprint([(type(row).__name__, row.pk) for row in (*self.sessions, *self.threads, *self.queues)])


def left_work(user: User) -> dict[User, LeftWork]:
    """By the person who left it."""
    if not user.can_review:
        return {}
    leavers = User.objects.exclude(pk__in=all_reviewers())
    left: dict[User, LeftWork] = defaultdict(LeftWork)
    assignments = Assignment.objects.filter(assignee__in=leavers, session__in=Session.objects.visible_to(user))
    for assignment in assignments.select_related("assignee", "session").order_by("pk"):
        left[assignment.assignee].sessions.append(assignment.session)
    threads = visible_threads(user).filter(assignee__in=leavers, resolved_by=None)
    for thread in threads.select_related("assignee", "session").order_by("pk"):
        assert thread.assignee
        left[thread.assignee].threads.append(thread)
    queues = Queue.objects.visible_to(user).filter(Q(owner__in=leavers) | Q(reviewers__in=leavers), closed=False)
    for queue in queues.distinct().select_related("owner").prefetch_related("reviewers").order_by("pk"):
        for person in {queue.owner, *queue.reviewers.all()}:
            if not person.can_review and can_manage(queue, user):
                left[person].queues.append(queue)
    return {person: left[person] for person in sorted(left, key=str)}


@transaction.atomic
def hand_on(name: str, successor_name: str, *, by: User, shown: str | None = None) -> LeftWork:
    """Give all that a person left to someone else, or none of it. Reviews and comments stay their author's."""
    require_reviewer(by)
    successor = reviewer_named("to", successor_name)
    left = left_work(by)
    leaver = next((person for person in left if person.username.lower() == name.lower()), None)
    if not leaver:
        raise NotFound("This person has left nothing that is still to be handed on.")
    work = left[leaver]
    if shown not in (None, work.fingerprint):
        raise Conflict(f"What {leaver} left has changed meanwhile, so nothing was handed on. Check it again.")
    previous = {session.pk: leaver.username for session in work.sessions}
    assign(work.sessions, successor.username, previous=previous, by=by)
    for thread in work.threads:
        assign_thread(thread, successor.username, previous=leaver.username, by=by)
    for queue in work.queues:
        _replace_in(queue, leaver, successor, by)
    return work


def _replace_in(queue: Queue, leaver: User, successor: User, by: User) -> None:
    """If the successor reviews in it already, the queue has one reviewer fewer and may ask for one review fewer."""
    lock_queue(queue)
    reviewers = {successor if person == leaver else person for person in queue.reviewers.all()}
    change_queue(
        queue,
        by=by,
        owner=successor.username if queue.owner == leaver else None,
        reviewers=[person.username for person in reviewers],
        reviews_per_session=min(queue.reviews_per_session, len(reviewers)),
    )
