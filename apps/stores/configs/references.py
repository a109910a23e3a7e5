"""Which agents name a skill, a server or another agent, and what becomes of that when it is renamed or deleted."""

import re
from typing import Any, NamedTuple

from apps.stores.configs.data import Fields
from apps.stores.configs.schema import Dialect, Kind

_LISTS = {Kind.AGENT: ("members",), Kind.SKILL: ("skills",), Kind.MCP_SERVER: ("mcps", "mcpServers")}
_TOOL_LISTS = ("tools", "disallowedTools")


class Mention(NamedTuple):
    field: str
    value: Any  # What the field becomes.
    outcome: str


def names_in(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value if isinstance(value, list) else []


def empty_means_all(dialect: Dialect, field: str) -> bool:
    return field in (("skills", "mcps") if "crabtalk" in dialect.tools else ("tools",))


def mentions(dialect: Dialect, fields: Fields, kind: Kind, name: str, new_name: str | None) -> list[Mention]:
    """How an agent's fields follow when the entry `name` is renamed, or deleted if `new_name` is None."""
    found = []
    for field in _LISTS.get(kind, ()) if dialect.kind == Kind.AGENT else ():
        names = names_in(fields.get(field))
        if name not in names:
            continue
        after = [new_name if each == name else each for each in names if new_name or each != name]
        if not after and empty_means_all(dialect, field):
            found.append(Mention(field, fields[field], "The name stays, because an empty list would mean all."))
        else:
            outcome = "It gets the new name." if new_name else "The name is taken out."
            found.append(
                Mention(field, ", ".join(map(str, after)) if isinstance(fields[field], str) else after, outcome)
            )
    if kind == Kind.MCP_SERVER and dialect.kind == Kind.AGENT:
        found += _tool_mentions(fields, name, new_name)
    return found


def _tool_mentions(fields: Fields, name: str, new_name: str | None) -> list[Mention]:
    tool = re.compile(rf"(?<![\w-])mcp__{re.escape(name)}(?=__|[,\s]|$)")

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return [renamed(item) for item in value]
        return tool.sub(lambda _: f"mcp__{new_name or name}", value) if isinstance(value, str) else value

    outcome = "Its tools get the new name." if new_name else "Its tools stay listed."
    return [
        Mention(field, renamed(fields[field]), outcome)
        for field in _TOOL_LISTS
        if any(tool.search(str(each)) for each in names_in(fields.get(field)))
    ]
