"""What a format declares about its configs: the places that hold entries, and how entries lie in each."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from apps.configfiles.data import Fields, KeyPath, Unparsable
from apps.configfiles.draft import Draft
from apps.configfiles.folders import Folders
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Scope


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
    def dialect(self) -> Dialect:
        return self.place.dialect

    @property
    def kind(self) -> ConfigKind:
        return self.place.dialect.kind

    @property
    def layout(self) -> "Layout":
        return self.place.layout

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.path).parent

    @property
    def handle(self) -> str:
        return self.layout.handle(self)

    @property
    def address(self) -> str:
        """What identifies it within a store."""
        if not self.at:
            return self.path
        return "\n".join([self.path, *self.place.table, self.name])

    @property
    def native_id(self) -> str:
        return self.dialect.native_id(self.fields)

    @property
    def paths(self) -> list[str]:
        return [self.path, *self.layout.further_files(self)]

    @property
    def faults(self) -> list[Fault]:
        return self.dialect.own_faults(self.place.scope, self.path, self.name, self.fields)


class Layout:
    """Reads and writes the entries of a place. This base takes a whole TOML or JSON file for one entry."""

    holds_name = False  # The name is among an entry's keys.

    def files(self, folders: Folders, place: Place) -> list[str]:
        """List the files that may hold entries. They need not exist."""
        return [place.path]

    def places_in(self, draft: Draft, place: Place) -> list[Place]:
        """List the place itself, and those that only the content of its file reveals."""
        return [place]

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return place.dialect.kind.has_names or not draft.has(place.path)

    def read(self, draft: Draft, place: Place, path: str) -> Iterable[Found | Unparsable]:
        """Read the entries of a file that exists. Raises if the whole file is at fault."""
        yield Found(place, path, path, (), draft.data(path))

    def why_ignored(self, draft: Draft, found: Found) -> str:
        """Say why the agent does not load an entry whose keys are in order."""
        return ""

    def cautions(self, draft: Draft, old: Fields, new: Found) -> list[str]:
        """List what else a person should know before an entry with the fields `old` becomes `new`."""
        return []

    def handle(self, found: Found) -> str:
        """Return the name that the agent loads an entry by."""
        return found.name

    def further_files(self, found: Found) -> list[str]:
        return []

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        """Return an empty entry where a new one of this name would be."""
        return Found(place, name, place.path, (), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        """Whether something that is no entry stands in the way of a new or renamed one."""
        return not leaving and draft.folders.exists(wanted.path)

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        """Add to the fields what the agent needs and nobody has to type."""
        return fields

    def add(self, draft: Draft, blank: Found, fields: Fields) -> None:
        self.store(draft, blank, fields)

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        """Write the keys in which `fields` differ from the entry's."""
        draft.assign(found.path, found.at, fields)

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        """Return the entry as it would be under another name. Raises if it must keep its own."""
        return replace(found, name=name)

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        if renamed.name != found.name:
            self.store(draft, found, found.fields | {"name": renamed.name})

    def link_of(self, draft: Draft, found: Found) -> str:
        """Return the path of the link through which the store has a shared copy; empty if the entry is its own."""
        return found.path if not found.at and draft.folders.link_target(found.path) else ""

    def remove(self, draft: Draft, found: Found) -> None:
        """Delete an entry. Of a linked one only the link goes."""
        if found.at:
            draft.assign(found.path, found.at, None)
        elif link := self.link_of(draft, found):
            draft.arrange("link", link, draft.folders.link_target(link), None)
        else:
            draft.write_bytes(found.path, None)


@dataclass(frozen=True, slots=True)
class Scaffold:
    """How to start a store that has one agent."""

    folder: str  # The usual one.
    model_help: str
    next_step: str
    check_model: Callable[[str], None]  # Raises before any folder is made.
    make: Callable[[Draft, str], Found]  # Takes the model, and returns the store's first agent.


class Configs:
    """The configs of one kind of store. This base has none; `apps.stores.agent_configs` has the class to extend."""

    dialects: Sequence[Dialect] = ()
    private_file = ""  # The name of a JSON file of which only the `public_tables` are ever shown or kept.
    max_private_bytes = 0
    skill_context = ""  # Where the agent loads a skill without a call, how that context step's name starts.
    switch_files: Sequence[str] = ()  # Those in which it can switch off an entry, even a project's.
    scaffold: Scaffold | None = None

    def places(self, folders: Folders) -> list[Place]:
        """List the store's places. Of two entries with one name, the stronger comes first."""
        return []

    def further_files(self, folders: Folders) -> list[str]:
        """List the other files that bear on its entries."""
        return []

    def known_projects(self, draft: Draft) -> list[str]:
        """List the folders whose entries the agent merges into the store's."""
        return []

    def instruction_files(self) -> Collection[str]:
        """List the names of files that may be links to one another, even out of the store."""
        return ()

    def max_bytes(self, path: str) -> int:
        return self.max_private_bytes if self.is_private(path) else 2 * 1024 * 1024

    def is_private(self, path: str) -> bool:
        return PurePosixPath(path).name == self.private_file

    def public_tables(self, private: Fields) -> list[KeyPath]:
        return []


NO_CONFIGS = Configs()
