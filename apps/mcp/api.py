from typing import Any

from ninja import Field, Query, Router, Schema

from apps.accounts.access import SignedInRequest
from apps.configfiles.schema import ConfigKind
from apps.configs.api import add_routes
from apps.configs.uses import called_servers
from apps.core.paging import Page, Paging, page_of_list
from apps.usage.scope import Filters, Scope

router = Router(tags=["MCP servers"])
add_routes(router, ConfigKind.MCP_SERVER, "/mcp-servers")


class CalledServerOut(Schema):
    server: str = Field(description="The `server` of `GET /tools`.")
    config_id: int = Field(alias="entry.pk", description="For `GET /mcp-servers/{id}`.")
    source_id: int = Field(alias="entry.source_id")
    calls: int


@router.get("/mcp-servers/called", response=Page[CalledServerOut])
def list_called_servers(request: SignedInRequest, filters: Query[Filters], paging: Query[Paging]) -> dict[str, Any]:
    """Which config answered each server's calls, the most called first. Several may share a name."""
    return page_of_list(called_servers(request.user, Scope.of(request.user, filters)), paging)
