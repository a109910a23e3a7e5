"""How often each tool is called, how often it fails and how long it takes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import Any, Literal

import msgspec
from django.db.models import Aggregate, Q, QuerySet, Sum, TextField
from ninja import Field

from apps.sessions.models import Session, Step
from apps.stores.calls import mcp_parts
from apps.stores.records import Kind, Status
from apps.usage.figures import known_sum
from apps.usage.models import ToolError, ToolUse
from apps.usage.scope import Filters, Scope, Text

Sort = Literal["total_ms", "calls", "failure_rate", "p50_ms", "p95_ms", "name"]


class ToolFilters(Filters):
    sort: Sort = Field("total_ms", description="Largest first; names from A.")


class CallFilters(Filters):
    tool: Text | None = None
    server: Text | None = Field(None, description="An MCP server's name.")
    status: Status | None = None
    error: Text | None = Field(None, description="A `commonest_error`, to list the calls that failed with it.")
    sort: Literal["newest", "slowest"] = "newest"

    @property
    def order(self) -> str:
        return "-duration_ms" if self.sort == "slowest" else "-at_ms"


@dataclass
class ToolFigures:
    """Of one tool, or of an MCP server and all its `tools`."""

    name: str
    server: str | None
    calls: int
    successes: int
    errors: int | None  # None: no store that has these calls records failures.
    durations_ms: list[int]  # The known ones, in order.
    derived: bool
    messages: Counter[str]  # Only of the sources that the viewer may read.
    tools: list["ToolFigures"] = field(default_factory=list)

    @property
    def label(self) -> str:
        return mcp_parts(self.name)[1] or "Unnamed tool"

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


def tool_figures(scope: Scope, sort: Sort = "total_ms") -> list[ToolFigures]:
    messages: dict[str, Counter[str]] = defaultdict(Counter)
    errors = scope.only_readable().rows(ToolError).exclude(message="")
    for tool, message in errors.values_list("tool", "message"):
        messages[tool][message] += 1
    recording = [pk for pk, source in scope.sources.items() if source.format.records_errors]
    uses = scope.rows(ToolUse).values_list("tool")
    sums = uses.annotate(
        call_count=Sum("calls"),
        success_count=Sum("successes"),
        error_count=Sum("errors", filter=Q(session__source__in=recording) | Q(errors__gt=0)),
        durations=Joined("durations_ms"),
        derived_count=Sum("derived_durations"),
    )
    tools = []
    for name, calls, successes, error_count, durations, derived_count in sums:
        server, _ = mcp_parts(name)
        durations_ms = sorted(msgspec.json.decode(f"[{durations or ''}]"))
        derived = derived_count > 0
        tools.append(
            ToolFigures(name, server or None, calls, successes, error_count, durations_ms, derived, messages[name])
        )
    return _sorted(tools, sort)


def by_server(tools: list[ToolFigures], sort: Sort = "total_ms") -> list[ToolFigures]:
    """Merge the tools of each MCP server into one entry. Built-in tools stay as they are."""
    servers = defaultdict(list)
    for tool in tools:
        if tool.server:
            servers[tool.server].append(tool)
    built_in = [tool for tool in tools if not tool.server]
    merged = [_merged(server, members) for server, members in servers.items()]
    return _sorted(built_in + merged, sort)


def matching_calls(scope: Scope, filters: CallFilters) -> QuerySet[Step]:
    """Select the calls that pass the filters and that the viewer may read."""
    scope = scope.only_readable()
    calls: QuerySet[Step]
    if filters.error is not None:
        calls = Step.objects.own().filter(pk__in=scope.rows(ToolError).filter(message=filters.error).values("pk"))
    elif filters.status == Status.FAILED:  # This spares a scan of every step.
        calls = Step.objects.own().filter(pk__in=scope.rows(ToolError).values("pk"))
    else:
        calls = scope.steps()
    if filters.tool is not None:
        calls = calls.filter(name=filters.tool)
    if filters.server is not None:
        names = scope.rows(ToolUse).values_list("tool", flat=True).distinct()
        calls = calls.filter(name__in=[name for name in names if mcp_parts(name)[0] == filters.server])
    if filters.status:
        calls = calls.filter(status=filters.status)
    return calls.filter(kind=Kind.CALL)


@dataclass(frozen=True)
class Call:
    step: Step
    session: Session
    error: str | None


def described(steps: list[Step]) -> list[Call]:
    named = Session.objects.select_related("source__owner", "parent")
    sessions = named.in_bulk({step.session_id for step in steps})
    return [Call(step, sessions[step.session_id], step.cause or None) for step in steps]


def with_members(entries: list[ToolFigures]) -> Iterator[ToolFigures]:
    """Follow each server's entry with its tools, unless it has only one."""
    for entry in entries:
        yield entry
        if entry.is_server_total:
            yield from entry.tools


def _merged(server: str, tools: list[ToolFigures]) -> ToolFigures:
    return ToolFigures(
        name=server,
        server=server,
        calls=sum(tool.calls for tool in tools),
        successes=sum(tool.successes for tool in tools),
        errors=known_sum(tool.errors for tool in tools),
        durations_ms=sorted(duration for tool in tools for duration in tool.durations_ms),
        derived=any(tool.derived for tool in tools),
        messages=sum((tool.messages for tool in tools), Counter()),
        tools=tools,
    )


def _sorted(tools: list[ToolFigures], sort: Sort) -> list[ToolFigures]:
    if sort == "name":
        return sorted(tools, key=lambda tool: tool.name.casefold())

    def rank(tool: ToolFigures) -> tuple[bool, float, int, str]:
        value = getattr(tool, sort)
        return value is None, -(value or 0), -tool.calls, tool.name

    return sorted(tools, key=rank)
