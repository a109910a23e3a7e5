"""Dialects: the keys that one agent accepts in one kind of entry, and the faults of an entry that breaks them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from apps.configfiles.data import NON_TEXT_MASK, Fields, dig, dotted
from apps.lib.secrets import MASK


class ConfigKind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"
    MCP_SERVER = "mcp-server"
    INSTRUCTIONS = "instructions"
    SETTINGS = "settings"

    @property
    def has_names(self) -> bool:
        """Whether entries of this kind are named. The others are known by their files."""
        return self not in (ConfigKind.INSTRUCTIONS, ConfigKind.SETTINGS)


class Scope(StrEnum):
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"  # One person's, for one project.
    PLUGIN = "plugin"
    AGENT = "agent"  # Carried by one agent.


class Type(StrEnum):
    TEXT = "text"
    PARAGRAPH = "paragraph"
    MARKDOWN = "markdown"
    COUNT = "count"
    NUMBER = "number"
    FLAG = "flag"
    LIST = "list"
    WORDS = "words"  # A list, or one string that holds it.
    MAP = "map"
    TEXT_OR_TABLE = "text-or-table"


class Level(StrEnum):
    ERROR = "error"  # The agent would refuse or skip the entry. It is never written.
    RULE = "rule"  # Against a rule that real files break. An edit may leave it so, but not make it so.
    NOTE = "note"


class Fault(NamedTuple):
    field: str
    message: str
    level: Level = Level.ERROR


@dataclass(frozen=True, slots=True)
class Key:
    path: tuple[str, ...]
    label: str
    type: Type = Type.TEXT
    help: str = ""
    default: Any = None  # What the agent assumes when the key is absent.
    required: bool = False
    choices: tuple[str, ...] = ()
    suggestions: tuple[str, ...] = ()
    refers_to: ConfigKind | None = None
    transport: str = ""  # "stdio" or "remote" if it belongs to only one.
    advanced: bool = False
    runs: bool = False  # It decides a command that the agent runs.
    locates: bool = False  # It is a server's command or URL.
    lists_tools: bool = False
    empty_means_all: bool = False
    in_form: bool = True  # Otherwise it is edited as source.
    level: Level = Level.ERROR  # Of a value that does not fit.
    check: Callable[[Any], str] | None = None  # Says what is wrong with a value, in place of the rule of its type.

    @property
    def name(self) -> str:
        return dotted(self.path)


@dataclass(frozen=True, slots=True)
class Dialect:
    id: str  # Stored with each entry, so it never changes.
    kind: ConfigKind
    label: str  # Of the agent that reads it.
    read_by: tuple[str, ...]  # The kinds of source whose sessions can use it.
    keys: Callable[[Fields], Iterable[Key]]
    advice: str  # Whether the agent needs a reload.
    check: Callable[[str, Fields], Iterable[Fault]] = lambda name, fields: ()  # A skill's name is its folder's here.
    check_name: Callable[[str], str] = lambda name: ""  # Why a new name is not allowed.
    body: str = ""  # The field that holds the Markdown.
    precedence: tuple[Scope, ...] = ()  # Strongest first. Empty if equal names do not shadow each other.
    merges: bool = False  # A project's entry is laid over the user's of the same name, key by key.
    replaces: str = ""  # The file beside it that the agent does not read while this one is there.
    tool_separator: str = ""  # Between "mcp", the server and the tool, where an agent lists its tools.
    read_only: str = ""  # Why such an entry is never written.
    why_no_uses: str = ""  # Why the agent's sessions do not tell that they used such an entry.
    offered_models: Callable[[Fields], list[str]] = lambda fields: []  # Those that the store's agents can choose.
    native_id: Callable[[Fields], str] = lambda fields: ""  # An id that outlasts the entry's name.
    generated: Callable[[Fields], Fields] = lambda fields: {}  # Random values that an entry needs and lacks.

    def faults(self, name: str, fields: Fields, *, is_part: bool = False) -> list[Fault]:
        """List what is wrong with an entry. Rules between keys wait until it is whole and every key has its type."""
        faults: list[Fault] = []
        for key in self.keys(fields):
            faults += _key_faults(key, fields)
        if faults or is_part:
            return list(dict.fromkeys(faults))
        return list(self.check(name, fields))

    def own_faults(self, scope: str, path: str, name: str, fields: Fields) -> list[Fault]:
        """List what is wrong with the entry at this path, whatever other entries there are."""
        if self.kind == ConfigKind.SKILL:
            name = PurePosixPath(path).parent.name
        return self.faults(name, fields, is_part=self.is_part(scope))

    def is_part(self, scope: str) -> bool:
        """Whether an entry of this scope may leave keys to another."""
        return self.merges and scope == Scope.PROJECT

    def why_fixed(self, scope: str) -> str:
        """Say why nobody may change an entry of this scope; empty if an admin may."""
        if scope == Scope.PLUGIN:
            return "It belongs to a plugin, and an update of the plugin would undo any change."
        return self.read_only

    def shares_a_reader(self, other: "Dialect") -> bool:
        return not set(self.read_by).isdisjoint(other.read_by)


def unlisted(path: str, value_type: Type = Type.TEXT, **details: Any) -> Key:
    """Make a key that is checked, but has no control in the form."""
    return Key(tuple(path.split(".")), path, value_type, in_form=False, **details)


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item != NON_TEXT_MASK for item in value)


def _type_complaint(wanted: Type, value: Any) -> str:
    is_number = type(value) in (int, float) and 0 <= value < 2**63
    match wanted:
        case Type.TEXT | Type.PARAGRAPH | Type.MARKDOWN if not isinstance(value, str):
            return "Must be text."
        case Type.COUNT if not (is_number and isinstance(value, int)):
            return "Must be a whole number, 0 or more."
        case Type.NUMBER if not is_number:
            return "Must be a number, 0 or more."
        case Type.FLAG if not isinstance(value, bool):
            return "Must be true or false."
        case Type.LIST if not _is_texts(value):
            return "Must be a list of text."
        case Type.WORDS if not (isinstance(value, str) or _is_texts(value)):
            return "Must be text or a list of text."
        case Type.MAP if not isinstance(value, dict) or "" in value or not _is_texts(list(value.values())):
            return "Must be a table of names with text values."
        case Type.TEXT_OR_TABLE if not isinstance(value, str | dict):
            return "Must be text or a table."
    return ""


def _key_faults(key: Key, fields: Fields) -> Iterator[Fault]:
    for depth in range(1, len(key.path)):
        if not isinstance(dig(fields, key.path[:depth]), dict | None):
            yield Fault(dotted(key.path[:depth]), "Must be a table.", key.level)
    if complaint := _complaint(key, dig(fields, key.path)):
        yield Fault(key.name, complaint, key.level)


def _complaint(key: Key, value: Any) -> str:
    is_blank = value is None or (isinstance(value, str) and not value.strip())
    if key.required and is_blank:
        return "This cannot be empty."
    if value is None:
        return ""
    if key.check:
        return key.check(value)
    if complaint := _type_complaint(key.type, value):
        return complaint
    if key.choices and value not in (*key.choices, MASK):
        return f"Must be one of {', '.join(key.choices)}."
    return ""
