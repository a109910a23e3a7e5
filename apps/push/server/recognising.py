"""Recognising what an earlier data folder on the same machine pushed. Its key is gone, so every alias is new.

Text has paths and ids to be known by. Totals have only the moments at which their sessions began.
"""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from apps.core.times import from_ms, to_ms
from apps.push.messages import Offer, Piece
from apps.push.models import PushedSession, PushedSource
from apps.sessions.models import Session
from apps.sources.models import ALIAS_PREFIX, Source


def earlier_source(pushed: QuerySet[PushedSource], offer: Offer) -> PushedSource | None:
    """Find an offered source among the sender's own. Two folders that came with their paths are told apart by those."""
    alike = pushed.filter(source__machine=offer.machine, source__kind=offer.kind)
    strangers = alike.filter(alias__in=offer.strangers)
    if offer.has_text:
        same_folder = alike.filter(source__path=offer.path).first()
        if same_folder:
            return same_folder
        strangers = strangers.filter(source__path__startswith=ALIAS_PREFIX)
    shared = {
        each: _began_at(Session.objects.filter(source=each.source_id), offer.starts).count() for each in strangers
    }
    return max(filter(shared.get, shared), key=shared.__getitem__, default=None)


def earlier_session(source: Source, piece: Piece, native_id: str) -> Session | None:
    claimed = PushedSession.objects.filter(source=source, session__isnull=False).values("session")
    unclaimed = source.sessions.exclude(pk__in=claimed)
    keys = [step.key for step in piece.record.steps]
    for session in unclaimed.filter(native_id=native_id):
        if not source.format.reuses_ids or session.steps.values_list("key", flat=True).first() in (None, *keys[:1]):
            return session
    if piece.began_at is None:
        return None

    def likeness(session: Session) -> tuple[int, bool]:
        """A fork begins at the same moment as its original."""
        held = set(session.steps.values_list("key", flat=True))
        return -len(held.symmetric_difference(keys)), to_ms(session.active_at) == piece.active_at

    bare = unclaimed.filter(native_id__startswith=ALIAS_PREFIX, active_at__lte=from_ms(piece.active_at))
    return max(_began_at(bare, [piece.began_at]), key=likeness, default=None)


def _began_at(sessions: QuerySet[Session], times_ms: Iterable[int]) -> QuerySet[Session]:
    moments = list(map(from_ms, times_ms))
    return sessions.filter(Q(started_at__in=moments) | Q(started_at=None, active_at__in=moments))
