from django.contrib import admin

from apps.configfiles.schema import Kind
from apps.configs.admin import EntryAdmin
from apps.mcp.models import McpServer

admin.site.register(McpServer, EntryAdmin, kind=Kind.MCP_SERVER)
