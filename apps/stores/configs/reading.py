"""A store's config files as entries."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from apps.stores.configs import crabtalk_schema as crabtalk
from apps.stores.configs import front_matter
from apps.stores.configs.data import Fields, KeyPath, Unparsable, dig, dotted, table
from apps.stores.configs.draft import Draft, is_private
from apps.stores.configs.places import CRABTALK_CONFIG, CRABTALK_SETTINGS, Folders, Place, files_of, places
from apps.stores.configs.schema import Fault, Kind, Scope


@dataclass(frozen=True, slots=True)
class Found:
    """An entry as it is on disk, secrets and all."""

    place: Place
    name: str
    path: str
    at: KeyPath  # Within a TOML or JSON file.
    fields: Fields

    @property
    def kind(self) -> Kind:
        return self.place.dialect.kind

    @property
    def handle(self) -> str:
        """What the agent loads it by: for a skill its folder's name, whatever the file says."""
        return PurePosixPath(self.path).parent.name if self.kind == Kind.SKILL else self.name

    @property
    def address(self) -> str:
        return address_of(self.place, self.path, self.name)

    @property
    def native_id(self) -> str:
        """A crabtalk agent's ULID, which outlasts its name."""
        return crabtalk.valid_id(self.fields.get("id")) if self.kind == Kind.AGENT and self.at else ""

    @property
    def paths(self) -> list[str]:
        return [self.path, *([prompt_path(self.native_id)] if self.native_id else [])]

    @property
    def faults(self) -> list[Fault]:
        return self.place.dialect.faults(self.handle, self.fields)


@dataclass(slots=True)
class Inventory:
    entries: list[Found] = field(default_factory=list)  # The stronger of two with one name comes first.
    problems: list[Unparsable] = field(default_factory=list)

    def at(self, address: str) -> Found | None:
        return next((found for found in self.entries if found.address == address), None)


def address_of(place: Place, path: str, name: str) -> str:
    """Unique within a store."""
    return "\n".join([path, *place.table, name]) if place.table else path


def prompt_path(ulid: str) -> str:
    return f"agents/{ulid}/prompt.md"


def read_configs(draft: Draft) -> Inventory:
    inventory, folders = Inventory(), Folders(draft.root)
    found: dict[str, Found] = {}
    for place in places(draft.kind, folders):
        for path in files_of(folders, place):
            try:
                for entry in list(_entries_in(draft, place, path, inventory.problems)):
                    found.setdefault(entry.address, entry)
            except Unparsable as error:
                inventory.problems.append(Unparsable(error.cause, error.line, error.path or path))
    inventory.problems += [Unparsable(cause, path=folder) for folder, cause in folders.unreadable.items()]
    inventory.entries = list(found.values())
    return inventory


def open_places(draft: Draft, kind: Kind) -> list[Place]:
    """Where a new entry of this kind can go."""
    found = []
    for place in places(draft.kind, Folders(draft.root)):
        try:
            for inner in places_in(draft, place) if place.scope != Scope.PLUGIN else ():
                is_taken = not inner.table and not inner.is_folder and draft.content(inner.path) is not None
                found += [inner] if inner.dialect.kind == kind and not is_taken and _suits(draft, inner) else []
        except Unparsable:
            continue
    return found


def places_in(draft: Draft, place: Place) -> list[Place]:
    """A file's tables of entries, some of which only its content reveals."""
    if is_private(place.path):
        return [place] + [
            replace(place, scope=Scope.LOCAL, table=("projects", folder, *place.table), holder=folder)
            for folder, project in table(draft.data(place.path), "projects").items()
            if isinstance(project, dict) and folder.isprintable()
        ]
    if place.dialect is not crabtalk.AGENT:
        return [place]
    scope = Scope.AGENT if place.scope == Scope.USER else place.scope
    return [
        replace(place, dialect=crabtalk.NEWER_AGENT if carries_servers(draft) else crabtalk.AGENT),
        replace(place, dialect=crabtalk.SERVER, table=("mcps",)),
        *(
            Place(crabtalk.CARRIED_SERVER, place.path, scope, ("agents", name, "mcps"), name)
            for name in table(draft.data(place.path), "agents")
            if name.isprintable()
        ),
    ]


def carries_servers(draft: Draft) -> bool | None:
    """Whether a crabtalk store has the shape of 0.0.22. None if nothing in it tells."""
    settings, config = (_data_or_nothing(draft, path) for path in (CRABTALK_SETTINGS, CRABTALK_CONFIG))
    lists = [dig(agent, ("mcps",)) for agent in table(settings, "agents").values()]
    if "llm" in config or any(servers and _holds_tables(servers) for servers in lists):
        return True
    return False if "mcps" in settings or "provider" in config else None


def _suits(draft: Draft, place: Place) -> bool:
    """Each crabtalk release refuses the other's servers."""
    if place.dialect in (crabtalk.SERVER, crabtalk.CARRIED_SERVER):
        return carries_servers(draft) in (None, place.dialect is crabtalk.CARRIED_SERVER)
    return True


def _data_or_nothing(draft: Draft, path: str) -> Fields:
    try:
        return draft.data(path)
    except Unparsable:
        return {}


def _holds_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _entries_in(draft: Draft, place: Place, path: str, problems: list[Unparsable]) -> Iterator[Found]:
    if (text := draft.text(path)) is None:
        return
    if place.table:
        for inner in places_in(draft, place):
            yield from _table_entries(draft, inner, problems)
    elif place.dialect.kind == Kind.SETTINGS:
        yield Found(place, path, path, (), draft.data(path))
    elif place.dialect.kind == Kind.INSTRUCTIONS:
        yield Found(place, path, path, (), {place.dialect.body: text.replace("\r\n", "\n")})
    elif place.dialect.kind == Kind.SKILL or text.lstrip().startswith("---"):  # Notes may lie among agents.
        yield _document(draft, place, path, text)


def _document(draft: Draft, place: Place, path: str, text: str) -> Found:
    is_skill, is_crabtalk = place.dialect.kind == Kind.SKILL, place.dialect is crabtalk.SKILL
    if is_crabtalk and draft.has_mark(path):
        raise Unparsable("it starts with a byte-order mark", 1)
    is_bare = is_skill and not is_crabtalk and not text.lstrip().startswith("---")
    fields = front_matter.parse(front_matter.EMPTY + text if is_bare else text, place.dialect.body)
    name = fields.get("name")
    if isinstance(name, dict | list) or (name in (None, "") and (is_crabtalk or not is_skill)):
        raise Unparsable("the front matter has no name")
    return Found(place, PurePosixPath(path).parent.name if name in (None, "") else str(name), path, (), fields)


def _table_entries(draft: Draft, place: Place, problems: list[Unparsable]) -> Iterator[Found]:
    members = dig(draft.data(place.path), place.table)
    if place.dialect is crabtalk.CARRIED_SERVER:
        for index, fields in enumerate(members if _holds_tables(members) else ()):
            yield Found(place, str(fields.get("name") or "unnamed"), place.path, (*place.table, index), fields)
        return
    if not isinstance(members, dict | None):
        raise Unparsable(f"{dotted(place.table)} is not a table")
    for name, fields in (members or {}).items():
        if not isinstance(fields, dict):
            problems.append(Unparsable(f"{dotted((*place.table, name))!r} is not a table", path=place.path))
        elif place.dialect.kind == Kind.AGENT:
            yield Found(place, name, place.path, (*place.table, name), _agent_fields(draft, place, fields))
        else:
            yield Found(place, name, place.path, (*place.table, name), fields)


def _agent_fields(draft: Draft, place: Place, stored: Fields) -> Fields:
    """With the prompt, and without the servers that it carries, which are entries of their own."""
    fields = dict(stored)
    if place.dialect is crabtalk.NEWER_AGENT and _holds_tables(fields.get("mcps")):
        del fields["mcps"]
    ulid = crabtalk.valid_id(fields.get("id"))
    return fields | {"prompt": ((ulid and draft.text(prompt_path(ulid))) or "").replace("\r\n", "\n")}
