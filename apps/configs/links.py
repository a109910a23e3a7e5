"""Reaching configs from search, sessions and tools, and sessions from configs."""

from collections.abc import Iterator

from django.db.models import Q
from django.utils.text import capfirst

from apps.accounts.models import User
from apps.configfiles.schema import ConfigKind
from apps.configs.history import as_text
from apps.configs.listing import visible_entries
from apps.configs.models import Entry
from apps.configs.scopes import reaches, shadowers
from apps.configs.uses import names_of, sessions_using
from apps.search.providers import Hit
from apps.sessions.filters import Choices, Filter, whole_number
from apps.sessions.models import Session


def search_configs(user: User, query: object) -> Iterator[Hit]:
    for entry in visible_entries(user).present().order_by("name", "pk"):
        yield Hit(entry.name, entry.get_absolute_url(), capfirst(entry.noun), as_text(entry, entry.fields))


def agent_of(session: Session, user: User) -> Entry | None:
    """Find the configured agent that ran a session, even if it has since been renamed or deleted."""
    if not session.agent:
        return None
    named = visible_entries(user).filter(kind=ConfigKind.AGENT, revisions__name=session.agent).distinct()
    agents = [each for each in named.order_by("gone", "-pk") if reaches(each, session.source, session.cwd)]
    names = names_of(agents)  # With no agents, neither of these asks the database.
    stronger = shadowers(agents, user)
    for agent in agents:
        if session.agent in names[agent.pk] and set(stronger[agent.pk]).isdisjoint(agents):
            return agent
    return None


def _used(value: str, user: User) -> Q:
    entry = visible_entries(user).filter(pk=whole_number("config", value)).first()
    return Q(pk__in=sessions_using(entry, user).values("pk") if entry else [])


def _choices(user: User) -> Choices:
    choices = []
    for entry in visible_entries(user).defer("fields_json").order_by("gone", "name", "pk"):
        noun = f"deleted {entry.noun}" if entry.gone else entry.noun
        choices.append((str(entry.pk), f"{entry} ({noun} in {entry.source})"))
    return choices


CONFIG_FILTER = Filter(
    "config", "Config", "The id of an agent, skill, MCP server or instruction file it used.", _used, _choices
)
