"""Finding the source that a request means, and whether this person may manage it or write to it."""

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.lib.errors import Forbidden, NotFound
from apps.sources.models import Source, SourceQuerySet, Visibility


def visible_sources(user: User) -> QuerySet[Source]:
    return Source.objects.visible_to(user).select_related("owner").order_by("name", "pk")


def visible_source(user: User, source_id: int) -> Source:
    return _one_of(Source.objects.visible_to(user), source_id)


def wholly_visible_source(user: User, source_id: int) -> Source:
    """Find a source for reading or changing its files, which hold what its owner keeps back too."""
    source = visible_source(user, source_id)
    _require_all(source, user)
    return source


def listed_source(user: User, source_id: int) -> Source:
    """It may share only its totals with this person, or nothing if its owner has left."""
    return _one_of(Source.objects.listed_for(user), source_id)


def visible_or_left_source(user: User, source_id: int) -> Source:
    return _one_of(Source.objects.visible_to(user) | Source.objects.left_to(user), source_id)


def can_read(source: Source, user: User) -> bool:
    return Source.objects.visible_to(user).contains(source)


def can_read_all(source: Source, user: User) -> bool:
    return Source.objects.wholly_visible_to(user).contains(source)


def name_for(source: Source, user: User | None) -> str:
    """The name by which this person knows it. None is a command or a rule."""
    if user and not can_read(source, user):
        return source.public_name
    return source.name


def owner_has_left(source: Source) -> bool:
    return bool(source.owner and not source.owner.is_active)


def is_manager(source: Source, user: User) -> bool:
    if source.owner_id == user.pk:
        return True
    return user.is_admin and (source.visibility != Visibility.PRIVATE or owner_has_left(source))


def require_manager(source: Source, user: User) -> None:
    if not is_manager(source, user):
        raise Forbidden("Only the source's owner or an admin can do this.")


def why_read_only(source: Source, user: User) -> str:
    """Empty if this person may write to this source."""
    if source.machine:
        return f"{source} is pushed from {source.machine}, so its files are not on this server."
    if not source.writable:
        return f"{source} is read-only. An admin can switch writing on under Sources."
    if not (user.is_admin or source.owner_id == user.pk):
        return f"Only an admin or its owner can change {source}."
    if not source.root.is_dir():
        return f"The folder of {source} cannot be reached."
    return ""


def require_writable(source: Source, user: User) -> None:
    if reason := why_read_only(source, user):
        raise Forbidden(reason)
    _require_all(source, user)


def _require_all(source: Source, user: User) -> None:
    if not can_read_all(source, user):
        raise Forbidden(f"Only a part of {source} is shared, so its files are not open to you.")


def _one_of(sources: SourceQuerySet, source_id: int) -> Source:
    if source := sources.select_related("owner").filter(pk=source_id).first():
        return source
    raise NotFound("There is no such source.")
