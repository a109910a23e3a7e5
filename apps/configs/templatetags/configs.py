from base64 import b64encode
from functools import partial

from django import template
from django.template import Context
from django.utils.functional import SimpleLazyObject
from django.utils.html import escape
from django.utils.safestring import SafeString

from apps.configs.history import compare_in_parts
from apps.configs.links import agent_of
from apps.configs.models import Entry
from apps.configs.uses import CalledServer, called_servers, server_key, servers_by_key
from apps.core.diffs import without_numbers
from apps.sessions.models import Session

register = template.Library()
register.filter(without_numbers)
register.inclusion_tag("configs/_revision_diff.html", name="revision_diff")(compare_in_parts)


@register.simple_tag(takes_context=True)
def session_agent(context: Context, session: Session) -> dict[str, object]:
    """Find a session's agent, and the revision of it that was in force when the session started."""
    entry = agent_of(session, context["request"].user)
    if entry and session.started_at:
        revision = entry.revisions.filter(effective_at__lte=session.started_at).order_by("-number").first()
        if revision and not revision.is_removal:
            return {"entry": entry, "revision": revision}
    return {"entry": entry}


@register.simple_tag(takes_context=True)
def server_configs(context: Context, server: str) -> list[CalledServer]:
    """List the configs that answered a server's calls on this page, else all of that name. It queries once a page."""
    request = context["request"]
    if not hasattr(request, "mcp_servers"):
        request.mcp_servers = servers_by_key(request.user)
        request.called_servers = SimpleLazyObject(partial(called_servers, request.user, context["bar"].scope))
    named = request.mcp_servers.get(server_key(server), [])
    candidates = request.called_servers if len(named) > 1 else []
    called = [each for each in candidates if each.server == server]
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
