"""A store's config files as entries."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from apps.configfiles.data import Unparsable
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Configs, Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.schema import Kind, Scope
from apps.lib.disk import stamp_of


@dataclass(slots=True)
class Inventory:
    entries: list[Found] = field(default_factory=list)  # The stronger of two with one name comes first.
    problems: list[Unparsable] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)  # The files that were there to read.
    unread: dict[str, Unparsable] = field(default_factory=dict)  # The files and folders that gave no entries, and why.

    def at(self, address: str) -> Found | None:
        return next((found for found in self.entries if found.address == address), None)


def read_configs(draft: Draft, kind: Kind | None = None) -> Inventory:
    """`kind` passes over the places of other kinds."""
    inventory = Inventory()
    found: dict[str, Found] = {}
    for place in draft.configs.own_places(draft.folders):
        if kind not in (None, place.dialect.kind):
            continue
        for path in place.layout.files(draft.folders, place):
            for entry in _read_file(draft, place, path, inventory):
                found.setdefault(entry.address, entry)
    for folder, cause in draft.folders.unreadable.items():
        inventory.unread[folder] = Unparsable(cause, path=folder)
        inventory.problems.append(inventory.unread[folder])
    inventory.entries = list(found.values())
    return inventory


def all_places(draft: Draft, kind: Kind) -> Iterator[Place]:
    """Where entries of this kind can be, but for plugins and the files that do not parse."""
    for place in draft.configs.own_places(draft.folders):
        try:
            inner = place.layout.places_in(draft, place)
        except Unparsable:
            continue
        yield from (each for each in inner if each.dialect.kind == kind and each.scope != Scope.PLUGIN)


def open_places(draft: Draft, kind: Kind) -> list[Place]:
    """Where a new entry of this kind can go."""
    found = []
    for place in all_places(draft, kind):
        try:
            if place.layout.takes_new(draft, place):
                found.append(place)
        except Unparsable:
            continue
    return found


def stamps(configs: Configs, root: Path) -> list[tuple[str, str]]:
    """Differs whenever a config may have changed."""
    folders = Folders(root)
    paths = [path for place in configs.own_places(folders) for path in place.layout.files(folders, place)]
    paths += configs.further_files(folders)
    found = list(folders.unreadable.items())
    for path in paths:
        try:
            found.append((path, stamp_of(os.stat(f"{root}/{path}"))))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            found.append((path, str(error.errno)))
    return found


def _read_file(draft: Draft, place: Place, path: str, inventory: Inventory) -> list[Found]:
    """The file's entries. What is wrong with it is noted in the inventory."""
    read: list[Found | Unparsable] = []
    try:
        if draft.text(path) is not None:
            inventory.paths.add(path)
            for inner in place.layout.places_in(draft, place):
                read += inner.layout.read(draft, inner, path)
    except Unparsable as error:
        inventory.paths.add(path)
        inventory.unread[path] = Unparsable(error.cause, error.line, error.path or path)
        inventory.problems.append(inventory.unread[path])
        return []
    inventory.problems += [each for each in read if isinstance(each, Unparsable)]
    return [each for each in read if isinstance(each, Found)]
