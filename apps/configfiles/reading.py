"""Reading a store's config files as entries."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from apps.configfiles.data import Unparsable
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Configs, Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.schema import ConfigKind, Scope


@dataclass(slots=True)
class Inventory:
    by_address: dict[str, Found] = field(default_factory=dict)  # The stronger of two with one name comes first.
    problems: list[Unparsable] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)  # The files that were there to read.
    unread: dict[str, Unparsable] = field(default_factory=dict)  # The files and folders that are at fault, and why.

    @property
    def entries(self) -> list[Found]:
        return list(self.by_address.values())


def read_configs(draft: Draft, kind: ConfigKind | None = None) -> Inventory:
    """Read every entry, or only the places of one kind."""
    inventory = Inventory()
    for place in draft.configs.places(draft.folders):
        if kind in (None, place.dialect.kind):
            for path in place.layout.files(draft.folders, place):
                _read_file(draft, place, path, inventory)
    for folder, cause in draft.folders.unreadable.items():
        inventory.unread[folder] = Unparsable(cause, path=folder)
        inventory.problems.append(inventory.unread[folder])
    return inventory


def entry_at(draft: Draft, address: str) -> Found | None:
    return read_configs(draft).by_address.get(address)


def all_places(draft: Draft, kind: ConfigKind) -> Iterator[Place]:
    """List where entries of this kind can be, but for plugins and the files that do not parse."""
    for outer in draft.configs.places(draft.folders):
        with suppress(Unparsable):
            for place in outer.layout.places_in(draft, outer):
                if place.dialect.kind == kind and place.scope != Scope.PLUGIN:
                    yield place


def open_places(draft: Draft, kind: ConfigKind) -> list[Place]:
    """List where a new entry of this kind can go."""
    places = []
    for place in all_places(draft, kind):
        with suppress(Unparsable):
            if place.layout.takes_new(draft, place):
                places.append(place)
    return places


def stamps(configs: Configs, folders: Folders) -> dict[str, str]:
    """Stamp every config file. The result differs whenever a config may have changed."""
    paths = [*configs.switch_files, *configs.further_files(folders)]
    for place in configs.places(folders):
        paths += place.layout.files(folders, place)
    found = dict(folders.unreadable)
    for path in paths:
        if stamp := folders.stamp(path):
            found[path] = stamp
    return found


def _read_file(draft: Draft, place: Place, path: str, inventory: Inventory) -> None:
    results: list[Found | Unparsable] = []
    try:
        if not draft.has(path):
            return
        for inner in place.layout.places_in(draft, place):
            results += inner.layout.read(draft, inner, path)
    except Unparsable as error:
        results = [Unparsable(error.cause, error.line, error.path or path)]
    inventory.paths.add(path)
    for result in results:
        if isinstance(result, Found):
            inventory.by_address.setdefault(result.address, result)
        else:
            inventory.problems.append(result)
            inventory.unread[path] = result
