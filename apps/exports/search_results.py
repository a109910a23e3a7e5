"""Every session that a search finds, as the rows of a table."""

from collections.abc import Iterator
from datetime import tzinfo
from urllib.parse import urljoin

from django.utils import timezone

from apps.accounts.models import User
from apps.search.query import Query
from apps.search.results import Group, Order, search

SESSIONS_PER_SEARCH = 200
HEADER = ("session_id", "title", "person", "project", "store", "active_at", "matches", "snippets", "url")


def rows(user: User, query: Query, order: Order, site: str) -> Iterator[tuple[object, ...]]:
    """Read after the view has returned, so the viewer's time zone is taken now."""
    zone = timezone.get_current_timezone()
    return (_row(group, zone, site) for group in _groups(user, query, order, zone))


def _groups(user: User, query: Query, order: Order, zone: tzinfo) -> Iterator[Group]:
    cursor = None
    while True:
        with timezone.override(zone):
            found = search(user, query, limit=SESSIONS_PER_SEARCH, cursor=cursor, order=order)
        yield from found.items
        if not (cursor := found.next):
            return


def _row(group: Group, zone: tzinfo, site: str) -> tuple[object, ...]:
    session, source = group.session, group.session.source
    snippets = "\n".join(f"{snippet.label}: {snippet.text}" for snippet in group.snippets)
    facts = (session.pk, session.title, source.owner, session.project, source.kind, session.active_at.astimezone(zone))
    return (*facts, group.matches, snippets, urljoin(site, group.url))
