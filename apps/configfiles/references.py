"""Which agents name a skill, a server or another agent, and what becomes of that when it is renamed or deleted."""

import re
from typing import Any, NamedTuple

from apps.configfiles.data import Fields
from apps.configfiles.schema import Dialect, Key, Kind


class Mention(NamedTuple):
    field: str
    value: Any  # What the field becomes.
    outcome: str


def names_in(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value if isinstance(value, list) else []


def like(old: Any, names: list[Any]) -> Any:
    """The names as a list, or separated by commas if the old value had them so."""
    if not isinstance(old, str):
        return names
    separator = "," if "," in old and ", " not in old else ", "
    return separator.join(map(str, names))


def mentions(dialect: Dialect, fields: Fields, kind: Kind, name: str, new_name: str | None) -> list[Mention]:
    """How an agent's fields follow when the entry `name` is renamed, or deleted if `new_name` is None."""
    found = []
    for key in dialect.keys(fields):
        value = fields.get(key.name)
        if key.refers_to == kind and name in names_in(value):
            found.append(_in_list(key, value, name, new_name))
        elif key.lists_tools and kind == Kind.MCP_SERVER:
            found += _in_tools(key, value, dialect.tool_separator, name, new_name)
    return found


def _in_list(key: Key, value: Any, name: str, new_name: str | None) -> Mention:
    if new_name:
        names = [new_name if each == name else each for each in names_in(value)]
        return Mention(key.name, like(value, names), "It gets the new name.")
    names = [each for each in names_in(value) if each != name]
    if not names and key.empty_means_all:
        return Mention(key.name, value, "The name stays, because an empty list would mean all.")
    return Mention(key.name, like(value, names), "The name is taken out.")


def _in_tools(key: Key, value: Any, separator: str, name: str, new_name: str | None) -> list[Mention]:
    tool = re.compile(rf"(?<![\w-])mcp{separator}{re.escape(name)}(?={separator}|[,\s]|$)")
    if not any(tool.search(str(each)) for each in names_in(value)):
        return []
    if not new_name:
        return [Mention(key.name, value, "Its tools stay listed.")]

    def renamed(item: Any) -> Any:
        return tool.sub(lambda _: f"mcp{separator}{new_name}", item) if isinstance(item, str) else item

    following = [renamed(item) for item in value] if isinstance(value, list) else renamed(value)
    return [Mention(key.name, following, "Its tools get the new name.")]
