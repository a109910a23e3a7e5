"""What describes one agent's way of writing one kind of entry."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from apps.configfiles.data import NON_TEXT_MASK, Fields, dig, dotted
from apps.lib.secrets import MASK


class Kind(StrEnum):
    AGENT = "agent"
    SKILL = "skill"
    MCP_SERVER = "mcp-server"
    INSTRUCTIONS = "instructions"
    SETTINGS = "settings"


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
    refers_to: Kind | None = None
    transport: str = ""  # "stdio" or "remote" if it belongs to only one.
    advanced: bool = False
    runs: bool = False  # It decides a command that the agent runs.
    lists_tools: bool = False
    empty_means_all: bool = False
    in_form: bool = True  # Otherwise it is edited as source.
    level: Level = Level.ERROR  # Of a value that does not fit.
    check: Callable[[Any], str] | None = None  # Says what is wrong with a value, in place of the rule of its type.

    @property
    def name(self) -> str:
        return dotted(self.path)


Check = Callable[[str, Fields], Iterable[Fault]]


@dataclass(frozen=True, slots=True)
class Dialect:
    id: str
    kind: Kind
    label: str  # Of the agent that reads it.
    tools: tuple[str, ...]  # The kinds of source whose sessions can use it.
    keys: Callable[[Fields], Iterable[Key]]
    advice: str  # Whether the agent needs a reload.
    check: Check = lambda name, fields: ()  # The name is a skill's folder.
    check_name: Callable[[str], str] = lambda name: ""  # Why a new name is not allowed.
    body: str = ""  # The field that holds the Markdown.
    precedence: tuple[Scope, ...] = ()  # Strongest first. Empty if equal names do not shadow each other.
    merges: bool = False  # A project's entry is laid over the user's of the same name, key by key.
    replaces: str = ""  # The file beside it that the agent does not read while this one is there.
    tool_separator: str = ""  # Between "mcp", the server and the tool, where an agent lists its tools.
    read_only: str = ""  # Why such an entry is never written.

    def faults(self, name: str, fields: Fields, *, is_part: bool = False) -> list[Fault]:
        """What is wrong with an entry. Rules between keys wait until every key has its type and the entry is whole."""
        faults = [fault for key in self.keys(fields) for fault in _key_faults(key, fields)]
        if faults or is_part:
            return list(dict.fromkeys(faults))
        return list(self.check(name, fields))

    def is_part(self, scope: str) -> bool:
        """Whether an entry of this scope may leave keys to another."""
        return self.merges and scope == Scope.PROJECT


def unlisted(path: str, value_type: Type = Type.TEXT, **details: Any) -> Key:
    """A key that is checked, but has no control in the form."""
    return Key(tuple(path.split(".")), path, value_type, in_form=False, **details)


def name_rule(pattern: str, message: str) -> Callable[[str], str]:
    return lambda name: "" if re.fullmatch(pattern, name, re.ASCII) else message


def any_value(value: Any) -> str:
    return ""


def must_be_table(value: Any) -> str:
    return "" if isinstance(value, dict) else "Must be a table."


def must_be_positive(value: Any) -> str:
    return "" if type(value) is int and 0 < value < 2**63 else "Must be a whole number, 1 or more."


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item != NON_TEXT_MASK for item in value)


_TEXT = (lambda value: isinstance(value, str), "Must be text.")
_TYPES: dict[Type, tuple[Callable[[Any], bool], str]] = {
    Type.TEXT: _TEXT,
    Type.PARAGRAPH: _TEXT,
    Type.MARKDOWN: _TEXT,
    Type.COUNT: (lambda value: type(value) is int and 0 <= value < 2**63, "Must be a whole number, 0 or more."),
    Type.NUMBER: (lambda value: type(value) in (int, float) and 0 <= value < 2**63, "Must be a number, 0 or more."),
    Type.FLAG: (lambda value: isinstance(value, bool), "Must be true or false."),
    Type.LIST: (_is_texts, "Must be a list of text."),
    Type.WORDS: (lambda value: isinstance(value, str) or _is_texts(value), "Must be text or a list of text."),
    Type.MAP: (
        lambda value: isinstance(value, dict) and _is_texts(list(value.values())) and all(value),
        "Must be a table of names with text values.",
    ),
    Type.TEXT_OR_TABLE: (lambda value: isinstance(value, str | dict), "Must be text or a table."),
}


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
    accepts, complaint = _TYPES[key.type]
    if not accepts(value):
        return complaint
    if key.choices and value not in (*key.choices, MASK):
        return f"Must be one of {', '.join(key.choices)}."
    return ""
