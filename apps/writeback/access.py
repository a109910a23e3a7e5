"""Finding the store or session that a request means, and whether this person may change it."""

from collections.abc import Collection, Iterable

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from apps.accounts.models import User
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.sources.writes import why_read_only
from apps.stores.errors import Conflict, Forbidden, Invalid, NotFound
from apps.stores.plans import checked_text
from apps.stores.registry import FORMATS
from apps.stores.text import clean
from apps.sync.models import Tombstone


def visible_source(user: User, source_id: int) -> Source:
    return get_object_or_404(Source.objects.visible_to(user), pk=source_id)


def store_of_kind(user: User, source_id: int, kind: str) -> Source:
    """A source that this person may read, and whose files are on this server."""
    source = visible_source(user, source_id)
    if source.kind != kind:
        raise Invalid("source_id", f"This needs a store of {FORMATS[kind].label}, and {source} is not one.")
    _require_files(source)
    return source


def stored_session(user: User, session_id: int, kind: str) -> Session:
    """A session that is still in its store. The id of one that is not may belong to another by now."""
    session = visible_session(user, session_id)
    if session.source.kind != kind:
        raise Invalid("session_id", f"This needs a session of {FORMATS[kind].label}, and this is not one.")
    if session.archived or session.replaced:
        raise NotFound("This session is no longer in its store. Tracedesk keeps only an archived copy.")
    _require_files(session.source)
    return session


def require_writable(source: Source, user: User) -> None:
    if reason := why_read_only(source, user):
        raise Forbidden(reason)


def writable_session(user: User, session_id: int, kind: str) -> Session:
    session = stored_session(user, session_id, kind)
    require_writable(session.source, user)
    return session


def writable_sources(user: User, kinds: Collection[str]) -> list[Source]:
    sources = Source.objects.visible_to(user).filter(kind__in=kinds, writable=True).order_by("name", "pk")
    return [source for source in sources if not why_read_only(source, user)]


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


def reachable(sources: Iterable[Source]) -> list[Source]:
    return [source for source in sources if not source.machine and source.root.is_dir()]


def _require_files(source: Source) -> None:
    if source.machine:
        raise Forbidden(f"{source} is pushed from {source.machine}, so its files are not on this server.")
    if not source.root.is_dir():
        raise Conflict(f"The folder of {source} cannot be reached.")
