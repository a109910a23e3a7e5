from django import template
from django.db.models import Exists, OuterRef

from apps.accounts.models import User
from apps.sources.access import is_manager
from apps.sources.models import Problem, Source, Visibility
from apps.sync.overview import is_importing

register = template.Library()
register.filter("managed_by", is_manager)


@register.simple_tag
def sync_health(user: User) -> str:
    troubled = Exists(Problem.objects.open().filter(source=OuterRef("pk")))
    sources = list(Source.objects.visible_to(user).annotate(troubled=troubled))
    if any(source.offline_reason for source in sources):
        return "offline"
    if any(map(is_importing, sources)):
        return "importing"
    return "problems" if any(vars(source)["troubled"] for source in sources) else "synced" if sources else "none"


@register.simple_tag
def importing_sources(user: User) -> list[Source]:
    return [source for source in Source.objects.visible_to(user) if is_importing(source)]


@register.simple_tag
def unshared_sources(user: User) -> list[Source]:
    return list(user.sources.exclude(visibility=Visibility.TEAM).order_by("name", "pk"))
