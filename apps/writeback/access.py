"""Finding the store or session that a request means, and whether this person may change it."""

from collections.abc import Collection, Iterable

from django.utils.text import get_text_list

from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.sessions.access import visible_session
from apps.sessions.models import Session
from apps.sources.access import require_writable, wholly_visible_source, why_read_only
from apps.sources.models import Source
from apps.stores.registry import FORMATS

WRITINGS = {kind: each.writing for kind, each in FORMATS.items() if each.writing}


def labels_of(kinds: Iterable[str]) -> str:
    """Name formats as "A, B or C"."""
    return str(get_text_list([FORMATS[kind].label for kind in kinds]))


def store_of_kind(user: User, source_id: int, *kinds: str) -> Source:
    """Find a source that this person may read, and whose files are on this server."""
    source = wholly_visible_source(user, source_id)
    if source.kind not in kinds:
        raise Invalid("source_id", f"This needs a store of {labels_of(kinds)}, and {source} is not one.")
    _require_files(source)
    return source


def stored_session(user: User, session_id: int, *kinds: str) -> Session:
    """Find a session that is still in its store. The id of one that is not may belong to another by now."""
    session = visible_session(user, session_id)
    if session.source.kind not in kinds:
        raise Invalid("session_id", f"This needs a session of {labels_of(kinds)}, and this is not one.")
    if session.archived or session.replaced:
        raise NotFound("This session is no longer in its store. Tracedesk keeps only an archived copy.")
    _require_files(session.source)
    return session


def writable_session(user: User, session_id: int, *kinds: str) -> Session:
    session = stored_session(user, session_id, *kinds)
    require_writable(session.source, user)
    return session


def writable_sources(user: User, kinds: Collection[str]) -> list[Source]:
    readable = Source.objects.wholly_visible_to(user).filter(kind__in=kinds).select_related("owner").order_by("pk")
    sources = [source for source in readable if not why_read_only(source, user)]
    return sorted(sources, key=lambda source: source.name.casefold())


def reachable(sources: Iterable[Source]) -> list[Source]:
    return [source for source in sources if not source.machine and source.root.is_dir()]


def _require_files(source: Source) -> None:
    if not source.root.is_dir():
        raise Conflict(f"The folder of {source} cannot be reached.")
