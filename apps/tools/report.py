"""How often each tool and shell command is called, how often it fails and how long it takes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from math import ceil
from typing import Any, Literal, NamedTuple

import msgspec
from django.db.models import Aggregate, Case, Q, Sum, TextField, Value, When
from ninja import Field

from apps.stores.calls import Verb, mcp_parts, verb_of
from apps.usage.figures import known_sum
from apps.usage.models import ToolError, ToolUse
from apps.usage.scope import Filters, Scope

NO_COMMAND = "No known command"

Sort = Literal["total_ms", "calls", "failure_rate", "denials", "p50_ms", "p95_ms", "name"]


class ToolFilters(Filters):
    sort: Sort = Field("total_ms", description="Largest first; names from A.")


@dataclass
class ToolFigures:
    """Of one tool, of one shell command, or of an MCP server and all its `tools`."""

    name: str
    calls: int
    successes: int
    errors: int | None  # None: no store that has these calls records failures.
    denials: int | None
    durations_ms: list[int]  # The known ones, in order.
    derived: bool
    messages: Counter[str]  # Only of the sources that the viewer may read.
    server: str | None = None
    is_command: bool = False
    tools: list["ToolFigures"] = field(default_factory=list)

    @property
    def label(self) -> str:
        if self.is_command:
            return self.name or NO_COMMAND
        return mcp_parts(self.name)[1] or "Unnamed tool"

    @property
    def call_filter(self) -> dict[str, str]:
        """The parameter that lists its calls."""
        if self.is_command:
            return {"command": self.name}
        return {"server": self.name} if self.tools else {"tool": self.name}

    @property
    def is_server_total(self) -> bool:
        """Whether it adds up several tools, which have rows of their own."""
        return len(self.tools) > 1

    @property
    def known_outcomes(self) -> int:
        return self.successes + (self.errors or 0)

    @property
    def failure_rate(self) -> float | None:
        if self.errors is None or not self.known_outcomes:
            return None
        return self.errors / self.known_outcomes

    @property
    def known_durations(self) -> int:
        return len(self.durations_ms)

    @property
    def p50_ms(self) -> int | None:
        return self._percentile(50)

    @property
    def p95_ms(self) -> int | None:
        return self._percentile(95)

    @property
    def total_ms(self) -> int | None:
        return sum(self.durations_ms) if self.durations_ms else None

    @property
    def commonest_error(self) -> str | None:
        return min(self.messages, key=lambda message: (-self.messages[message], message), default=None)

    @property
    def commonest_error_calls(self) -> int | None:
        return max(self.messages.values(), default=None)

    def _percentile(self, percent: int) -> int | None:
        """Take a percentile by nearest rank, so that it is always a duration that some call had."""
        return self.durations_ms[ceil(len(self.durations_ms) * percent / 100) - 1] if self.durations_ms else None


class Joined(Aggregate):
    function = "STRING_AGG"
    template = "%(function)s(%(expressions)s, ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT", **context)


class Report(NamedTuple):
    tools: list[ToolFigures]
    commands: list[ToolFigures]  # The shell tools' calls again. Those with no known command have no name.


def tool_report(scope: Scope, sort: Sort = "total_ms") -> Report:
    """Sum up the calls by tool, and shell calls by what they ran, whichever agent's shell that was."""
    by_tool = defaultdict(list)
    by_command = defaultdict(list)
    for tool, command, part in _parts(scope):
        by_tool[tool].append(part)
        if verb_of(tool) is Verb.SHELL:
            by_command[command].append(part)
    tools = [added_up(parts, tool, server=mcp_parts(tool)[0] or None) for tool, parts in by_tool.items()]
    commands = [added_up(parts, command, is_command=True) for command, parts in by_command.items()]
    return Report(_sorted(tools, sort), _sorted(commands, sort))


def by_server(tools: list[ToolFigures], sort: Sort = "total_ms") -> list[ToolFigures]:
    """Merge the tools of each MCP server into one entry. Built-in tools stay as they are."""
    servers = defaultdict(list)
    for tool in tools:
        if tool.server:
            servers[tool.server].append(tool)
    built_in = [tool for tool in tools if not tool.server]
    merged = [added_up(members, server, server=server, tools=members) for server, members in servers.items()]
    return _sorted(built_in + merged, sort)


def with_members(entries: list[ToolFigures]) -> Iterator[ToolFigures]:
    """Follow each server's entry with its tools, unless it has only one."""
    for entry in entries:
        yield entry
        if entry.is_server_total:
            yield from entry.tools


def added_up(parts: Sequence[ToolFigures], name: str, **fields: Any) -> ToolFigures:
    messages: Counter[str] = Counter()
    for part in parts:
        messages.update(part.messages)
    return ToolFigures(
        name=name,
        calls=sum(part.calls for part in parts),
        successes=sum(part.successes for part in parts),
        errors=known_sum(part.errors for part in parts),
        denials=known_sum(part.denials for part in parts),
        durations_ms=sorted(chain.from_iterable(part.durations_ms for part in parts)),
        derived=any(part.derived for part in parts),
        messages=messages,
        **fields,
    )


def _parts(scope: Scope) -> Iterator[tuple[str, str, ToolFigures]]:
    """Yield the figures of each tool and command. Commands and errors come only from sessions that may be read."""
    messages: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    failures = scope.only_readable().rows(ToolError).exclude(message="")
    for tool, command, message in failures.values_list("tool", "command", "message"):
        messages[tool, command][message] += 1
    is_recorded = Q(session__source__in=[pk for pk, source in scope.sources.items() if source.format.records_errors])
    shown = Case(When(scope.readable(), then="command"), default=Value(""), output_field=TextField())
    uses = scope.rows(ToolUse).annotate(shown_command=shown).values_list("tool", "shown_command")
    sums = uses.annotate(
        call_count=Sum("calls"),
        success_count=Sum("successes"),
        error_count=Sum("errors", filter=is_recorded | Q(errors__gt=0)),
        denial_count=Sum("denials", filter=is_recorded | Q(denials__gt=0)),
        durations=Joined("durations_ms"),
        derived_count=Sum("derived_durations"),
    )
    for tool, command, calls, successes, errors, denials, durations, derived_count in sums:
        durations_ms = sorted(msgspec.json.decode(f"[{durations or ''}]"))
        counts = (calls, successes, errors, denials)
        yield tool, command, ToolFigures(tool, *counts, durations_ms, derived_count > 0, messages[tool, command])


def _sorted(tools: list[ToolFigures], sort: Sort) -> list[ToolFigures]:
    if sort == "name":
        return sorted(tools, key=lambda tool: tool.name.casefold())

    def rank(tool: ToolFigures) -> tuple[bool, float, int, str]:
        value = getattr(tool, sort)
        return value is None, -(value or 0), -tool.calls, tool.name

    return sorted(tools, key=rank)
