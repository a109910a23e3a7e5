from apps.configs.pages import pages_of
from apps.stores.configs.schema import Kind

app_name = "mcp"
urlpatterns = pages_of(Kind.MCP_SERVER, "mcp-servers/")
