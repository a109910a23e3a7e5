"""A store's own ids of its sessions: which session each names here, and which were purged."""

from django.db.models import QuerySet

from apps.ingest.models import Tombstone
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.lib.text import clean
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.plans import checked_text


def check_new_id(source: Source, native_id: str) -> None:
    """Refuses an id under which Tracedesk could not show the new session."""
    if clean(checked_text("native_id", native_id, required=True)) != native_id:
        raise Invalid("native_id", "It cannot hold NUL or a terminal escape.")
    check_not_purged(source, native_id)


def check_not_purged(source: Source, native_id: str) -> None:
    if clean(checked_text("native_id", native_id)) in purged_ids(source):
        raise Conflict(why_purged(native_id))


def purged_ids(source: Source) -> set[str]:
    """Whatever was written under these ids would stay hidden. An id that a later session has taken is not one."""
    return set(_tombstones(source).filter(expired_at=None).values_list("native_id", flat=True))


def hidden_ids(source: Source) -> set[str]:
    """Purged or expired sessions. Their files are still in the store, and routes that read it must pass over them."""
    return set(_tombstones(source).values_list("native_id", flat=True))


def require_shown(source: Source, native_id: str) -> None:
    if native_id in hidden_ids(source):
        raise NotFound(f"The session {native_id!r} was purged from Tracedesk.")


def _tombstones(source: Source) -> QuerySet[Tombstone]:
    return source.tombstones.exclude(native_id__in=source.sessions.filter(replaced=False).values("native_id"))


def why_purged(native_id: str) -> str:
    return f"A session with the id {native_id!r} was purged from Tracedesk. Choose another id."


def session_ids(source: Source) -> dict[str, int]:
    return dict(source.sessions.filter(replaced=False).values_list("native_id", "pk"))


def session_id_of(source: Source, native_id: str) -> int | None:
    return source.sessions.filter(native_id=clean(native_id), replaced=False).values_list("pk", flat=True).first()


def written_session(source: Source, native_id: str) -> Session:
    if session := source.sessions.filter(native_id=clean(native_id), replaced=False).first():
        return session
    raise Conflict(f"{native_id!r} was written, but is not shown here: it is older than {source} keeps sessions for.")
