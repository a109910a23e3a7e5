"""All that a search finds, as the rows of a table."""

from collections.abc import Iterator
from datetime import tzinfo
from urllib.parse import urljoin

from django.utils import timezone

from apps.accounts.models import User
from apps.search.query import Query
from apps.search.results import Group, Order, Other, search
from apps.search.snippets import Snippet

SESSIONS_PER_SEARCH = 200
HEADER = ("session_id", "title", "person", "project", "store", "active_at", "matches", "snippets", "url")


def rows(user: User, query: Query, order: Order, site: str) -> Iterator[tuple[object, ...]]:
    """Read after the view has returned, so the viewer's time zone is taken now."""
    return _rows(user, query, order, site, timezone.get_current_timezone())


def _rows(user: User, query: Query, order: Order, site: str, zone: tzinfo) -> Iterator[tuple[object, ...]]:
    cursor = None
    while True:
        with timezone.override(zone):
            found = search(user, query, limit=SESSIONS_PER_SEARCH, cursor=cursor, order=order)
        yield from (_other_row(other, site) for other in found.others)
        yield from (_session_row(group, zone, site) for group in found.items)
        if not (cursor := found.next):
            return


def _other_row(other: Other, site: str) -> tuple[object, ...]:
    values = {"title": other.title.text, "snippets": _lines([other.snippet]), "url": urljoin(site, other.snippet.url)}
    return tuple(values.get(name) for name in HEADER)


def _session_row(group: Group, zone: tzinfo, site: str) -> tuple[object, ...]:
    session, source = group.session, group.session.source
    facts = (session.pk, session.title, source.owner, session.project, source.kind, session.active_at.astimezone(zone))
    return (*facts, group.matches, _lines(group.shown_snippets), urljoin(site, group.url))


def _lines(snippets: list[Snippet]) -> str:
    return "\n".join(f"{snippet.label}: {snippet.text}" for snippet in snippets)
