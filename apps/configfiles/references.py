"""Finding the agents that name an entry, and what becomes of that name when the entry is renamed or deleted."""

import re
from typing import Any, NamedTuple

from apps.configfiles.data import Fields
from apps.configfiles.schema import ConfigKind, Dialect, Key


class Mention(NamedTuple):
    field: str
    value: Any  # What the field becomes.
    outcome: str


def names_in(value: Any) -> list[Any]:
    """Return the names in a list, or in a text that separates them by commas."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value if isinstance(value, list) else []


def like(old: Any, names: list[Any]) -> Any:
    """Return the names as a list, or separated by commas if the old value had them so."""
    if not isinstance(old, str):
        return names
    if "," in old and ", " not in old:
        return ",".join(map(str, names))
    return ", ".join(map(str, names))


def mentions(dialect: Dialect, fields: Fields, kind: ConfigKind, name: str, new_name: str | None) -> list[Mention]:
    """List how an agent's fields follow when the entry `name` is renamed, or deleted if `new_name` is None."""
    found = []
    for key in dialect.keys(fields):
        value = fields.get(key.name)
        if key.refers_to == kind and name in names_in(value):
            found.append(_in_list(key, value, name, new_name))
        elif key.lists_tools and kind == ConfigKind.MCP_SERVER:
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
        if isinstance(item, str):
            return tool.sub(lambda _: f"mcp{separator}{new_name}", item)
        return item

    if isinstance(value, list):
        value = list(map(renamed, value))
    return [Mention(key.name, renamed(value), "Its tools get the new name.")]
