from django import template

from apps.accounts.models import User
from apps.source_pages.overview import is_importing
from apps.sources.access import is_manager, visible_sources
from apps.sources.models import Problem, Source, Visibility

register = template.Library()
register.filter("managed_by", is_manager)


@register.simple_tag
def sync_health(user: User) -> str:
    sources = visible_sources(user)
    if any(source.offline_reason for source in sources):
        return "offline"
    if any(map(is_importing, sources)):
        return "importing"
    if Problem.objects.visible_to(user).open().exists():
        return "problems"
    return "synced" if sources else "none"


@register.simple_tag
def importing_sources(user: User) -> list[Source]:
    return [source for source in visible_sources(user) if is_importing(source)]


@register.simple_tag
def unshared_sources(user: User) -> list[Source]:
    return list(user.sources.exclude(visibility=Visibility.TEAM).order_by("name", "pk"))
