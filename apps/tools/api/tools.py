from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.core.paging import Page, Paging, page_of, page_of_list
from apps.stores.records import Status
from apps.tools.calls import CallFilters, described, matching_calls
from apps.tools.report import ToolFilters, by_server, tool_report
from apps.usage.scope import Scope

router = Router(tags=["Tools"])


class ToolOut(Schema):
    name: str
    server: str | None = Field(description="Its MCP server.")
    calls: int
    errors: int | None = Field(description="Null if the stores with these calls record no failures.")
    denials: int | None = Field(description="Calls that a person, a permission rule or a hook refused. No errors.")
    known_outcomes: int = Field(description="The calls that are known to have succeeded or failed.")
    failure_rate: float | None = Field(description="Errors ÷ known outcomes.")
    known_durations: int = Field(description="The calls that the three times cover.")
    p50_ms: int | None
    p95_ms: int | None
    total_ms: int | None
    derived: bool = Field(description="Some durations come from timestamps and may include a short wait.")
    commonest_error: str | None = Field(description="Among the sources that you may read.")
    commonest_error_calls: int | None


class CallOut(Schema):
    session_id: int = Field(alias="session.pk")
    session_title: str = Field(alias="session.title")
    person: str | None = Field(None, alias="session.source.owner.username")
    step_key: str = Field(alias="step.key")
    tool: str = Field(alias="step.name")
    command: str = Field(alias="step.command", description="What a shell call ran, such as `go test`.")
    target: str = Field(alias="step.summary")
    status: Status = Field(alias="step.status")
    at: datetime | None = Field(alias="step.at")
    duration_ms: int | None = Field(alias="step.duration_ms")
    derived: bool = Field(alias="step.derived")
    error: str | None = Field(description="The line of a failed call's output that gives the cause.")


@router.get("/tools", response=Page[ToolOut])
def list_tools(request: SignedInRequest, filters: Query[ToolFilters], paging: Query[Paging]) -> Any:
    return page_of_list(tool_report(Scope.of(request.user, filters), filters.sort).tools, paging)


@router.get("/tools/servers", response=Page[ToolOut])
def list_tool_servers(request: SignedInRequest, filters: Query[ToolFilters], paging: Query[Paging]) -> Any:
    """The same figures for each MCP server, over all its tools."""
    entries = by_server(tool_report(Scope.of(request.user, filters)).tools, filters.sort)
    return page_of_list([entry for entry in entries if entry.tools], paging)


@router.get("/tools/commands", response=Page[ToolOut])
def list_tool_commands(request: SignedInRequest, filters: Query[ToolFilters], paging: Query[Paging]) -> Any:
    """The same figures for shell calls, by what they ran. An empty name stands for no known command."""
    return page_of_list(tool_report(Scope.of(request.user, filters), filters.sort).commands, paging)


@router.get("/tools/calls", response=Page[CallOut])
def list_tool_calls(request: SignedInRequest, filters: Query[CallFilters], paging: Query[Paging]) -> Any:
    page = page_of(matching_calls(Scope.of(request.user, filters), filters), paging, filters.order)
    return {**page, "items": described(page["items"])}
