"""Filters of the session list that people keep as tabs."""

from urllib.parse import parse_qsl, urlencode

from django.db import IntegrityError, transaction
from django.db.models import Q

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.lib.errors import Conflict, Forbidden, Invalid, NotFound
from apps.reviews.input_checks import typed_line
from apps.reviews.models import SavedFilter
from apps.reviews.sight import Sight
from apps.sessions.filters import chosen_filters, filtered_sessions

KNOWN_BUT_NOT_KEPT = {"page", "limit", "cursor"}


def visible_filters(user: User) -> list[SavedFilter]:
    """One's own filters, and the shared ones that name only what one can see. The oldest comes first."""
    sight = Sight(user)
    offered = SavedFilter.objects.filter(Q(owner=user) | Q(shared=True)).select_related("owner").order_by("pk")
    return [saved for saved in offered if saved.owner_id == user.pk or sight.covers(saved.query)]


def visible_filter(user: User, filter_id: int) -> SavedFilter:
    for saved in visible_filters(user):
        if saved.pk == filter_id:
            return saved
    raise NotFound("There is no such saved filter.")


def checked_query(user: User, query: str) -> str:
    """In one spelling. The list ignores a misspelt filter, but saved here it would quietly select everything."""
    query = query.encode(errors="replace").decode().removeprefix("?")
    chosen = chosen_filters(query)
    if unknown := {name for name, _ in parse_qsl(query)} - chosen.keys() - KNOWN_BUT_NOT_KEPT:
        raise Invalid("query", f"The session list has no filter {min(unknown)!r}.")
    filtered_sessions(user, chosen)
    return urlencode(chosen)


def save_filter(name: str, query: str, *, by: User, shared: bool = False) -> SavedFilter:
    if shared:
        require_reviewer(by)
    name = typed_line("name", name, 60)
    query = checked_query(by, query)
    try:
        with transaction.atomic():
            return SavedFilter.objects.create(owner=by, name=name, query=query, shared=shared)
    except IntegrityError:
        raise Conflict(f"You already have a filter called “{name}”.") from None


def delete_filter(saved: SavedFilter, *, by: User) -> None:
    if saved.owner_id != by.pk and not by.is_admin:
        raise Forbidden("Only its owner or an admin can delete a saved filter.")
    saved.delete()
