"""An entry on disk, the place that it is in, and what a place's layout must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from apps.configfiles.data import Fields, KeyPath, Unparsable
from apps.configfiles.draft import Draft
from apps.configfiles.folders import Folders
from apps.configfiles.schema import Dialect, Fault, Kind, Scope

PLUGIN_IS_READ_ONLY = "It belongs to a plugin, and an update of the plugin would undo any change."


@dataclass(frozen=True, slots=True)
class Place:
    """A file, a table in a file, or a folder of files."""

    dialect: Dialect
    layout: "Layout"
    path: str
    scope: Scope = Scope.USER
    table: tuple[str, ...] = ()
    holder: str = ""  # The project, agent or plugin that its entries belong to.

    @property
    def id(self) -> str:
        return "|".join([self.path, *self.table])


@dataclass(frozen=True, slots=True)
class Found:
    """An entry as it is on disk, secrets and all."""

    place: Place
    name: str
    path: str
    at: KeyPath  # Within a file that holds several.
    fields: Fields

    @property
    def kind(self) -> Kind:
        return self.place.dialect.kind

    @property
    def layout(self) -> "Layout":
        return self.place.layout

    @property
    def handle(self) -> str:
        return self.layout.handle(self)

    @property
    def address(self) -> str:
        """Unique within a store."""
        return "\n".join([self.path, *self.place.table, self.name]) if self.at else self.path

    @property
    def native_id(self) -> str:
        return self.layout.native_id(self)

    @property
    def paths(self) -> list[str]:
        return [self.path, *self.layout.further_files(self)]

    @property
    def faults(self) -> list[Fault]:
        return own_faults(self.place.dialect, self.place.scope, self.path, self.name, self.fields)


class Layout(ABC):
    """How the entries of a place lie in its files. An agent's module overrides what that agent does differently."""

    has_names = True  # Otherwise an entry is known by its file.
    holds_name = False  # The name is among an entry's keys.

    def files(self, folders: Folders, place: Place) -> list[str]:
        """The files that may hold entries. They need not exist."""
        return [place.path]

    def places_in(self, draft: Draft, place: Place) -> list[Place]:
        """The place itself, and those that only the content of its file reveals."""
        return [place]

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return True

    @abstractmethod
    def read(self, draft: Draft, place: Place, path: str) -> Iterable[Found | Unparsable]:
        """The entries of a file that exists. It raises if the whole file is at fault."""

    def why_ignored(self, draft: Draft, found: Found) -> str:
        """Why the agent does not load an entry whose keys are in order."""
        return ""

    def cautions(self, draft: Draft, old: Fields, new: Found) -> list[str]:
        """What else a person should know before an entry with the fields `old` becomes `new`."""
        return []

    def handle(self, found: Found) -> str:
        """What the agent loads it by."""
        return found.name

    def native_id(self, found: Found) -> str:
        """An id that outlasts the entry's name."""
        return ""

    def further_files(self, found: Found) -> list[str]:
        return []

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        """Where a new entry of this name would be."""
        return Found(place, name, place.path, (), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        """Whether something that is no entry stands in the way of a new or renamed one."""
        return not leaving and draft.folders.exists(wanted.path)

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        """The fields with what the agent needs and nobody has to type."""
        return fields

    def add(self, draft: Draft, blank: Found, fields: Fields) -> None:
        self.store(draft, blank, fields)

    @abstractmethod
    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        """Write the keys in which `fields` differ from the entry's."""

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        """Where the entry would be under another name. It raises if the entry must keep its own."""
        return replace(found, name=name)

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        if renamed.name != found.name:
            self.store(draft, found, found.fields | {"name": renamed.name})

    def link_of(self, draft: Draft, found: Found) -> str:
        """The path of the link through which the store has a shared copy; empty if the entry is its own."""
        return found.path if draft.folders.link_target(found.path) else ""

    def remove(self, draft: Draft, found: Found) -> None:
        """The shared copy of a linked entry stays."""
        if link := self.link_of(draft, found):
            draft.arrange("link", link, draft.folders.link_target(link), None)
        else:
            draft.write(found.path, None)


@dataclass(frozen=True, slots=True)
class Configs:
    """All that one agent reads."""

    kind: str  # Of the agent's own store.
    dialects: tuple[Dialect, ...]
    own_places: Callable[[Folders], list[Place]]  # Of two entries with one name, the stronger comes first.
    project_places: tuple[Place, ...] = ()
    further_files: Callable[[Folders], list[str]] = lambda folders: []  # Others that bear on its entries.
    known_projects: Callable[[Draft], list[str]] = lambda draft: []  # Whose entries it merges into the store's.


NO_CONFIGS = Configs("", (), lambda folders: [])


def own_faults(dialect: Dialect, scope: str, path: str, name: str, fields: Fields) -> list[Fault]:
    """What is wrong with an entry, whatever others there are."""
    checked_name = PurePosixPath(path).parent.name if dialect.kind == Kind.SKILL else name
    return dialect.faults(checked_name, fields, is_part=dialect.is_part(scope))


def why_fixed(dialect: Dialect, scope: str) -> str:
    """Why nobody may change an entry; empty if an admin may."""
    return PLUGIN_IS_READ_ONLY if scope == Scope.PLUGIN else dialect.read_only
