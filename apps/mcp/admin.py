from django.contrib import admin

from apps.configfiles.schema import Kind
from apps.configs.entry_admin import EntryAdmin
from apps.mcp.models import McpServer


@admin.register(McpServer)
class McpServerAdmin(EntryAdmin):
    kind = Kind.MCP_SERVER
