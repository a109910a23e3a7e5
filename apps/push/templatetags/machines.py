from datetime import timedelta

from django import template
from django.conf import settings
from django.utils import timezone

from apps.accounts.access import SignedInRequest
from apps.accounts.people import real_people
from apps.push.client.joined import joined_server
from apps.push.server.joining import make_link
from apps.sessions.models import Session

NEWCOMER_FOR = timedelta(days=14)

register = template.Library()
register.simple_tag(joined_server)


@register.simple_tag
def join_line(request: SignedInRequest) -> str:
    return f"tracedesk join {make_link(request)}"


@register.simple_tag
def should_join(request: SignedInRequest, *, has_nothing_to_read: bool) -> bool:
    """Whether this is someone new on a team's server, who has no session or machine of their own yet."""
    user = request.user
    is_new = has_nothing_to_read or timezone.now() - user.created_at < NEWCOMER_FOR
    if not user.can_review or not is_new or not (settings.PUBLIC_URL or real_people().count() > 1):
        return False
    return not user.machines.exists() and not Session.objects.filter(source__owner=user).exists()
