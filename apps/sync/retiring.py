"""Passing a deleted session's id to a new one, and back again. The old session stays, archived, with its reviews."""

from django.db import transaction
from django.db.models import F

from apps.core.locks import lock
from apps.sessions.models import Session
from apps.sources.models import RawFile, Source
from apps.sync.models import TrackedFile, TrackedUnit


def retire(source: Source, native_id: str) -> None:
    """If the session with this id is gone from the store, have the next files with the id read as a new one."""
    with lock(f"sync-{source.pk}"), transaction.atomic():
        _retire(source, native_id)


def reinstate(session: Session) -> None:
    """Give a retired session its id back, before its files return. No session in the store may have the id."""
    with lock(f"sync-{session.source_id}"), transaction.atomic():
        _retire(session.source, session.native_id)
        Session.objects.filter(pk=session.pk).update(replaced=False, revision=F("revision") + 1)


def _retire(source: Source, native_id: str) -> None:
    session = source.sessions.filter(native_id=native_id, archived=True, replaced=False).first()
    if not session:
        return
    Session.objects.filter(pk=session.pk).update(replaced=True, revision=F("revision") + 1)
    if not source.format.reuses_ids:
        source.tombstones.filter(native_id=native_id).delete()  # They are of sessions that had the id before it.
    # Its steps still point into the archived files, but no reader may take those for the new session's.
    RawFile.objects.filter(source=source, unit=session.unit).update(superseded=True)
    TrackedFile.objects.filter(source=source, unit=session.unit).delete()
    TrackedUnit.objects.filter(source=source, unit=session.unit).delete()
    Source.objects.filter(pk=source.pk).update(listing_digest=None)
