from ninja import Router

from apps.configs.routes import add_routes
from apps.stores.configs.schema import Kind

router = Router(tags=["MCP servers"])
add_routes(router, Kind.MCP_SERVER, "/mcp-servers")
