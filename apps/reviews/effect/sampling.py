"""Queueing sessions from both sides of a revision for review."""

import random

from django.db.models import Q
from django.utils.text import Truncator

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.configs.models import Revision
from apps.reviews.effect.sides import period_of, revision_before
from apps.reviews.models import Item, Queue, State
from apps.reviews.queues import create_queue
from apps.reviews.rubrics import DEFAULT_QUESTIONS
from apps.sessions.models import Session
from apps.sources.models import Visibility
from apps.stores.errors import Conflict

PER_SIDE = 15  # More than it takes, since some answers will be "Not applicable".


def queue_sample(revision: Revision, *, by: User, per_side: int = PER_SIDE) -> Queue:
    """Shuffled, so that the order does not tell the side. It asks what these sessions were last asked."""
    require_reviewer(by)
    if not (previous := revision_before(revision)):
        raise Conflict("This is the first revision, so there is no other side to sample.")
    sides = [period_of(each, by).sessions for each in (previous, revision)]
    if not all(side.exists() for side in sides):
        raise Conflict("A sample needs sessions on both sides of the revision.")
    items = Item.objects.filter(session__in=sides[0] | sides[1])
    taken = items.filter(Q(queue__closed=False) | Q(reviews__state=State.SUBMITTED)).values("session")
    free = [list(side.exclude(pk__in=taken).values_list("pk", flat=True)) for side in sides]
    picked = [pk for ids in free for pk in random.sample(ids, min(per_side, len(ids)))]
    if not picked:
        raise Conflict("Every session on both sides is scored, or waits in a queue already.")
    sessions = list(Session.objects.filter(pk__in=picked))
    random.shuffle(sessions)
    latest = Queue.objects.filter(pk__in=items.values("queue")).order_by("pk").last()
    questions = latest.rubric.questions if latest else DEFAULT_QUESTIONS
    return create_queue(_name(revision), sessions, by=by, questions=questions)


def _name(revision: Revision) -> str:
    """Whoever may read one of the sessions sees the queue, and they may not be allowed to see the config."""
    entry = revision.entry
    name = Truncator(" ".join(entry.name.split())).chars(50)
    subject = name if entry.source.visibility == Visibility.TEAM else "a config"
    return f"Before and after revision {revision.number} of {subject}"
