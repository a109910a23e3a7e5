"""A store's own ids of its sessions: which session each names here, and which sessions Tracedesk would not show."""

from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from apps.core.paging import Paging, page_of_list
from apps.core.templatetags.formats import counted
from apps.core.times import to_ms
from apps.ingest.models import Tombstone
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.lib.text import clean
from apps.purge.removal import cutoff_of
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.editing.checking import checked_text


def check_showable(native_id: str) -> None:
    """Refuse an id that import would change."""
    if clean(checked_text("native_id", native_id, required=True)) != native_id:
        raise Invalid("native_id", "It cannot hold NUL or a terminal escape.")


def check_not_purged(native_id: str, purged: set[str]) -> None:
    if clean(native_id) in purged:
        raise Conflict(f"A session with the id {native_id!r} was purged from Tracedesk. Choose another id.")


def check_not_too_old(source: Source, last_active_ms: float | None) -> None:
    """Refuse a new session that retention would take at once. An unknown time counts as now."""
    if source.retention_days and last_active_ms and last_active_ms < to_ms(cutoff_of(source.retention_days)):
        period = counted(source.retention_days, "day")
        raise Conflict(f"It is older than the {period} for which {source} keeps sessions. Raise that period first.")


def purged_ids(source: Source) -> set[str]:
    """List the ids under which whatever was written would stay hidden."""
    return set(_tombstones(source).filter(expired_at=None).values_list("native_id", flat=True))


def hidden_ids(source: Source) -> set[str]:
    """List the purged or expired sessions. Their files are still in the store, and routes must pass over them."""
    return set(_tombstones(source).values_list("native_id", flat=True))


def require_shown(source: Source, native_id: str) -> None:
    if native_id in hidden_ids(source):
        raise NotFound(f"The session {native_id!r} was purged from Tracedesk.")


def _tombstones(source: Source) -> QuerySet[Tombstone]:
    """Leave out the ids that a later session has taken."""
    return source.tombstones.exclude(native_id__in=source.sessions.filter(replaced=False).values("native_id"))


def session_ids(source: Source) -> dict[str, int]:
    return dict(source.sessions.filter(replaced=False).values_list("native_id", "pk"))


def page_of_ids(source: Source, native_ids: Iterable[str], paging: Paging) -> dict[str, Any]:
    """Page through a store's own listing without its hidden sessions, and give each item its id in Tracedesk."""
    hidden = hidden_ids(source)
    ids = session_ids(source)
    items = [{"native_id": each, "session_id": ids.get(each)} for each in native_ids if each not in hidden]
    return page_of_list(items, paging)


def session_id_of(source: Source, native_id: str) -> int | None:
    return source.sessions.filter(native_id=clean(native_id), replaced=False).values_list("pk", flat=True).first()


def written_session(source: Source, native_id: str) -> Session:
    if session := source.sessions.filter(native_id=clean(native_id), replaced=False).first():
        return session
    raise Conflict(f"{native_id!r} was written, but is not shown here: it is older than {source} keeps sessions for.")
