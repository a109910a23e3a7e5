from base64 import b64encode
from functools import partial

from django import template
from django.template import Context
from django.utils.functional import SimpleLazyObject
from django.utils.html import escape
from django.utils.safestring import SafeString

from apps.configs.called_servers import CalledServer, called_servers, servers_by_key
from apps.configs.finding import agent_of
from apps.configs.history import compare_in_parts, revision_at
from apps.configs.models import Entry
from apps.configs.uses import server_key
from apps.core.diffs import without_numbers
from apps.sessions.models import Session

register = template.Library()
register.filter(without_numbers)
register.inclusion_tag("configs/_revision_diff.html", name="revision_diff")(compare_in_parts)


@register.simple_tag(takes_context=True)
def session_agent(context: Context, session: Session) -> dict[str, object] | None:
    entry = agent_of(session, context["request"].user)
    return {"entry": entry, "revision": revision_at(entry, session.started_at)} if entry else None


@register.simple_tag(takes_context=True)
def server_configs(context: Context, server: str) -> list[CalledServer]:
    """Those that answered the calls on this page, else all of that name. A whole page costs the queries of one row."""
    request = context["request"]
    if not hasattr(request, "mcp_servers"):
        request.mcp_servers = servers_by_key(request.user)
        request.called_servers = SimpleLazyObject(partial(called_servers, request.user, context["bar"].scope))
    named = request.mcp_servers.get(server_key(server), [])
    called = [each for each in request.called_servers if each.server == server] if len(named) > 1 else []
    return called or [CalledServer(server, entry, 0) for entry in named]


@register.filter
def with_returns(text: str) -> SafeString:
    """Escape a text so that its carriage returns survive, which a browser otherwise drops from a page."""
    return SafeString(escape(text).replace("\r", "&#13;"))


@register.filter
def as_download(text: str) -> str:
    return f"data:text/x-diff;base64,{b64encode(text.encode()).decode()}"


@register.filter
def page_url(entry: Entry, page: str) -> str:
    return entry.url(page)
