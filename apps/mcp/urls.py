from apps.configfiles.schema import ConfigKind
from apps.configs.urls import pages_of

app_name = "mcp"
urlpatterns = pages_of(ConfigKind.MCP_SERVER, "mcp-servers/")
