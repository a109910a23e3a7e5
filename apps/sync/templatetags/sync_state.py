from django import template
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.core.prepared import prepared
from apps.sources.access import is_manager, visible_sources
from apps.sources.models import Problem, Source, Visibility
from apps.sync.overview import is_importing

register = template.Library()
register.filter("managed_by", is_manager)


@register.simple_tag
def sync_health(user: User) -> str:
    sources = visible_sources(user)
    if any(source.offline_reason for source in sources):
        return "offline"
    if any(map(is_importing, sources)):
        return "importing"
    troubled = Problem.objects.open().filter(source__in=[source.pk for source in sources])
    return "problems" if _any_problem() and troubled.exists() else "synced" if sources else "none"


@register.simple_tag
def importing_sources(user: User) -> list[Source]:
    return [source for source in visible_sources(user) if is_importing(source)]


@register.simple_tag
def unshared_sources(user: User) -> list[Source]:
    return list(user.sources.exclude(visibility=Visibility.TEAM).order_by("name", "pk"))


@prepared
def _any_problem() -> QuerySet[Problem, int]:
    return Problem.objects.values_list("pk", flat=True)[:1]
