from django.contrib import admin

from apps.configfiles.schema import ConfigKind
from apps.configs.admin import EntryAdmin
from apps.mcp.models import McpServer

admin.site.register(McpServer, EntryAdmin, kind=ConfigKind.MCP_SERVER)
