"""Recognising a purged session by its tombstone, so that it does not come back."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from apps.core.times import to_ms
from apps.ingest import copies
from apps.ingest.models import PurgedIdentity, Tombstone
from apps.ingest.prepare import PreparedSession
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.usage.ledger import request_facts


def purged_ids(source: Source, sessions: Sequence[PreparedSession]) -> set[str]:
    """Return the native ids of those sessions that were purged, or that expired and have been idle since."""
    by_native_id = defaultdict(list)
    for tombstone in source.tombstones.filter(native_id__in=[session.native_id for session in sessions]):
        by_native_id[tombstone.native_id].append(tombstone)
    purged = set()
    for session in sessions:
        for tombstone in by_native_id.get(session.native_id, ()):
            if not _is_another(session, tombstone) and not _is_active_again(session, tombstone):
                purged.add(session.native_id)
    purged |= _purged_elsewhere(source, [session for session in sessions if session.native_id not in by_native_id])
    if purged and not source.format.reuses_ids:  # If a stored session has the id, an earlier one was purged.
        purged -= set(source.sessions.filter(native_id__in=purged, replaced=False).values_list("native_id", flat=True))
    return purged


def _purged_elsewhere(source: Source, sessions: Sequence[PreparedSession]) -> set[str]:
    """Find the newcomers that copy purged sessions, unless a copy was left, and give them tombstones here too."""
    known = PurgedIdentity.objects.in_bulk([session.identity for session in sessions])
    purged = set()
    for session in sessions:
        if session.identity not in known:
            continue
        is_a_copy = Q(source__in=copies.sources_beside(source), identity=session.identity)
        if not Session.objects.filter(is_a_copy | Q(source=source, native_id=session.native_id)).exists():
            first_key = session.steps[0].key if session.steps and source.format.reuses_ids else ""
            source.tombstones.create(native_id=session.native_id, first_key=first_key)
            purged.add(session.native_id)
    return purged


def first_key_of(session: Session, first_key: str) -> str:
    """Return a tombstone's `first_key`: the first step's key, then a space and the last request's time, if any."""
    last_at = max((request.at_ms or 0 for request in request_facts(session)), default=0)
    return f"{first_key} {last_at}" if last_at else first_key


def _is_another(session: PreparedSession, tombstone: Tombstone) -> bool:
    """Whether a session begins otherwise than the purged one, or only after that one's last request."""
    first_key, _, last_at = tombstone.first_key.partition(" ")
    times = {request.at for request in session.record.requests if request.at}
    if not first_key or not session.steps or int(last_at or 0) in times:
        return False
    if first_key != session.steps[0].key:
        return True
    return bool(last_at) and min(times, default=0) > int(last_at)


def _is_active_again(session: PreparedSession, tombstone: Tombstone) -> bool:
    if not tombstone.expired_at:
        return False
    times = [step.data.columns.at_ms for step in session.steps if step.data]
    last_active = max(filter(None, [session.record.ended_at, *times]), default=session.modified_at or 0)
    return last_active > to_ms(tombstone.expired_at)
