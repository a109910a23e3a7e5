from urllib.parse import urlencode

from django import template
from django.template import Context
from django.urls import reverse

from apps.configs.finding import agent_of
from apps.configs.history import revision_at
from apps.configs.listing import visible_entries
from apps.configs.models import Entry
from apps.configs.uses import server_key
from apps.sessions.models import Session
from apps.stores.configs.schema import Kind

register = template.Library()


@register.simple_tag(takes_context=True)
def session_agent(context: Context, session: Session) -> dict[str, object] | None:
    entry = agent_of(session, context["request"].user)
    return {"entry": entry, "revision": revision_at(entry, session.started_at)} if entry else None


@register.simple_tag(takes_context=True)
def server_config_url(context: Context, server: str) -> str:
    """Its page, or the list of those that share its name. One query serves a whole page."""
    request = context["request"]
    if not hasattr(request, "mcp_servers"):
        request.mcp_servers = list(visible_entries(request.user).present().filter(kind=Kind.MCP_SERVER))
    named = [entry for entry in request.mcp_servers if server_key(entry.name) == server_key(server)]
    if len(named) > 1:
        return f"{reverse('mcp:list')}?{urlencode({'q': named[0].name})}"
    return named[0].get_absolute_url() if named else ""


@register.filter
def page_url(entry: Entry, page: str) -> str:
    return entry.url(page)
