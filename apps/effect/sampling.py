"""Queueing sessions from both sides of a revision for review."""

import random

from django.db.models import Q
from django.utils.text import Truncator

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.configs.models import Revision
from apps.effect.sides import period_of, revision_before
from apps.lib.errors import Conflict
from apps.reviews.models import Item, Queue, Review, State
from apps.reviews.queues import create_queue
from apps.reviews.rubrics import DEFAULT_QUESTIONS
from apps.sessions.models import Session, SessionQuerySet
from apps.sources.models import Source

PER_SIDE = 15  # More than it takes, since some answers will be "Not applicable".


def queue_sample(revision: Revision, *, by: User, per_side: int = PER_SIDE) -> Queue:
    """Make a queue of sessions from both sides, shuffled so that the order does not tell the side.

    It asks what these sessions were last asked.
    """
    require_reviewer(by)
    previous = revision_before(revision)
    if not previous:
        raise Conflict("This is the first revision, so there is no other side to sample.")
    before = period_of(previous, by).sessions
    after = period_of(revision, by).sessions
    if not (before.exists() and after.exists()):
        raise Conflict("A sample needs sessions on both sides of the revision.")
    sessions = list(Session.objects.filter(pk__in=_pick({"before": before, "after": after}, per_side)))
    random.shuffle(sessions)
    latest = Queue.objects.filter(items__session__in=before | after).order_by("pk").last()
    questions = latest.rubric.questions if latest else DEFAULT_QUESTIONS
    return create_queue(_unused(_name(revision), by), sessions, by=by, questions=questions)


def _pick(sides: dict[str, SessionQuerySet], per_side: int) -> list[int]:
    """Pick unscored sessions that wait in no queue. A side with none left gives as many scored ones as the other."""
    scored = Q(pk__in=Review.objects.filter(state=State.SUBMITTED).values("item__session"))
    queued = Q(pk__in=Item.objects.filter(queue__closed=False).values("session"))
    fresh = {name: _sample(side.exclude(scored | queued), per_side) for name, side in sides.items()}
    size = max(len(ids) for ids in fresh.values())
    if not size:
        raise Conflict("Every session on both sides is scored, or waits in a queue already.")
    picked = []
    for name, side in sides.items():
        ids = fresh[name] or _sample(side.filter(scored), size)
        if not ids:
            raise Conflict(f"Every session {name} the revision waits in a queue already. Score or close that first.")
        picked += ids
    return picked


def _sample(sessions: SessionQuerySet, size: int) -> list[int]:
    ids = list(sessions.values_list("pk", flat=True))
    return random.sample(ids, min(size, len(ids)))


def _unused(name: str, user: User) -> str:
    taken = set(Queue.objects.visible_to(user).values_list("name", flat=True))
    unused = name
    number = 1
    while unused in taken:
        number += 1
        unused = f"{name} ({number})"
    return unused


def _name(revision: Revision) -> str:
    """Name the queue. Whoever may read one of its sessions sees it, and may not be allowed to see the config."""
    entry = revision.entry
    name = Truncator(" ".join(entry.name.split())).chars(50)
    subject = name if Source.objects.wholly_shared().contains(entry.source) else "a config"
    return f"Before and after revision {revision.number} of {subject}"
