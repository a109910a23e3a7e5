"""Changing a source's settings."""

from typing import Any

from django.db import transaction
from django.dispatch import Signal

from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.accounts.people import real_people
from apps.lib.errors import Forbidden, Invalid
from apps.sources.access import can_read_all, is_manager, name_for, owner_has_left, require_manager
from apps.sources.models import Source, Visibility
from apps.sources.sharing import NARROWEST_FIRST, narrowest

MAX_RETENTION_DAYS = 36_500

sharing_changed = Signal()  # Sent with the `source` that has another visibility or owner.


def changeable_settings(source: Source, user: User) -> list[str]:
    """An admin changes nothing that would let them read what an owner has not shared."""
    if not is_manager(source, user):
        return []
    is_owner = source.owner_id == user.pk
    admin_reads_it = user.is_admin and (is_owner or source.visibility == Visibility.TEAM)
    admin_reads_its_files = admin_reads_it and not source.machine and can_read_all(source, user)
    allowed = {
        "name": is_owner or admin_reads_it,
        "owner": admin_reads_its_files,
        "visibility": is_owner or source.owner_id is None or owner_has_left(source),
        "rest_visibility": is_owner,
        "writable": admin_reads_its_files,
        "retention_days": True,
    }
    return [name for name, is_allowed in allowed.items() if is_allowed]


def allowed_visibilities(source: Source) -> list[str]:
    """What someone who has left did not share stays unshared."""
    if owner_has_left(source):
        return NARROWEST_FIRST[: NARROWEST_FIRST.index(source.visibility) + 1]
    return NARROWEST_FIRST


@transaction.atomic
def change_source(source: Source, *, by: User | None, **settings: Any) -> None:
    """`by` is None for the command line, whose user holds the database anyway."""
    changes = {name: value for name, value in settings.items() if value != getattr(source, name)}
    if by:
        _require_allowed(source, by, changes)
    if "owner" in changes and source.owner and source.sessions.kept_back().exists():
        raise Invalid("owner", f"{source.owner} keeps some of its sessions back, so it cannot pass to someone else.")
    for name, value in changes.items():
        setattr(source, name, value)
    check_settings(source)
    if "owner" in changes:
        check_owner(source)
    if changes:
        source.save(update_fields=list(changes))
        audit(
            by,
            "source.change",
            name_for(source, by),
            source.pk,
            **{name: str(value) for name, value in changes.items()},
        )
    if changes.keys() & {"visibility", "rest_visibility", "owner"}:
        sharing_changed.send(None, source=source)


def check_settings(source: Source) -> None:
    if not source.name.strip() or not source.name.isprintable():
        raise Invalid("name", "Give it a name, on one line.")
    if narrowest(source.visibility, source.rest_visibility) != Visibility.TEAM and not source.owner:
        raise Invalid("owner", "A source that the team cannot read needs an owner, or nobody could read it.")
    check_retention(source.retention_days)


def check_owner(source: Source) -> None:
    if source.owner and not source.sample and not real_people().contains(source.owner):
        raise Invalid("owner", f"{source.owner} is a made-up person from the sample data. Choose a real one.")


def check_retention(days: int | None) -> None:
    if days is not None and not 1 <= days <= MAX_RETENTION_DAYS:
        raise Invalid("retention_days", f"Give 1 to {MAX_RETENTION_DAYS:,} days, or nothing to keep sessions for ever.")


def _require_allowed(source: Source, user: User, changes: dict[str, Any]) -> None:
    require_manager(source, user)
    if refused := changes.keys() - set(changeable_settings(source, user)):
        raise Forbidden(f"You cannot change this source's {', '.join(sorted(refused))}.")
    if changes.get("visibility", source.visibility) not in allowed_visibilities(source):
        raise Forbidden(f"{source.owner} is deactivated, so their source can only be shared less.")
