"""Working out which stores someone means by naming a folder, and how far that lets each be shared.

A store is only ever added whole, so naming a part of one must not share the rest.
"""

from dataclasses import dataclass
from pathlib import Path

from apps.accounts.models import User
from apps.accounts.people import first_admin
from apps.lib.errors import Invalid
from apps.sources.access import can_read_all
from apps.sources.models import Source, Visibility
from apps.sources.sharing import Sharing, default_visibility
from apps.stores.discovery import Store, holds_every_session, real_folder
from apps.stores.registry import FORMATS
from apps.sync.models import DismissedStore


@dataclass(frozen=True, slots=True)
class Found:
    store: Store
    folder: Path  # The one that was named.
    is_only_one: bool  # No other store was found there.
    source: Source | None
    purged: DismissedStore | None
    overlapping: list[Source]  # Those in or around it, which may hold the same files.

    def __str__(self) -> str:
        return f"{FORMATS[self.store.kind].label} store at {self.store.root}"

    @property
    def key(self) -> str:
        return f"{self.store.kind}:{self.store.root}"

    @property
    def is_root(self) -> bool:
        return self.folder == self.store.root

    @property
    def is_inside(self) -> bool:
        """Whether the store reaches beyond the folder that was named."""
        return not self.store.root.is_relative_to(self.folder)

    @property
    def is_partial(self) -> bool:
        """Whether some of its sessions lie beyond the folder that was named."""
        return not holds_every_session(self.folder, self.store)

    @property
    def sharing_when_purged(self) -> Sharing | None:
        if self.purged and self.purged.visibility:
            return Sharing(self.purged.visibility, self.purged.owner)
        return None

    def is_taken_for(self, user: User) -> bool:
        """Whether it is a source, or would show this person the files of one that they may not read."""
        return bool(self.source) or not all(can_read_all(each, user) for each in self.overlapping)

    def only_whole(self) -> Invalid:
        return Invalid(
            "folder",
            f"{self.folder} is only a part of the {self}, which can only be shared whole. Nothing was changed. "
            f"To share all of it, name {self.store.root} itself.",
        )


def source_at(store: Store) -> Source | None:
    return Source.objects.filter(kind=store.kind, path=str(store.root), machine="").first()


def purged_at(store: Store) -> DismissedStore | None:
    return DismissedStore.objects.filter(kind=store.kind, path=str(store.root), machine="").last()


def as_found(store: Store, folder: Path, *, is_only_one: bool) -> Found:
    return Found(store, real_folder(folder), is_only_one, source_at(store), purged_at(store), _overlapping(store))


def default_sharing(found: Found) -> Sharing:
    """Return a new source's sharing: never wider than what was named, or than its files were before."""
    limits = [Sharing(each.visibility, each.owner) for each in found.overlapping]
    if found.sharing_when_purged:
        limits.append(found.sharing_when_purged)
    usual = Sharing(Visibility.PRIVATE if found.is_partial else default_visibility(), None)
    narrow = [each for each in limits if each.visibility != Visibility.TEAM]
    return min([*narrow, usual], key=lambda sharing: sharing.width)


def new_sharing(found: Found, visibility: str | None, owner: User | None, by: User | None) -> Sharing:
    """Check the sharing that was asked for a new source, and fill in the defaults. `by` is None for a command."""
    default = default_sharing(found)
    sharing = with_owner(visibility or default.visibility, owner or default.owner, by)
    if found.is_partial and sharing.is_wider_than(with_owner(Visibility.PRIVATE, default.owner, by)):
        raise found.only_whole()
    earlier = found.sharing_when_purged
    if by and earlier and earlier.owner != by and sharing.is_wider_than(earlier):
        raise Invalid("visibility", f"{earlier.owner} did not share the {found} that widely before it was purged.")
    return sharing


def with_owner(visibility: str, owner: User | None, by: User | None) -> Sharing:
    """Give an owner to what the team cannot read: whoever adds it, or for a command the first admin."""
    if visibility != Visibility.TEAM and not owner:
        return Sharing(visibility, by or first_admin())
    return Sharing(visibility, owner)


def _overlapping(store: Store) -> list[Source]:
    if not FORMATS[store.kind].has_sessions:
        return []
    others = Source.objects.filter(kind=store.kind, machine="").exclude(path=str(store.root))
    return [each for each in others if each.root.is_relative_to(store.root) or store.root.is_relative_to(each.root)]
