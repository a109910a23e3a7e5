"""Counting what goes when sessions are removed, for the confirmation that comes first."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, Q
from django.utils.text import get_text_list

from apps.core.bulk import in_batches
from apps.core.confirming import fingerprint
from apps.core.templatetags.formats import counted
from apps.sessions.models import Session
from apps.sources.models import Source


@dataclass(frozen=True, slots=True)
class Loss:
    session_ids: tuple[int, ...] = ()
    sessions: int = 0  # Counted as the list does, without their subagents.
    subagents: int = 0
    last_copies: int = 0  # Of both, those whose files are gone from the store.
    comments: int = 0
    scores: int = 0  # Submitted reviews and verdicts.

    def __str__(self) -> str:
        parts = [counted(self.sessions, "session")]
        for count, noun in ((self.subagents, "subagent"), (self.comments, "comment"), (self.scores, "score")):
            if count:
                parts.append(counted(count, noun))
        return get_text_list(parts, "and")

    @property
    def fingerprint(self) -> str:
        return fingerprint(self)


def loss_of(sessions: Iterable[Session]) -> Loss:
    """Count what goes with these sessions, which must include their subagents."""
    by_id = {session.pk: session for session in sessions}
    ids = sorted(by_id)
    subagents = sum(session.parent_id in by_id for session in by_id.values())
    # Reviews lie in a higher layer, so they are reached by the names of their relations.
    reviews = Count("queue_items__reviews", filter=Q(queue_items__reviews__state="submitted"))
    return Loss(
        session_ids=tuple(ids),
        sessions=len(ids) - subagents,
        subagents=subagents,
        last_copies=sum(session.archived for session in by_id.values()),
        comments=_total(ids, Count("threads__comments")),
        scores=_total(ids, reviews) + _total(ids, Count("verdicts")),
    )


def loss_of_source(source: Source) -> Loss:
    return loss_of(source.sessions.only("source", "parent", "archived"))


def with_subagents(sessions: list[Session]) -> list[Session]:
    """The sessions, and then their subagents, each after its parent."""
    everyone: list[Session] = []
    while sessions:
        everyone += sessions
        parents = [session.pk for session in sessions]
        sessions = []
        for some in in_batches(parents):
            sessions += Session.objects.filter(parent__in=some)
    return everyone


def _total(session_ids: list[int], count: Count) -> int:
    return sum(Session.objects.filter(pk__in=some).aggregate(total=count)["total"] for some in in_batches(session_ids))
