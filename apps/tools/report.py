"""How often each tool is called, how often it fails and how long it takes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Any, Literal

import msgspec
from django.db.models import Aggregate, F, Q, QuerySet, Sum, TextField
from ninja import Field

from apps.core.bulk import select_each
from apps.sessions.content import unpacked_output
from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import Body, Session, Step
from apps.stores.calls import mcp_parts
from apps.stores.records import Kind, Status
from apps.usage.figures import known_sum
from apps.usage.models import ToolError, ToolUse
from apps.usage.scope import Filters, Scope, Text
from apps.usage.tool_ledger import MESSAGE_LENGTH, error_line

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
    messages: dict[str, int]  # Only of the sources that the viewer may read.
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
        return self.errors / self.known_outcomes if self.errors is not None and self.known_outcomes else None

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
        most = self.commonest_error_calls
        return min([message for message, count in self.messages.items() if count == most], default=None)

    @property
    def commonest_error_calls(self) -> int | None:
        return max(self.messages.values(), default=None)

    def _percentile(self, percent: int) -> int | None:
        """By nearest rank, so it is always a duration that some call had."""
        return self.durations_ms[ceil(len(self.durations_ms) * percent / 100) - 1] if self.durations_ms else None


class Joined(Aggregate):
    function = "STRING_AGG"
    template = "%(function)s(%(expressions)s, ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, function="GROUP_CONCAT", **context)


def tool_figures(scope: Scope, sort: Sort = "total_ms") -> list[ToolFigures]:
    messages: dict[str, dict[str, int]] = defaultdict(dict)
    errors = scope.only_readable().rows(ToolError).exclude(message="")
    for (tool, message), count in Counter(errors.values_list("tool", "message")).items():
        messages[tool][message] = count
    recording = [pk for pk, source in scope.sources.items() if source.format.records_errors]
    sums = (
        scope.rows(ToolUse)
        .values_list("tool")
        .annotate(
            all=Sum("calls"),
            good=Sum("successes"),
            bad=Sum("errors", filter=Q(session__source__in=recording) | Q(errors__gt=0)),
            times=Joined("durations_ms"),
            derived=Sum("derived_durations"),
        )
    )
    tools = [
        ToolFigures(name, mcp_parts(name)[0] or None, calls, good, bad, _numbers(times), derived > 0, messages[name])
        for name, calls, good, bad, times, derived in sums
    ]
    return _sorted(tools, sort)


def by_server(tools: list[ToolFigures], sort: Sort = "total_ms") -> list[ToolFigures]:
    """The built-in tools as they are, and one entry for each MCP server."""
    servers = defaultdict(list)
    for tool in tools:
        if tool.server:
            servers[tool.server].append(tool)
    merged = [_merged(server, members) for server, members in servers.items()]
    return _sorted([*(tool for tool in tools if not tool.server), *merged], sort)


def matching_calls(scope: Scope, filters: CallFilters) -> QuerySet[Step]:
    """Only those that the viewer may read."""
    scope = scope.only_readable()
    calls = Step.objects.filter(kind=Kind.CALL, inherited=False, gone=False).alias(
        owner=F("id").bitrightshift(NUMBER_BITS)
    )
    if filters.tool is not None:
        calls = calls.filter(name=filters.tool)
    if filters.server is not None:
        names = scope.rows(ToolUse).values_list("tool", flat=True).distinct()
        calls = calls.filter(name__in=[name for name in names if mcp_parts(name)[0] == filters.server])
    if filters.status:
        calls = calls.filter(status=filters.status)
    if filters.error is not None or filters.status == Status.FAILED:
        errors = scope.rows(ToolError)
        errors = errors if filters.error is None else errors.filter(message=filters.error)
        return calls.filter(pk__in=errors.values("pk"))
    return calls.filter(scope.in_days("at_ms", "owner"), owner__in=scope.sessions().values("pk"))


@dataclass(frozen=True)
class Call:
    step: Step
    session: Session
    error: str | None


def described(steps: list[Step]) -> list[Call]:
    named = Session.objects.select_related("source__owner", "parent")
    sessions = named.in_bulk({step.session_id for step in steps})
    errors = dict(ToolError.objects.filter(pk__in=[step.pk for step in steps]).values_list("pk", "message"))
    return [Call(step, sessions[step.session_id], errors.get(step.pk) or None) for step in steps]


def with_exact_errors(calls: list[Call]) -> list[Call]:
    """With the numbers that the grouping of errors replaced by `#`."""
    grouped = [call.step.pk for call in calls if "#" in (call.error or "")]
    outputs = select_each(Body, "packed_output", grouped)
    exact = {pk: error_line(unpacked_output(output) or "")[:MESSAGE_LENGTH] for pk, output in outputs}
    return [replace(call, error=exact.get(call.step.pk) or call.error) for call in calls]


def with_members(entries: list[ToolFigures]) -> Iterator[ToolFigures]:
    """A server with one tool needs no second row for it."""
    for entry in entries:
        yield entry
        if entry.is_server_total:
            yield from entry.tools


def _numbers(text: str | None) -> list[int]:
    return sorted(msgspec.json.decode(f"[{text or ''}]"))


def _merged(server: str, tools: list[ToolFigures]) -> ToolFigures:
    messages: dict[str, int] = defaultdict(int)
    for tool in tools:
        for message, count in tool.messages.items():
            messages[message] += count
    return ToolFigures(
        name=server,
        server=server,
        calls=sum(tool.calls for tool in tools),
        successes=sum(tool.successes for tool in tools),
        errors=known_sum(tool.errors for tool in tools),
        durations_ms=sorted(duration for tool in tools for duration in tool.durations_ms),
        derived=any(tool.derived for tool in tools),
        messages=messages,
        tools=tools,
    )


def _sorted(tools: list[ToolFigures], sort: Sort) -> list[ToolFigures]:
    if sort == "name":
        return sorted(tools, key=lambda tool: tool.name.casefold())

    def rank(tool: ToolFigures) -> tuple[bool, float, int, str]:
        value = getattr(tool, sort)
        return value is None, -(value or 0), -tool.calls, tool.name

    return sorted(tools, key=rank)
