"""The calls behind a figure on the Tools page."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from django.db.models import QuerySet
from ninja import Field

from apps.sessions.models import Session, Step
from apps.stores.calls import Verb, mcp_parts, verb_of
from apps.stores.records import Kind, Status
from apps.usage.models import ToolError, ToolUse
from apps.usage.scope import Filters, Scope, Text


class CallFilters(Filters):
    tool: Text | None = None
    server: Text | None = Field(None, description="An MCP server's name.")
    command: Text | None = Field(None, description="What shell calls ran, as `/tools/commands` names it.")
    status: Status | None = None
    error: Text | None = Field(None, description="A `commonest_error`, to list the calls that failed with it.")
    sort: Literal["newest", "slowest"] = "newest"

    @property
    def order(self) -> str:
        return "-duration_ms" if self.sort == "slowest" else "-at_ms"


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
        calls = calls.filter(name__in=_tools_in(scope, lambda tool: mcp_parts(tool)[0] == filters.server))
    if filters.command is not None:
        shells = _tools_in(scope, lambda tool: verb_of(tool) is Verb.SHELL)
        calls = calls.filter(name__in=shells, command=filters.command)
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


def _tools_in(scope: Scope, is_wanted: Callable[[str], bool]) -> list[str]:
    return list(filter(is_wanted, scope.rows(ToolUse).values_list("tool", flat=True).distinct()))
