from django.contrib import admin

from apps.configs.entry_admin import EntryAdmin
from apps.mcp.models import McpServer
from apps.stores.configs.schema import Kind


@admin.register(McpServer)
class McpServerAdmin(EntryAdmin):
    kind = Kind.MCP_SERVER
