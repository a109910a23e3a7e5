"""Reaching configs from search, sessions and tools, and sessions from configs."""

from collections.abc import Iterator

from django.db.models import Q, QuerySet

from apps.accounts.models import User
from apps.configfiles.schema import Kind
from apps.configs.history import as_text
from apps.configs.listing import visible_entries
from apps.configs.models import Entry
from apps.configs.scopes import reaches, shadowers
from apps.configs.uses import names_of, sessions_using
from apps.search.providers import Hit
from apps.sessions.filters import Choices, Filter, whole_number
from apps.sessions.models import Session


def _present_entries(user: User) -> QuerySet[Entry]:
    return visible_entries(user).present().order_by("name", "pk")


def search_configs(user: User, query: object) -> Iterator[Hit]:
    for entry in _present_entries(user):
        label = entry.noun[0].upper() + entry.noun[1:]
        yield Hit(entry.name, entry.get_absolute_url(), label, as_text(entry, entry.fields))


def agent_of(session: Session, user: User) -> Entry | None:
    """The configured agent that ran a session, even if it has since been renamed or deleted."""
    if not session.agent:
        return None
    named = visible_entries(user).filter(kind=Kind.AGENT, revisions__name=session.agent).distinct()
    if not (agents := [each for each in named.order_by("gone", "-pk") if reaches(each, session.source, session.cwd)]):
        return None
    names, stronger = names_of(agents), shadowers(agents, user)
    return next(
        (each for each in agents if session.agent in names[each.pk] and set(stronger[each.pk]).isdisjoint(agents)), None
    )


def _used(value: str, user: User) -> Q:
    entry = visible_entries(user).filter(pk=whole_number("config", value)).first()
    return Q(pk__in=sessions_using(entry, user).values("pk") if entry else [])


def _choices(user: User) -> Choices:
    entries = visible_entries(user).defer("fields_json").order_by("gone", "name", "pk")
    return [(str(each.pk), f"{each} ({'deleted ' * each.gone}{each.noun} in {each.source})") for each in entries]


CONFIG_FILTER = Filter(
    "config", "Config", "The id of an agent, skill, MCP server or instruction file it used.", _used, _choices
)
