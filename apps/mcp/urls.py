from apps.configfiles.schema import Kind
from apps.configs.urls import pages_of

app_name = "mcp"
urlpatterns = pages_of(Kind.MCP_SERVER, "mcp-servers/")
