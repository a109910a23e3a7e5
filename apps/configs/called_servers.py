"""Which config answered a server's calls. A tool's name holds only the server's, which many configs may share."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.db.models import Sum

from apps.accounts.models import User
from apps.configfiles.schema import Kind
from apps.configs.listing import visible_entries
from apps.configs.models import Entry
from apps.configs.scopes import reaches, shadowers
from apps.configs.uses import server_key
from apps.stores.calls import mcp_parts
from apps.usage.models import ToolUse
from apps.usage.scope import Scope


class CalledServer(NamedTuple):
    server: str  # As the tools name it.
    entry: Entry
    calls: int


def servers_by_key(user: User) -> dict[str, list[Entry]]:
    servers = defaultdict(list)
    for entry in visible_entries(user).present().filter(kind=Kind.MCP_SERVER).defer("fields_json").order_by("pk"):
        servers[server_key(entry.name)].append(entry)
    return dict(servers)


def called_servers(user: User, scope: Scope) -> list[CalledServer]:
    """The most called first. A call counts for the config that wins in its session's store and folder."""
    servers = servers_by_key(user)
    stronger = shadowers((entry for named in servers.values() for entry in named), user)
    uses = scope.only_readable().rows(ToolUse).filter(tool__startswith="mcp__")
    calls: Counter[tuple[str, Entry]] = Counter()
    for source_id, cwd, tool, count in uses.values_list("session__source", "session__cwd", "tool").annotate(
        count=Sum("calls")
    ):
        server = mcp_parts(tool)[0]
        loaded = [each for each in servers.get(server_key(server), ()) if reaches(each, scope.sources[source_id], cwd)]
        for entry in loaded:
            if set(stronger[entry.pk]).isdisjoint(loaded):
                calls[server, entry] += count
    found = [CalledServer(server, entry, count) for (server, entry), count in calls.items()]
    return sorted(found, key=lambda each: (-each.calls, each.server, each.entry.pk))
